"""What a learner has learnt, as users see it and as it is stored."""

import numpy as np
import torch
from torch import Tensor, nn

from deeprl.learners.learner import Learner
from deeprl.losses import Munchausen
from deeprl.networks.q_network import set_training
from deeprl.trees import Tree, tree_map
from deeprl.types import State


class QFunction(nn.Module):
    """The network's values in the environment's rewards, less any bonus that targets add."""

    def __init__(self, learner: Learner) -> None:
        super().__init__()
        self.network, self._learner = learner.network, learner

    def forward(self, observation: Tree) -> Tensor:
        q = self._learner.average(observation)
        targets = getattr(self._learner.loss, "targets", None)
        if isinstance(targets, Munchausen) and not targets.keep_bonus:
            q = q - targets.bonus(q)
        return q * self._learner.scale.unit

    def of_arrays(self, observation: Tree) -> np.ndarray:
        set_training(self.network, False)
        device = self._learner.device
        tensors = tree_map(lambda array: torch.as_tensor(array, device=device), observation)
        with torch.inference_mode():
            return self.forward(tensors).cpu().numpy()

    def weights(self) -> State:
        self._learner.monitor.check_weights()
        network, scale = self._learner.average.network_state(), self._learner.scale.weights()
        return {"network": network, "scale": scale}

    def load_weights(self, weights: State) -> None:
        self._learner.scale.load_weights(weights["scale"])
        self.network.load_state_dict(weights["network"])
        self._learner.average.restart()
