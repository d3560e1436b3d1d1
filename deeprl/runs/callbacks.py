"""What a user's callback sees of a run in progress."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from deeprl.agents.trained import TrainedAgent
from deeprl.errors import UserError


@dataclass
class Progress:
    """The state of a run, which each callback receives whenever the run logs or evaluates."""

    step: int
    """The number of environment steps so far."""
    seconds: float
    """The training time so far, without evaluations and callbacks."""
    scalars: dict[str, float]
    """What was just logged, by its name in TensorBoard: "episode/return", "eval/return", ...

    If a callback adds a number here, that is logged too.
    """
    final: bool
    """Whether training is over, so that an evaluation is the final one."""
    _copy_agent: Callable[[], TrainedAgent] = field(repr=False)
    stopped: bool = False

    @cached_property
    def agent(self) -> TrainedAgent:
        """A copy of the agent, taken when first asked for. Using it cannot alter training."""
        return self._copy_agent()

    def stop(self) -> None:
        """End the run here, with its final evaluation. It can be resumed."""
        self.stopped = True

    def checked_scalars(self) -> dict[str, float]:
        numbers = {}
        for name, value in self.scalars.items():
            try:
                numbers[str(name)] = float(value)
            except (TypeError, ValueError, RuntimeError):
                raise UserError(
                    f"A callback set progress.scalars[{name!r}] to {value!r:.200}. "
                    "Only a single number can be logged."
                ) from None
        return numbers


Callback = Callable[[Progress], object]
