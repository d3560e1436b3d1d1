"""Planners as agents: they solve the environment's MDP at once, and need no steps."""

from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from deeprl.agents.base import Agent
from deeprl.errors import UserError
from deeprl.trees import Tree
from deeprl.types import Count, Share, State, Step, Task

if TYPE_CHECKING:
    from deeprl.planning import Solution


class Planner(Agent):
    """With no solution, as when there is no `env` to plan in, it waits for `load_weights`."""

    def __init__(self, task: Task, solution: "Solution | None") -> None:
        self._q: Any = np.zeros((0, task.actions)) if solution is None else solution.q_by_choice
        self._metrics: dict[str, float] = {}
        if solution is not None:
            self._metrics = {"start_value": solution.start_value, "iterations": solution.iterations}

    def act(self, observation: Tree, mask: np.ndarray | None) -> np.ndarray:
        return self.best_actions(observation, mask)

    def observe(self, step: Step) -> None:
        pass

    def q_values(self, observation: Tree) -> np.ndarray:
        return self._q[observation]

    def metrics(self) -> dict[str, float]:
        return self._metrics

    def weights(self) -> State:
        return {"q": self._q} if isinstance(self._q, np.ndarray) else {"sparse_q": vars(self._q)}

    def load_weights(self, weights: State) -> None:
        if len(self._q):
            raise UserError("A planner solves the model afresh, so it takes no init_from.")
        if "q" in weights:
            self._q = weights["q"]
        else:
            from deeprl.planning.solution import SparseQ  # SciPy is slow to import

            self._q = SparseQ(**weights["sparse_q"])


class ValueIteration(Planner):
    """Solves the environment's MDP by value iteration. `sweeps` limits the passes over it."""

    def __init__(
        self, task: Task, env: gym.Env | None, gamma: Share = 0.99, sweeps: Count | None = None
    ) -> None:
        from deeprl.planning import mdp_from_env, value_iteration  # SciPy is slow to import

        solution = None if env is None else value_iteration(mdp_from_env(env, gamma), sweeps)
        super().__init__(task, solution)


class PolicyIteration(Planner):
    """Solves the environment's MDP by policy iteration."""

    def __init__(self, task: Task, env: gym.Env | None, gamma: Share = 0.99) -> None:
        from deeprl.planning import mdp_from_env, policy_iteration

        super().__init__(task, None if env is None else policy_iteration(mdp_from_env(env, gamma)))
