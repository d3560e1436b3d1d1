"""Watching the updates: their figures for TensorBoard, and whether they have diverged."""

from math import isfinite

from torch import nn

from deeprl.errors import diverged
from deeprl.learners.descent import Descent
from deeprl.learners.value_scale import ValueScale
from deeprl.losses import Loss, LossTerms
from deeprl.parts import Part
from deeprl.types import State


class Monitor(Part):
    """Only `keep` runs inside an update. The other methods read values, and so wait for a GPU."""

    def __init__(self, network: nn.Module, loss: Loss, descent: Descent, scale: ValueScale) -> None:
        self._network, self._loss, self._descent, self._scale = network, loss, descent, scale
        self._unchecked = False
        self.latest: LossTerms | None = None
        self._restored: dict[str, float] = {}

    def keep(self, terms: LossTerms) -> LossTerms:
        """Hold an update's terms, detached. A graph writes later updates' into the same tensors."""
        self.latest = LossTerms._make(None if term is None else term.detach() for term in terms)
        return self.latest

    def advance(self, step: int) -> None:
        self._unchecked = True

    def check_loss(self) -> None:
        if self._unchecked and self.latest is not None:
            self._unchecked = False
            if not isfinite(self.latest.loss.sum()):
                raise diverged("The loss", self._descent.env_step)
            self._scale.check_values(self.latest.q)
            if hasattr(self._loss, "check_terms"):
                self._loss.check_terms(self._network, self.latest)

    def check_weights(self) -> None:
        if not all(weight.isfinite().all() for weight in self._network.parameters()):
            raise diverged("A weight", self._descent.env_step)

    def metrics(self) -> dict[str, float]:
        figures = self._figures()
        for name in figures.keys() & {"q", "td_error"}:
            figures[name] *= self._scale.unit
        return figures

    def state_dict(self) -> State:
        self.check_weights()  # ruined weights must not replace a good checkpoint
        return self._figures()

    def load_state_dict(self, state: State) -> None:
        self.latest, self._restored = None, state

    def _figures(self) -> dict[str, float]:
        if self.latest is None:
            return dict(self._restored)
        return {
            "loss": float(self.latest.loss.mean()),
            "q": float(self.latest.q.mean()),
            "td_error": float(self.latest.error.abs().mean()),
            "grad_norm": float(self._descent.grad_norm()),
            "lr": float(self._descent.lr),
        }
