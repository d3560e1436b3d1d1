"""The Q-network."""

from collections.abc import Callable
from math import prod
from typing import Any

from gymnasium.spaces import Space
from torch import Tensor, nn

from deeprl.errors import UserError
from deeprl.networks.encoder import Encoder
from deeprl.networks.heads import LinearHead
from deeprl.networks.noisy import add_noise
from deeprl.networks.stretching import Stretch
from deeprl.spaces.actions import Choices
from deeprl.trees import Tree
from deeprl.types import NonNegative


class QNetwork(nn.Module):
    """Q(s, ·) = head(encoder(s)). `head` is called with the numbers of features and actions.

    For factored actions the head gives a value for each choice in each dimension, and they come
    out as (sample, dimension, choice). With `noise`, the last layers of both parts are noisy.
    """

    stretch: Stretch | None = None
    """Turns the head's outputs into values. An agent that scales rewards sets it."""

    def __init__(
        self,
        encoder: Encoder,
        action_space: Space,
        head: Callable[[int, int], nn.Module] = LinearHead,
        noise: NonNegative = 0.0,
        action_bins: int | None = None,
    ) -> None:
        super().__init__()
        if not isinstance(encoder, Encoder) or not hasattr(encoder, "features"):
            raise UserError(
                f"{type(encoder).__name__} must subclass deeprl.networks.Encoder, and set "
                "self.features to the size of its output."
            )
        self._shape = Choices(action_space, action_bins).shape
        self.encoder = encoder
        self.head: Any = head(encoder.features, prod(self._shape))
        if noise:
            add_noise(self, ["encoder", "head"], noise)

    def forward(self, observation: Tree) -> Tensor:
        return self._values(self.encoder(observation))

    def distribution(self, observation: Tree) -> tuple[Tensor, Tensor]:
        """For a distributional head: each action's atoms, and what the atoms stand for."""
        return self._atoms(self.encoder(observation))

    def values_and_quantiles(self, observation: Tree) -> tuple[Tensor, Tensor, Tensor]:
        """Q(s, ·) and the `distribution`, from one pass through the encoder."""
        features = self.encoder(observation)
        theta, tau = self._atoms(features)
        # The mean over random fractions would favour the action that drew the luckiest ones.
        sampled = getattr(self.head, "draws", None) is not None
        return self._values(features) if sampled else theta.mean(0), theta, tau

    def _values(self, features: Tensor) -> Tensor:
        if self.stretch and hasattr(self.head, "quantiles"):
            q = self.stretch(self.head.quantiles(features)).mean(0)
        elif self.stretch and not hasattr(self.head, "distribution"):
            q = self.stretch.with_relative_gradient(self.head(features))
        else:
            q = self.head(features)
        return self._by_dimension(q)

    def _atoms(self, features: Tensor) -> tuple[Tensor, Tensor]:
        atoms, meaning = self.head.distribution(features)
        if self.stretch and hasattr(self.head, "quantiles"):
            atoms = self.stretch(atoms)
        return self._by_dimension(atoms), meaning

    def _by_dimension(self, values: Tensor) -> Tensor:
        return values if len(self._shape) == 1 else values.unflatten(-1, self._shape)


def set_training(network: nn.Module, training: bool) -> None:
    if network.training != training:  # train() visits every layer, which is slow
        network.train(training)
