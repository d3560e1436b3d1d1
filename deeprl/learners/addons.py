"""Add-ons: small ideas that join the learning of any agent with a learner."""

from collections.abc import Iterator, Mapping
from typing import Any

from torch import Tensor, nn

from deeprl.errors import UserError
from deeprl.types import Batch, Step


class Addon(nn.Module):
    """Changes steps or batches, or adds a loss. Its own weights are trained with the network's.

    Like any part, it may also have `advance(step)` and `metrics()`, and its attributes are saved.
    """

    @property
    def runs_in_graphs(self) -> bool:
        """Whether any of its code runs inside an update."""
        return (type(self).on_batch, type(self).loss) != (Addon.on_batch, Addon.loss)

    def on_step(self, step: Step) -> Step:
        """Sees each step before it is stored, and gives the step to store."""
        return step

    def on_batch(self, batch: Batch) -> Batch:
        """Sees each batch before the loss does, and gives the batch to learn from."""
        return batch

    def loss(self, network: Any, batch: Batch) -> Tensor | None:
        """A further loss for each sample, which is added to the main one."""
        return None


class Addons(nn.ModuleDict):
    """Add-ons by name, applied in order."""

    def __init__(self, addons: Mapping[str, Addon] | None) -> None:
        if isinstance(addons, Addon):
            raise UserError("an add-on needs a name. In its file, indent all lines under `NAME:`.")
        for name, addon in (addons or {}).items():
            if not isinstance(addon, Addon):
                raise UserError(f"the add-on {name} must subclass deeprl.learners.Addon.")
        super().__init__(addons)
        self._in_order = list((addons or {}).values())

    def on_step(self, step: Step) -> Step:
        for addon in self._in_order:
            step = _returned(addon.on_step(step), Step, addon)
        return step

    def on_batch(self, batch: Batch) -> Batch:
        for addon in self._in_order:
            batch = _returned(addon.on_batch(batch), Batch, addon)
        return batch

    def losses(self, network: nn.Module, batch: Batch) -> Iterator[Tensor]:
        for addon in self._in_order:
            if (loss := addon.loss(network, batch)) is not None:
                if loss.shape not in (batch.reward.shape, ()):
                    raise UserError(
                        f"{type(addon).__name__}.loss must give one value for each of the "
                        f"{len(batch.reward)} samples, not the shape {tuple(loss.shape)}."
                    )
                yield loss


def _returned(value: Any, kind: type, addon: Addon) -> Any:
    if not isinstance(value, kind):
        method = f"{type(addon).__name__}.on_{kind.__name__.lower()}"
        raise UserError(f"{method} must return a {kind.__name__}, not {type(value).__name__}.")
    return value
