"""What every loss offers."""

from typing import Any, NamedTuple, Protocol

from torch import Tensor

from deeprl.errors import UserError
from deeprl.types import Batch


class LossTerms(NamedTuple):
    """One value of each for every sample."""

    loss: Tensor
    """What the learner minimises."""
    error: Tensor
    """Q(s, a) minus its target."""
    q: Tensor
    """Q(s, a), for TensorBoard."""
    priority: Tensor | None = None
    """Its size ranks the sample in prioritised replay. None stands for the error."""
    all_q: Tensor | None = None
    """Q(s, ·), if the loss has it anyway. That saves the agent a pass through the network."""


class Loss(Protocol):
    """Takes the network, the target network and a batch, and gives `LossTerms`.

    A loss may also have `check(online, target)`, to refuse networks that it cannot train, and
    `check_terms(online, terms)`, which runs outside the update and so may read their values.
    """

    def __call__(self, online: Any, target: Any, batch: Batch) -> LossTerms: ...


def checked_terms(loss: Loss, online: Any, target: Any, batch: Batch) -> LossTerms:
    """The loss's terms for a batch, with the priority filled in."""
    terms = loss(online, target, batch)
    if not isinstance(terms, LossTerms) or terms.loss.shape != batch.reward.shape:
        raise UserError(
            f"{type(loss).__name__} must return LossTerms, with one loss for each of the "
            f"{len(batch.reward)} samples. The learner takes the mean."
        )
    return terms._replace(priority=terms.error) if terms.priority is None else terms
