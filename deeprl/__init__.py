"""Value-based reinforcement learning on PyTorch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from deeprl.errors import UserError

if TYPE_CHECKING:
    from deeprl.commands.evaluate import evaluate
    from deeprl.commands.export import export
    from deeprl.commands.play import play
    from deeprl.commands.plot import plot
    from deeprl.commands.search import search
    from deeprl.commands.sweep import sweep
    from deeprl.commands.train import train
    from deeprl.runs.agent_file import load

__all__ = ["UserError", "evaluate", "export", "load", "play", "plot", "search", "sweep", "train"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `deeprl --help` does not wait for torch.
    if name == "testing":
        return import_module("deeprl.testing")
    if name not in __all__:
        raise AttributeError(f"module 'deeprl' has no attribute {name!r}")
    module = "runs.agent_file" if name == "load" else f"commands.{name}"
    return getattr(import_module(f"deeprl.{module}"), name)
