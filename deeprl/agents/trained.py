"""A trained agent, as its user sees it."""

from typing import Any

import numpy as np

from deeprl.agents.base import Agent
from deeprl.errors import UserError
from deeprl.spaces import as_array, space_tree
from deeprl.trees import Tree, leaves, tree_map
from deeprl.types import Task


class TrainedAgent:
    """Both methods take one observation as the environment gives it, or a batch of them."""

    def __init__(self, agent: Agent, task: Task) -> None:
        self.agent, self.task = agent, task
        self._spaces = space_tree(task.observation_space)

    def q_values(self, observation: Any) -> np.ndarray:
        """The expected discounted return of each action."""
        batch, single = self._as_batch(observation)
        q = self.agent.q_values(batch)
        return q[0] if single else q

    def act(self, observation: Any, mask: Any = None) -> Any:
        """The best action that `mask` allows, in the environment's own action space."""
        batch, single = self._as_batch(observation)
        if mask is not None:
            mask, shape = np.asarray(mask, bool), (len(leaves(batch)[0]), self.task.actions)
            if mask.shape not in (shape, shape[1:]) or not mask.any(-1).all():
                raise UserError(f"A mask must have {shape[1]} entries, and allow some action.")
            mask = np.broadcast_to(mask, shape)
        elif self.task.masked:
            raise UserError(
                "This agent was trained under action masks, so it never learnt the values of "
                'forbidden actions. Pass mask=info["action_mask"].'
            )
        actions = self.agent.best_actions(batch, mask) + self.task.action_space.start
        return int(actions[0]) if single else actions

    def _as_batch(self, observation: Any) -> tuple[Tree, bool]:
        try:
            if isinstance(observation, list) and isinstance(observation[0], dict | tuple):
                observation = tree_map(lambda _, *parts: list(parts), self._spaces, *observation)
            arrays = tree_map(as_array, self._spaces, observation)
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise UserError(
                f"Expected one observation of {self.task.observation_space}, or a batch ({error})."
            ) from None
        single = leaves(arrays)[0].shape == leaves(self._spaces)[0].shape
        return tree_map(lambda array: array[None], arrays) if single else arrays, single
