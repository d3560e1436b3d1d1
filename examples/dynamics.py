"""An auxiliary loss with a head of its own: predict how an action changes the observation."""

import torch
from torch import nn

from deeprl.learners import Addon
from deeprl.targets import taken


class Dynamics(Addon):
    """Adds `weight` · ½ (prediction − change)² to the loss. It is for vector observations."""

    recordable = True

    def __init__(self, network, task, weight: float = 1.0):
        super().__init__()
        self.shape, self.weight = (*task.observation_space.shape, task.actions), weight
        self.head = nn.Linear(network.encoder.features, self.shape[0] * task.actions)
        self.error = torch.zeros(())

    def on_step(self, step):
        # A batch's next observation lies n steps on, so each step brings its own change along.
        change = step.next_observation - step.observation
        return step.with_extras(change=change.astype("float32"))

    def loss(self, network, batch):
        outputs = self.head(network.encoder(batch.observation)).unflatten(1, self.shape)
        prediction = taken(outputs.transpose(0, 1), batch.action).T
        error = 0.5 * (prediction - batch.extras["change"]).square().mean(1)
        self.error = error.detach().mean()
        return self.weight * error

    def metrics(self):
        return {"dynamics_error": self.error}
