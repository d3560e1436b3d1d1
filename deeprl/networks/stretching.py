"""Values of any size from outputs of a modest one."""

from typing import Any

import torch
from torch import Tensor

from deeprl.types import State

# Six times the usual value. Beyond it errors grow with the value, and a maximum can feed on them.
STRAIGHT = 30.0
KNEE = 5.0
_FIRST_LIMIT, _GROWTH = 5.0, 0.08


class Stretch:
    """Q is the output f itself up to ±`straight`, and k sinh(x / k) is added for any excess x.

    A gradient on Q is divided by the slope dQ/df, where the chain rule would multiply. So f learns
    from the relative error, and a value of 10,000 does not drown one of 1. That weight does not
    depend on the target, so a squared error still finds the mean.

    A relative error is cut off at `limit`, or the first sight of a huge target would stall Adam.
    Errors that stay large in a few samples come from rare events, which must count in full for the
    mean to be right, so they raise the limit.
    """

    def __init__(self, device: torch.device, straight: float = STRAIGHT) -> None:
        self.knee = KNEE
        # As tensors, so that a recorded update sees them change.
        self.limit, self._low, self._high = (
            torch.tensor(x, device=device) for x in (_FIRST_LIMIT, 0.0, 0.0)
        )
        self._set_straight(straight)

    def widen(self, straight: float) -> None:
        """Errors on the straight are as large as its values, and clipping them would be a bias."""
        self._set_straight(straight)
        self.limit.clamp_(min=straight)

    def _set_straight(self, straight: float) -> None:
        self.straight = straight
        self._low.fill_(-straight)
        self._high.fill_(straight)

    def __call__(self, output: Tensor) -> Tensor:
        usual, excess = self.split(output)
        return usual.add(excess.sinh(), alpha=self.knee)

    def inverse(self, value: Tensor) -> Tensor:
        usual, excess = self.split(value)
        return usual.add(excess.asinh(), alpha=self.knee)

    def split(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The part on the straight, and the excess in units of k."""
        usual = x.clamp(self._low, self._high)
        return usual, (x - usual) / self.knee

    def with_relative_gradient(self, output: Tensor) -> Tensor:
        return _Relative.apply(output, self) if output.requires_grad else self(output)

    def shape(self) -> State:
        return {"straight": self.straight, "knee": self.knee}

    def load_shape(self, state: State) -> None:
        self.knee = state["knee"]
        straight = state.get("straight", 0.0)  # older runs had none
        if straight > self.straight:
            self.widen(straight)
        self._set_straight(straight)

    def state_dict(self) -> State:
        return self.shape() | {"limit": float(self.limit)}

    def load_state_dict(self, state: State) -> None:
        self.load_shape(state)
        self.limit.fill_(state["limit"])


class _Relative(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, output: Tensor, stretch: Stretch) -> Tensor:
        context.stretch, (usual, x) = stretch, stretch.split(output)
        context.save_for_backward(x)
        return usual.add_(x.sinh(), alpha=stretch.knee)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        (x,), limit = context.saved_tensors, context.stretch.limit
        relative, bound = gradient / x.cosh(), limit / len(x)  # the loss is a mean over samples
        cut = relative.clamp(-bound, bound)
        limit.add_((limit / (cut != relative).sum()).nan_to_num_(posinf=0.0), alpha=_GROWTH)
        return cut, None
