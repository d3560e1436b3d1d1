"""Q-learning with a function approximator: DQN, its variants, and linear Q."""

from math import isfinite
from typing import Any

import numpy as np
import torch

from deeprl.agents.base import Agent
from deeprl.agents.reward_scale import RewardScale
from deeprl.errors import NotFiniteError
from deeprl.learners import Learner
from deeprl.networks import QNetwork
from deeprl.policies import Policy
from deeprl.policies.base import refuse_counts
from deeprl.replay import ReplayBuffer
from deeprl.schedules import ticks
from deeprl.trees import Tree, tree_map
from deeprl.types import Batch, Count, Share, State, Step, Steps, Task


class QAgent(Agent):
    """Acts by `policy` on the Q-values of `network`, which `learner` trains.

    After `warmup_steps` of random play it learns from `gradient_steps` batches of `replay` every
    `update_every` steps. With no replay, it learns from each step as it comes.
    """

    def __init__(
        self,
        task: Task,
        network: QNetwork,
        policy: Policy,
        learner: Learner,
        replay: ReplayBuffer | None = None,
        gamma: Share = 0.99,
        warmup_steps: Steps = 0,
        batch_size: Count = 64,
        update_every: Count = 4,
        gradient_steps: Count = 1,
        scale_rewards: bool = False,
    ) -> None:
        refuse_counts(policy)
        self.network, self.policy, self.learner, self.replay = network, policy, learner, replay
        self._task, self._gamma, self._warmup_steps = task, gamma, warmup_steps
        self._batch_size, self._update_every = batch_size, update_every
        self._gradient_steps, self._scale_rewards = gradient_steps, scale_rewards
        self._device = next(network.parameters()).device
        self._rewards = RewardScale(task.num_envs, gamma)
        self.steps = 0
        self._updated_at = warmup_steps
        self._unchecked_loss: torch.Tensor | None = None

    def act(self, observation: Tree, mask: np.ndarray | None) -> np.ndarray:
        self.policy.step = self.steps
        if self.steps < self._warmup_steps:
            return self.policy(np.zeros((self._task.num_envs, self._task.actions)), mask)
        q = self.q_values(observation)
        if not np.isfinite(q).all():
            raise self._diverged("A Q-value")
        return self.policy(q, mask)

    def observe(self, step: Step) -> None:
        self.steps += self._task.num_envs
        self.network.encoder.observe(self._tensors(step.observation))
        if self._scale_rewards:
            self._rewards.observe(step)
        if self.replay is not None:
            self.replay.add(step)
        elif self.steps > self._warmup_steps:
            self.learner.advance(self.steps)
            self._learn(self._as_batch(step))
        # Checked here, not in update(), where it would keep a GPU from working alongside.
        if self._unchecked_loss is not None and not isfinite(self._unchecked_loss.sum()):
            raise self._diverged("The loss")
        self._unchecked_loss = None

    def update(self) -> None:
        rounds = ticks(self._update_every, self._updated_at, self.steps)
        if self.replay is None or rounds <= 0:
            return
        self._updated_at = self.steps
        self.learner.advance(self.steps)
        for _ in range(rounds * self._gradient_steps):
            self._learn(self.replay.sample(self._batch_size))

    def q_values(self, observation: Tree) -> np.ndarray:
        with torch.inference_mode():
            return self.network(self._tensors(observation)).cpu().numpy() * self._rewards.unit

    def cut_episodes(self) -> None:
        if self.replay is not None:
            self.replay.cut_episodes()

    def metrics(self) -> dict[str, float]:
        metrics = self.learner.metrics()
        for name in metrics.keys() & {"q", "td_error"}:
            metrics[name] *= self._rewards.unit
        return metrics | self.policy.metrics()

    def replay_bytes(self) -> int:
        return 0 if self.replay is None else self.replay.nbytes

    def weights(self) -> State:
        self._check_weights()
        largest = self._rewards.largest if self._scale_rewards else None
        return {"network": self.network.state_dict(), "largest_return": largest}

    def load_weights(self, weights: State) -> None:
        if (weights["largest_return"] is not None) != self._scale_rewards:
            raise ValueError("algo.scale_rewards differs")
        self.network.load_state_dict(weights["network"])
        self._rewards.largest = weights["largest_return"] or 0.0

    def parts(self) -> dict[str, Any]:
        parts = {"learner": self.learner, "policy": self.policy, "rewards": self._rewards}
        return parts if self.replay is None else parts | {"replay": self.replay}

    def state_dict(self) -> State:
        self._check_weights()
        return super().state_dict() | {"steps": self.steps, "updated_at": self._updated_at}

    def load_state_dict(self, state: State) -> None:
        super().load_state_dict(state)
        self.steps, self._updated_at = state["steps"], state["updated_at"]

    def _learn(self, batch: Batch) -> None:
        if self._scale_rewards:
            batch = batch._replace(reward=batch.reward / self._rewards.unit)
        self._unchecked_loss = self.learner.update(batch).loss

    def _as_batch(self, step: Step) -> Batch:
        reward = step.reward.astype(np.float32)
        discount = np.float32(self._gamma) * ~step.terminated
        fields = step.observation, step.action, reward, discount, step.next_observation
        masks = () if step.mask is None else (step.mask, step.next_mask)
        return Batch(*self._tensors(fields + masks))

    def _tensors(self, arrays: Tree) -> Tree:
        return tree_map(lambda array: torch.as_tensor(array, device=self._device), arrays)

    def _check_weights(self) -> None:
        # The very last update may have ruined them, and they must not replace a good checkpoint.
        if not all(weight.isfinite().all() for weight in self.network.parameters()):
            raise self._diverged("A weight")

    def _diverged(self, what: str) -> NotFiniteError:
        return NotFiniteError(
            f"{what} became NaN or infinite at step {self.steps:,}. Try a lower algo.lr."
        )
