"""The weights that are evaluated and stored."""

import torch
from torch import Tensor, nn

from deeprl.parts import Part
from deeprl.trees import Tree
from deeprl.types import State


class WeightAverage(Part):
    """The network, with its weights averaged over about the last `share` of the steps so far.

    Bootstrapped values keep swinging, and the greedy policy with them, but their average holds
    still (Polyak and Juditsky 1992). With a share of 0, this is the network as it is.
    """

    def __init__(self, network: nn.Module, share: float) -> None:
        self._network, self._share = network, share
        self._latest = dict(network.named_parameters()) if share else {}
        self._weights = {name: x.detach().clone() for name, x in self._latest.items()}
        self.restart()

    def restart(self) -> None:
        """Forget all earlier weights."""
        self._step = 0

    @torch.no_grad()
    def advance(self, step: int) -> None:
        if self._share and step > self._step:
            rate = min(1.0, (step - self._step) / (self._share * step))
            torch._foreach_lerp_([*self._weights.values()], [*self._latest.values()], rate)
            self._step = step

    def __call__(self, observation: Tree) -> Tensor:
        if not self._step:
            return self._network(observation)
        return torch.func.functional_call(self._network, self._weights, (observation,))

    def state_dict(self) -> State:
        return {"weights": [*self._weights.values()], "step": self._step}

    def load_state_dict(self, state: State) -> None:
        for weight, stored in zip(self._weights.values(), state["weights"], strict=True):
            weight.copy_(stored)
        self._step = state["step"]

    def network_state(self) -> State:
        """The network's `state_dict`, with the averages in place of its weights."""
        state = self._network.state_dict()
        if self._step:
            averages = {id(x): self._weights[name] for name, x in self._latest.items()}
            named = self._network.named_parameters(remove_duplicate=False)
            state.update({name: averages[id(x)] for name, x in named if name in state})
        return state
