"""A new kind of agent: REINFORCE with a baseline (Sutton & Barto, section 13.4)."""

import numpy as np
import torch
from torch import nn

from deeprl.agents import AutoAgent
from deeprl.networks import MLP
from deeprl.targets import allowed, taken
from deeprl.trees import tree_map


class Reinforce(AutoAgent):
    """After each episode, follow (G − V(s)) ∇ ln π(a | s), and move V(s) towards G."""

    def __init__(self, task, gamma: float, lr: float, seed: int):
        def network(outputs):
            return nn.Sequential(MLP(task.observation_space, [64]), nn.Linear(64, outputs))

        self.logits, self.value, self.gamma = network(task.actions), network(1), gamma
        self.optimizer = torch.optim.Adam([*self.logits.parameters(), *self.value.parameters()], lr)
        self.generator = torch.Generator().manual_seed(seed)
        self.everything_allowed = np.ones((task.num_envs, task.actions), bool)
        self.episodes = [[] for _ in range(task.num_envs)]

    @torch.no_grad()
    def act(self, observation, mask):
        logits = allowed(self.logits(tensors(observation)), None if mask is None else tensors(mask))
        return logits.softmax(1).multinomial(1, generator=self.generator)[:, 0].numpy()

    def observe(self, step):
        for network in self.logits, self.value:
            network[0].observe(tensors(step.observation))  # the MLP standardises its inputs
        mask = self.everything_allowed if step.mask is None else step.mask
        for slot, episode in enumerate(self.episodes):
            episode.append(row((step.observation, mask, step.action, step.reward), slot))
            if step.terminated[slot]:
                self.learn(episode, future=0.0)
            elif step.truncated[slot]:  # life would have gone on
                self.learn(episode, self.value(tensors(step.next_observation))[slot].item())

    def learn(self, episode, future):
        columns = tree_map(lambda *rows: np.stack(rows), *episode)
        observation, mask, action, reward = tensors(columns)
        returns = [future := r + self.gamma * future for r in reward.flip(0).tolist()]
        advantage = torch.tensor(returns[::-1]) - self.value(observation)[:, 0]
        log_policy = taken(allowed(self.logits(observation), mask).log_softmax(1), action)
        self.optimizer.zero_grad()
        (advantage**2 - advantage.detach() * log_policy).mean().backward()
        self.optimizer.step()
        episode.clear()

    @torch.no_grad()
    def q_values(self, observation):
        """Evaluation takes the action with the highest of these, so preferences will do."""
        return self.logits(tensors(observation)).numpy()

    def cut_episodes(self):
        self.episodes = [[] for _ in self.episodes]

    def as_module(self):
        return self.logits


def tensors(arrays):
    return tree_map(torch.as_tensor, arrays)


def row(arrays, slot):
    return tree_map(lambda array: array[slot], arrays)
