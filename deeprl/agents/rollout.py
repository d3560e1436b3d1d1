"""Q(λ) on fresh rollouts, with no replay and no target network (PQN, Gallici et al. 2025)."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from deeprl.agents.network_agent import NetworkAgent, step_fields
from deeprl.errors import UserError
from deeprl.learners import Learner
from deeprl.losses import LossTerms
from deeprl.losses.bootstrapping import BootstrappingLoss
from deeprl.networks import QNetwork
from deeprl.parts.draws import Draws
from deeprl.parts.ring import Ring
from deeprl.policies import Policy
from deeprl.spaces import allocator
from deeprl.targets import lambda_returns, max_value, mistaken
from deeprl.trees import tree_map
from deeprl.types import Batch, Count, NonNegative, Share, State, Step, Steps, Task


class RolloutAgent(NetworkAgent):
    """Every `update_every` steps, works out the λ-returns of the steps just taken, and fits them
    in `epochs` shuffled passes of `batch_size`. λ is `trace_decay`.

    A return stops before an action whose value lies more than `mistake_gap` below the best.
    """

    def __init__(
        self,
        task: Task,
        network: QNetwork,
        policy: Policy,
        learner: Learner,
        gamma: Share = 0.99,
        trace_decay: Share = 0.65,
        warmup_steps: Steps = 0,
        batch_size: Count = 128,
        update_every: Count = 1024,
        epochs: Count = 4,
        scale_rewards: bool = False,
        graphs: bool | None = None,
        seed: int = 0,
        mistake_gap: NonNegative | None = 0.05,
    ) -> None:
        super().__init__(
            task, network, policy, learner, gamma, warmup_steps, update_every, scale_rewards, graphs
        )
        if isinstance(learner.loss, BootstrappingLoss):
            raise UserError(
                f"λ-returns are whole targets, which leaves {type(learner.loss).__name__} nothing "
                "to bootstrap. Use algo/loss=returns, or an algorithm with replay."
            )
        if batch_size > update_every:
            raise UserError(
                f"batch_size={batch_size} exceeds the rollout, update_every={update_every}."
            )
        self._trace_decay, self._epochs = trace_decay, epochs
        self._draws, self._mistake_gap = Draws(seed), mistake_gap
        size = -(-update_every // task.num_envs) * task.num_envs
        self._rollout = Ring(size, self._fields(_blank_step(task)), self._device)
        self._lambda_returns = torch.zeros(size, device=self._device)
        self._picked = torch.zeros(batch_size, dtype=torch.int64, device=self._device)
        self._learn = self._update_graph(self._learn_from_picked)

    def cut_episodes(self) -> None:
        # Written anew, since a checkpoint counts on a ring's rows never changing.
        rows = [rows for _, rows in self._rollout.chunks()]
        if rows:
            held = tree_map(lambda *parts: np.concatenate(parts), *rows)
            held["ended"][-self._task.num_envs :] = True
            self._rollout.append(held)

    def replay_bytes(self) -> int:
        return self._rollout.size * self._rollout.row_bytes

    def working_bytes(self) -> int:
        return self._working_bytes(len(self._picked))

    def parts(self) -> dict[str, Any]:
        return super().parts() | {"draws": self._draws}

    def state_dict(self) -> State:
        return super().state_dict() | {"rollout": self._rollout}

    def load_state_dict(self, state: State) -> None:
        super().load_state_dict(state)
        self._rollout.load(state["rollout"])

    def _remember(self, step: Step) -> None:
        self._rollout.append(self._fields(step))

    def _learn_rounds(self, rounds: int) -> None:
        self._work_out_returns()
        batch_size = len(self._picked)
        for _ in range(rounds * self._epochs):
            order = self._draws.permutation(self._rollout.size, self._device)
            for picked in order.split(batch_size)[: self._update_every // batch_size]:
                self._picked.copy_(picked)
                self._unchecked = self._learn()

    def _fields(self, step: Step) -> dict[str, Any]:
        return step_fields(step, self._gamma) | {"ended": step.terminated | step.truncated}

    @torch.no_grad()
    def _work_out_returns(self) -> None:
        ring = self._rollout
        places = (ring.count + torch.arange(ring.size, device=self._device)) % ring.size
        parts = places.split(len(self._picked))
        next_q = torch.cat([self.learner.target(self._rows("next_observation", x)) for x in parts])
        rows, lanes = partial(self._rows, places=places), self._task.num_envs
        next_value, stops = max_value(next_q, rows("next_mask")), rows("ended")
        if self._mistake_gap is not None:
            next_action = rows("action").roll(-lanes, 0)
            stops |= mistaken(next_q, next_action, rows("next_mask"), self._mistake_gap)
        columns = self._in_units(rows("reward")), rows("discount"), stops, next_value
        reward, discount, stops, next_value = (column.view(-1, lanes) for column in columns)
        returns = lambda_returns(reward, discount, stops, next_value, self._trace_decay)
        self._lambda_returns[places] = returns.flatten()

    def _learn_from_picked(self) -> LossTerms:
        rows = partial(self._rows, places=self._picked)
        returns = self._lambda_returns.index_select(0, self._picked)
        nothing_follows = torch.zeros_like(returns)
        batch = Batch(
            rows("observation"),
            rows("action"),
            returns,
            nothing_follows,
            rows("next_observation"),
            rows("mask"),
            rows("next_mask"),
        )
        return self.learner.update(batch)

    def _rows(self, name: str, places: Tensor) -> Any:
        if name not in self._rollout.data:
            return None
        return tree_map(lambda column: column.index_select(0, places), self._rollout.data[name])


def _blank_step(task: Task) -> Step:
    observation, no = allocator(task.observation_space, 1)(), np.zeros(1, bool)
    action = np.zeros((1, *task.choices.shape[:-1]), np.int64)
    mask = task.choices.exist[None] if task.has_masks else None
    return Step(observation, action, np.zeros(1), observation, no, no, mask, mask)
