"""What tabular agents share: the table, acting on it, and the step size."""

from abc import abstractmethod
from math import inf, isfinite

import numpy as np

from deeprl.agents.base import Agent, require_one_env
from deeprl.agents.tabular.states import Key, States
from deeprl.agents.tabular.table import Table
from deeprl.errors import NotFiniteError
from deeprl.policies import Policy
from deeprl.spaces.observations import is_countable
from deeprl.trees import Tree
from deeprl.types import Count, Finite, Limits, Share, State, Step, Steps, Task


class TabularAgent(Agent):
    """Learns from every step as it comes. A subclass gives `learn`.

    The step size for a pair's Nth update is lr / N^lr_power: constant at power 0, and the plain
    average at lr = 1 and power 1. `initial_q` above any true value is an optimistic start.
    """

    checkpointed: tuple[str, ...] = ("Q", "N", "policy", "states", "next_action", "_td_error")

    def __init__(
        self,
        task: Task,
        policy: Policy,
        gamma: Share = 0.99,
        lr: Share = 0.1,
        lr_power: Share = 0.0,
        initial_q: Finite = 0.0,
        bins: Count = 10,
        low: Limits = None,
        high: Limits = None,
        steps: Steps = 0,
    ) -> None:
        self.states = States(task.observation_space, bins, low, high)
        self._grid = None if is_countable(task.observation_space) else [bins, low, high]
        self._last_regridding = steps // 2 or inf  # later, a new table could not be filled
        require_one_env(task)
        self.policy, self.gamma, self.lr, self.lr_power = policy, gamma, lr, lr_power
        self.Q, self.N = Table(task.actions, initial_q), Table(task.actions, 0)
        self.next_action: int | None = None
        """An action that `learn` has chosen already, to be taken next."""
        self._mask: list[bool] | None = None
        self._td_error = 0.0
        self._actions = list(np.arange(task.actions).reshape(-1, 1))
        self.set_up()

    def set_up(self) -> None:
        """Make whatever else a subclass keeps."""

    @abstractmethod
    def learn(self, s: Key, a: int, r: float, gamma: float, s_next: Key) -> None:
        """`gamma` is 0 if `s_next` is terminal."""

    def end_episode(self) -> None:
        """Called after the last `learn` of an episode."""
        self.next_action = None

    def move(self, Q: Table, s: Key, a: int, target: float) -> None:
        """Q(s, a) ← Q(s, a) + α [target − Q(s, a)]"""
        counts = self.N[s]
        counts[a] += 1
        self._td_error = target - Q[s][a]
        Q[s][a] += self.lr / counts[a] ** self.lr_power * self._td_error

    def allowed(self, q: list[float]) -> list[float]:
        """`q`, with -inf for the actions that the latest state masks."""
        if self._mask is None:
            return q
        return [value if ok else -inf for value, ok in zip(q, self._mask, strict=True)]

    def choose(self, s: Key) -> int:
        return self.policy.choose(self.allowed(self.Q[s]), self.N[s])

    def act(self, observation: Tree, mask: np.ndarray | None) -> np.ndarray:
        if self.next_action is not None:
            return self._actions[self.next_action]
        self._mask = None if mask is None else mask.tolist()[0]
        return self._actions[self.choose(self.states.keys(observation)[0])]

    def observe(self, step: Step) -> None:
        self.policy.advance(self.policy.step + 1)
        self._mask = None if step.next_mask is None else step.next_mask.tolist()[0]
        s, s_next = (
            self.states.keys(step.observation)[0],
            self.states.keys(step.next_observation)[0],
        )
        terminated = step.terminated.item()
        self.learn(
            s, step.action.item(), step.reward.item(), 0 if terminated else self.gamma, s_next
        )
        if terminated or step.truncated.item():
            self.end_episode()
        if self.states.adapting and self.policy.step < self._last_regridding:
            self.states.observe(step.observation)
        if not isfinite(self._td_error):
            raise NotFiniteError(f"A Q-value became infinite at step {self.policy.step:,}.")

    def cut_episodes(self) -> None:
        self.end_episode()

    def q_values(self, observation: Tree) -> np.ndarray:
        return self.Q.rows(self.states.keys(observation))

    def metrics(self) -> dict[str, float]:
        return {"td_error": abs(self._td_error), "states_seen": len(self.Q)} | super().metrics()

    def weights(self) -> State:
        return {"Q": self.Q.state_dict(), "grid": self._grid, "states": self.states.state_dict()}

    def load_weights(self, weights: State) -> None:
        if weights["grid"] != self._grid:
            raise ValueError("algo.bins, algo.low or algo.high differs")
        self.Q.load_state_dict(weights["Q"])
        self.states.load_state_dict(weights["states"])
