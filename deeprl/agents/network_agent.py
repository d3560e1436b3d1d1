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
from deeprl.losses import LossTerms, Munchausen
from deeprl.networks import QNetwork
from deeprl.networks.footprint import working_bytes
from deeprl.networks.stretching import Stretch
from deeprl.parts.schedules import ticks
from deeprl.policies import Policy
from deeprl.policies.base import refuse_counts
from deeprl.spaces import allocator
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
        self._unit, self._limit = torch.ones(2, device=self._device)
        self.steps, self._update_every, self._updated_at = 0, update_every, warmup_steps
        self._unchecked: LossTerms | None = None

        self._use_graphs = self._device.type == "cpu" if graphs is None else graphs
        self.graphs: dict[str, Graph] = {}
        self._seen = Inbox(self._device)
        look = torch.no_grad()(lambda: network(self._seen.tensors))
        # Code that runs in an update may also replace the weights that acting reads.
        self._look = self._graph("act", look, self, *learner.components())
        self._stretch = Stretch(self._device)
        if scale_rewards:
            network.stretch = learner.target.stretch = self._stretch  # type: ignore[assignment]
        self._acted_on: np.ndarray | None = None

    def act(self, observation: Tree, mask: np.ndarray | None) -> np.ndarray:
        self.policy.step = self.steps
        self._set_training(True)
        self._seen.load(observation)
        if self.learner.can_adapt(self.steps):
            self.network.encoder.observe(self._seen.tensors)
        if self.steps < self._warmup_steps:
            return self.policy(np.zeros((self._task.num_envs, *self._task.choices.shape)), mask)
        self._acted_on = self._look().cpu().numpy().copy()
        q = self._acted_on * self._rewards.unit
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
        self._acted_on = None
        # Checked here, not in update(), where it would keep a GPU from working alongside.
        if (terms := self._unchecked) is not None:
            self._unchecked = None
            if not isfinite(terms.loss.sum()):
                raise self._diverged("The loss")
            if hasattr(self.learner.loss, "check_terms"):
                self.learner.loss.check_terms(self.network, terms)

    def q_values(self, observation: Tree) -> np.ndarray:
        self._set_training(False)
        tensors = tree_map(lambda array: torch.as_tensor(array, device=self._device), observation)
        with torch.inference_mode():
            return self._returns(tensors).cpu().numpy()

    def as_module(self) -> nn.Module:
        return _AsModule(self.network, self._returns)

    def metrics(self) -> dict[str, float]:
        metrics = self.learner.metrics()
        for name in metrics.keys() & {"q", "td_error"}:
            metrics[name] *= self._rewards.unit
        return metrics | self.policy.metrics()

    def notes(self) -> list[str]:
        return self.graphs["update"].notes("The update")

    def weights(self) -> State:
        self._check_weights()
        scale = {"unit": self._rewards.fixed_unit, "knee": self._stretch.knee}
        return {
            "network": self.network.state_dict(),
            "scale": scale if self._scale_rewards else None,
        }

    def load_weights(self, weights: State) -> None:
        if (weights["scale"] is not None) != self._scale_rewards:
            raise ValueError("algo.scale_rewards differs")
        self.network.load_state_dict(weights["network"])
        if scale := weights["scale"]:
            self._rewards.fixed_unit = scale["unit"]
            self._stretch.knee = scale["knee"]
        self._reset_graphs()

    def parts(self) -> dict[str, Any]:
        scales = {"rewards": self._rewards, "stretch": self._stretch}
        return {"learner": self.learner, "policy": self.policy} | scales

    def components(self) -> list[Any]:
        return [*super().components(), *self.learner.components()]

    def state_dict(self) -> State:
        self._check_weights()
        clock = {"steps": self.steps, "updated_at": self._updated_at}
        return super().state_dict() | clock | {"acted_on": self._acted_on}

    def load_state_dict(self, state: State) -> None:
        super().load_state_dict(state)
        self.steps, self._updated_at = state["steps"], state["updated_at"]
        self._acted_on = state["acted_on"]
        self._reset_graphs()

    @abstractmethod
    def _remember(self, step: Step) -> None:
        """Keep the step to learn from."""

    @abstractmethod
    def _learn_rounds(self, rounds: int) -> None:
        """Do the learning of so many periods of `update_every` steps."""

    def _graph(self, name: str, function: Callable[[], T], *components: Any) -> Graph[T]:
        self.graphs[name] = Graph(function, self._device, components, self._use_graphs)
        return self.graphs[name]

    def _working_bytes(self, batch_size: int) -> int:
        lanes, space = self._task.num_envs, self._task.observation_space
        return working_bytes(self.network, allocator(space, 1)(), batch_size, lanes)

    def _update_graph(self, function: Callable[[], T], *components: Any) -> Graph[T]:
        return self._graph("update", function, self, *self.learner.components(), *components)

    def _returns(self, observation: Tree) -> Tensor:
        """The network's values in the environment's rewards, less any bonus that targets add."""
        q, targets = self.network(observation), getattr(self.learner.loss, "targets", None)
        if isinstance(targets, Munchausen) and not targets.keep_bonus:
            q = q - targets.bonus(q)
        return q * self._rewards.unit

    def _reset_graphs(self) -> None:
        for graph in self.graphs.values():
            graph.reset()

    def _prepare_to_learn(self) -> None:
        """Bring all that an update reads from tensors up to this step."""
        self._set_training(True)
        self.learner.advance(self.steps)
        if self._scale_rewards:
            self._rewards.fix_unit()
            self._unit.fill_(self._rewards.unit)
            self._limit.fill_(self._rewards.limit)

    def _scaled(self, batch: Batch) -> Batch:
        return batch._replace(reward=self._in_units(batch.reward))

    def _in_units(self, reward: Tensor) -> Tensor:
        if not self._scale_rewards:
            return reward
        return reward.clamp(-self._limit, self._limit) / self._unit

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


class _AsModule(nn.Module):
    def __init__(self, network: nn.Module, function: Callable[[Tree], Tensor]) -> None:
        super().__init__()
        self.network, self._function = network, function

    def forward(self, observation: Tree) -> Tensor:
        return self._function(observation)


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
