"""What the agents that train a Q-network share: acting, scaling, and storing weights."""

from abc import abstractmethod
from collections.abc import Callable
from math import isfinite
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from deeprl.acceleration import Graph, Inbox
from deeprl.agents.base import Agent
from deeprl.agents.reward_scale import RewardScale
from deeprl.errors import NotFiniteError
from deeprl.learners import Learner
from deeprl.losses import LossTerms
from deeprl.networks import QNetwork
from deeprl.policies import Policy
from deeprl.policies.base import refuse_counts
from deeprl.schedules import ticks
from deeprl.trees import Tree, tree_map
from deeprl.types import Batch, State, Step, Task

T = TypeVar("T")


class NetworkAgent(Agent):
    """Acts by `policy` on the Q-values of `network`, which `learner` trains.

    With `graphs`, acting and learning are recorded and replayed. None means on a CPU only.
    """

    def __init__(
        self,
        task: Task,
        network: QNetwork,
        policy: Policy,
        learner: Learner,
        gamma: float,
        warmup_steps: int,
        update_every: int,
        scale_rewards: bool,
        graphs: bool | None,
    ) -> None:
        refuse_counts(policy)
        self.network, self.policy, self.learner = network, policy, learner
        self._task, self._gamma, self._warmup_steps = task, gamma, warmup_steps
        self._device = next(network.parameters()).device
        self._scale_rewards, self._rewards = scale_rewards, RewardScale(task.num_envs, gamma)
        self._unit = torch.ones((), device=self._device)
        self.steps, self._update_every, self._updated_at = 0, update_every, warmup_steps
        self._unchecked: LossTerms | None = None

        self._use_graphs = self._device.type == "cpu" if graphs is None else graphs
        self.graphs: dict[str, Graph] = {}
        self._seen = Inbox(self._device)
        self._note = self._graph("observe", lambda: network.encoder.observe(self._seen.tensors))
        self._look = self._graph("act", torch.no_grad()(lambda: network(self._seen.tensors)))

    def act(self, observation: Tree, mask: np.ndarray | None) -> np.ndarray:
        self.policy.step = self.steps
        self._set_training(True)
        self._seen.load(observation)
        self._note()
        if self.steps < self._warmup_steps:
            return self.policy(np.zeros((self._task.num_envs, *self._task.choices.shape)), mask)
        q = self._look().cpu().numpy() * self._rewards.unit
        if not np.isfinite(q).all():
            raise self._diverged("A Q-value")
        return self.policy(q, mask)

    def update(self) -> None:
        if (rounds := ticks(self._update_every, self._updated_at, self.steps)) > 0:
            self._updated_at = self.steps
            self._prepare_to_learn()
            self._learn_rounds(rounds)

    def observe(self, step: Step) -> None:
        self.steps += self._task.num_envs
        if self._scale_rewards:
            self._rewards.observe(step)
        self._remember(step)
        # Checked here, not in update(), where it would keep a GPU from working alongside.
        if self._unchecked is not None and not isfinite(self._unchecked.loss.sum()):
            raise self._diverged("The loss")
        self._unchecked = None

    def q_values(self, observation: Tree) -> np.ndarray:
        self._set_training(False)
        tensors = tree_map(lambda array: torch.as_tensor(array, device=self._device), observation)
        with torch.inference_mode():
            return self.network(tensors).cpu().numpy() * self._rewards.unit

    def as_module(self) -> nn.Module:
        return _InRewardUnits(self.network, self._rewards.unit)

    def metrics(self) -> dict[str, float]:
        metrics = self.learner.metrics()
        for name in metrics.keys() & {"q", "td_error"}:
            metrics[name] *= self._rewards.unit
        return metrics | self.policy.metrics()

    def notes(self) -> list[str]:
        return self.graphs["update"].notes("The update")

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
        return {"learner": self.learner, "policy": self.policy, "rewards": self._rewards}

    def state_dict(self) -> State:
        self._check_weights()
        return super().state_dict() | {"steps": self.steps, "updated_at": self._updated_at}

    def load_state_dict(self, state: State) -> None:
        super().load_state_dict(state)
        self.steps, self._updated_at = state["steps"], state["updated_at"]
        for graph in self.graphs.values():
            graph.reset()

    @abstractmethod
    def _remember(self, step: Step) -> None:
        """Keep the step to learn from."""

    @abstractmethod
    def _learn_rounds(self, rounds: int) -> None:
        """Do the learning of so many periods of `update_every` steps."""

    def _graph(self, name: str, function: Callable[[], T], *components: Any) -> Graph[T]:
        watched = [self, *self.learner.components(), *components]
        self.graphs[name] = Graph(function, self._device, watched, self._use_graphs)
        return self.graphs[name]

    def _prepare_to_learn(self) -> None:
        """Bring all that an update reads from tensors up to this step."""
        self._set_training(True)
        self.learner.advance(self.steps)
        self._unit.fill_(self._rewards.unit)

    def _scaled(self, batch: Batch) -> Batch:
        return batch._replace(reward=batch.reward / self._unit) if self._scale_rewards else batch

    def _set_training(self, training: bool) -> None:
        if self.network.training != training:  # train() visits every layer
            self.network.train(training)

    def _check_weights(self) -> None:
        # The very last update may have ruined them, and they must not replace a good checkpoint.
        if not all(weight.isfinite().all() for weight in self.network.parameters()):
            raise self._diverged("A weight")

    def _diverged(self, what: str) -> NotFiniteError:
        return NotFiniteError(
            f"{what} became NaN or infinite at step {self.steps:,}. Try a lower algo.lr."
        )


class _InRewardUnits(nn.Module):
    def __init__(self, network: nn.Module, unit: float) -> None:
        super().__init__()
        self.network, self.unit = network, unit

    def forward(self, observation: Tree) -> Tensor:
        return self.network(observation) * self.unit


def step_fields(step: Step, gamma: float) -> dict[str, Tree]:
    """The fields of a `Batch` of this step's transitions, as arrays."""
    fields = {
        "observation": step.observation,
        "action": step.action,
        "reward": step.reward.astype(np.float32),
        "discount": np.float32(gamma) * ~step.terminated,
        "next_observation": step.next_observation,
    }
    return (
        fields if step.mask is None else fields | {"mask": step.mask, "next_mask": step.next_mask}
    )
