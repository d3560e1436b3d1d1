"""The jobs of a sweep over every combination of some settings."""

import re
from hashlib import sha256
from itertools import product
from math import prod

from deeprl.config.overrides import MOST_RUNS
from deeprl.errors import UserError
from deeprl.sweeps.jobs import Job

_LONGEST_NAME = 120


def grid_jobs(base: Job, axes: dict[str, list[str]]) -> list[Job]:
    """`axes` has the values of each key that is varied."""
    if not 0 < prod(map(len, axes.values())) <= MOST_RUNS:
        raise UserError(f"A sweep must have between 1 and {MOST_RUNS:,} runs.")
    lines = [[f"{key}={value}" for value in values] for key, values in axes.items()]
    return [base.varied(_folder_name(sorted(own)), list(own)) for own in product(*lines)]


def _folder_name(overrides: list[str]) -> str:
    """A name that is readable, safe in any file system, and different for different overrides."""
    pairs = [line.lstrip("+").partition("=") for line in overrides]
    exact = ",".join(f"{key.replace('/', '.')}={value}" for key, _, value in pairs) or "run"
    safe = re.sub(r"[^A-Za-z0-9_.,=+-]+", "_", exact.replace("'", ""))[:_LONGEST_NAME]
    return safe if safe == exact else f"{safe}-{sha256(exact.encode()).hexdigest()[:6]}"
