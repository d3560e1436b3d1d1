"""True online SARSA(λ) (van Seijen and Sutton 2014) with Q(s, a) = w · φ(s, a)."""

from math import isfinite

import numpy as np
import torch
from torch import nn

from deeprl.acceleration import Graph, Inbox
from deeprl.agents.base import Agent, require_one_env
from deeprl.errors import NotFiniteError
from deeprl.networks import Encoder
from deeprl.parts import Schedule, all_parts
from deeprl.parts.schedules import can_adapt, linear
from deeprl.policies import Policy
from deeprl.policies.base import refuse_counts
from deeprl.trees import Tree, tree_map
from deeprl.types import Positive, Share, State, Step, Steps, Task


class LinearSarsa(Agent):
    """True online SARSA(λ), with a weight for each of the encoder's features and each action.

    The step size is `lr` over the largest φ · φ seen, so that one `lr` suits any features. It
    falls in a straight line to `final_lr_share` of that.
    """

    on_policy = True
    checkpointed = ("policy", "encoder", "w", "z", "_q_old", "_next", "_largest_norm", "_td_error")

    def __init__(
        self,
        task: Task,
        encoder: Encoder,
        policy: Policy,
        gamma: Share = 0.99,
        lr: Positive = 0.1,
        trace_decay: Share = 0.9,
        final_lr_share: Share = 1.0,
        steps: Steps = 0,
        graphs: bool = True,
    ) -> None:
        require_one_env(task)
        refuse_counts(policy)
        # One small step at a time is faster on a CPU, whatever the run's device.
        self.encoder, self.policy = encoder.cpu().requires_grad_(False), policy
        self.gamma, self.trace_decay = gamma, trace_decay
        self._lr_schedule = lr, lr * final_lr_share, steps
        self.w = np.zeros((task.actions, encoder.features))
        self.z = np.zeros_like(self.w)
        self._largest_norm = self._td_error = self._q_old = 0.0
        self._next: tuple[np.ndarray, np.ndarray] | None = None
        self._observation = Inbox(torch.device("cpu"))
        self._phi = Graph(self._encode, self._observation.device, all_parts(encoder), graphs)
        self._advance = Schedule(self)

    def learn(self, x: np.ndarray, a: int, r: float, gamma: float, q_next: float) -> None:
        w, z, alpha, fade = self.w, self.z, self._step_size(x), self.gamma * self.trace_decay
        q = w[a] @ x
        delta = r + gamma * q_next - q
        overlap = z[a] @ x
        z *= fade
        z[a] += (1 - alpha * fade * overlap) * x
        w += alpha * (delta + q - self._q_old) * z
        w[a] -= alpha * (q - self._q_old) * x
        self._q_old, self._td_error = q_next, delta

    def act(self, observation: Tree, mask: np.ndarray | None) -> np.ndarray:
        if self._next is None:
            self._next = self._features_and_action(observation, mask)
        return self._next[1]

    def observe(self, step: Step) -> None:
        assert self._next is not None, "act() comes first"
        self._advance(self.policy.step + 1)
        x = self._next[0]
        x_next, a_next = self._next = self._features_and_action(
            step.next_observation, step.next_mask
        )
        gamma = 0.0 if step.terminated.item() else self.gamma
        self.learn(x, step.action.item(), step.reward.item(), gamma, self.w[a_next.item()] @ x_next)
        if not isfinite(self._td_error) or abs(self._td_error) > 1e100:
            raise NotFiniteError(f"Q-values diverged at step {self.policy.step:,}. Lower algo.lr.")
        if step.terminated.item() or step.truncated.item():
            self.cut_episodes()

    def cut_episodes(self) -> None:
        self.z[:] = 0
        self._q_old = 0.0
        self._next = None

    def q_values(self, observation: Tree) -> np.ndarray:
        return self.encoder(tree_map(torch.from_numpy, observation)).numpy() @ self.w.T

    def as_module(self) -> nn.Module:
        head = nn.Linear(*self.w.T.shape, bias=False)
        head.weight.data = torch.tensor(self.w, dtype=torch.float32)
        return nn.Sequential(self.encoder, head)

    def metrics(self) -> dict[str, float]:
        lr = linear(*self._lr_schedule, self.policy.step)
        return {"td_error": abs(self._td_error), "lr": lr} | super().metrics()

    def notes(self) -> list[str]:
        return self._phi.notes("The encoder")

    def weights(self) -> State:
        return {"w": self.w, "encoder": self.encoder.state_dict()}

    def load_weights(self, weights: State) -> None:
        self.w = weights["w"].reshape(self.w.shape).copy()
        self.encoder.load_state_dict(weights["encoder"])
        self._phi.reset()

    def load_state_dict(self, state: State) -> None:
        super().load_state_dict(state)
        self._phi.reset()

    def _features_and_action(
        self, observation: Tree, mask: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        self._observation.load(observation)
        if can_adapt(*self._lr_schedule, self.policy.step):
            self.encoder.observe(self._observation.tensors)
        x = self._phi().numpy().astype(np.float64)
        return x[0], self.policy(x @ self.w.T, mask)

    def _encode(self) -> torch.Tensor:
        return self.encoder(self._observation.tensors)

    def _step_size(self, x: np.ndarray) -> float:
        self._largest_norm = max(self._largest_norm, x @ x)
        return linear(*self._lr_schedule, self.policy.step) / (self._largest_norm or 1.0)
