"""Fitting a source of experience to a learner, or saying why they do not go together."""

from typing import NamedTuple

from deeprl.errors import UserError
from deeprl.experience.base import Experience
from deeprl.experience.delivery import FromHost, LatestStep
from deeprl.learners import Learner
from deeprl.losses import ReturnLoss
from deeprl.losses.bootstrapping import BootstrappingLoss
from deeprl.types import Task


class Pace(NamedTuple):
    """Every `update_every` steps come `gradient_steps` rounds of batches of `batch_size`."""

    batch_size: int
    update_every: int
    gradient_steps: int


def connect(
    source: Experience | None,
    task: Task,
    learner: Learner,
    gamma: float | None,
    batch_size: int | None,
    update_every: int | None,
    gradient_steps: int | None,
) -> tuple[Experience, Pace]:
    """Check that the source suits the loss, and bring its batches to the learner's device."""
    pace = Pace(batch_size or 64, update_every or 4, gradient_steps or 1)
    if source is None:
        if batch_size or update_every or gradient_steps:
            raise UserError(
                "with no replay, each step is one update on that step alone, so batch_size, "
                "update_every and gradient_steps do not apply. Leave them out, or add a replay."
            )
        source, pace = LatestStep(learner.device), Pace(task.num_envs, task.num_envs, 1)
    if source.whole_returns and isinstance(learner.loss, BootstrappingLoss):
        raise UserError(
            f"λ-returns are whole targets, which leaves {type(learner.loss).__name__} nothing "
            "to bootstrap. Use algo/loss=returns, or an algorithm with replay."
        )
    if not source.whole_returns and isinstance(learner.loss, ReturnLoss):
        raise UserError("ReturnLoss needs whole returns, which algo=pqn has. Use algo/loss=td.")
    if gamma is not None:
        source.use_gamma(gamma)
    if not _shares_device(source, learner):
        source = FromHost(source, pace.batch_size, learner.device)
    return source, pace


def _shares_device(source: Experience, learner: Learner) -> bool:
    return source.device.type == learner.device.type
