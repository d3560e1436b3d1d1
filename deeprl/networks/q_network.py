"""The Q-network."""

from collections.abc import Callable

from gymnasium.spaces import Discrete
from torch import Tensor, nn

from deeprl.networks.encoder import Encoder
from deeprl.networks.heads import LinearHead
from deeprl.trees import Tree


class QNetwork(nn.Module):
    """Q(s, ·) = head(encoder(s)). `head` is called with the numbers of features and actions."""

    def __init__(
        self,
        encoder: Encoder,
        action_space: Discrete,
        head: Callable[[int, int], nn.Module] = LinearHead,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = head(encoder.features, int(action_space.n))

    def forward(self, observation: Tree) -> Tensor:
        return self.head(self.encoder(observation))
