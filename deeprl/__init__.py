"""Value-based reinforcement learning on PyTorch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from deeprl.errors import UserError

if TYPE_CHECKING:
    from deeprl.api import train
    from deeprl.runs.loading import evaluate, load

__all__ = ["UserError", "evaluate", "load", "train"]
__version__ = "0.1.0"

_HOMES = {"train": "deeprl.api", "load": "deeprl.runs.loading", "evaluate": "deeprl.runs.loading"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `deeprl --help` does not wait for torch.
    if name not in _HOMES:
        raise AttributeError(f"module 'deeprl' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
