"""Migrations of the agent's settings, weights and training state. Each changes its argument."""

from collections.abc import Callable
from typing import Any

FROM_FORMAT_1: dict[str, Callable[[dict[str, Any]], None]] = {}
