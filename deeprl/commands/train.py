"""`deeprl train` and `deeprl.train`. The function lies in runs/, since sweeps call it too."""

from deeprl.errors import UserError
from deeprl.runs.launch import train


def main(*overrides: str, jobs: int | None, config_dir: str | None) -> None:
    if jobs is not None:
        raise UserError("--jobs is for a sweep. Add -m.")
    train(*overrides, config_dir=config_dir)
