"""A trained agent, as its user sees it."""

from typing import Any

import numpy as np

from deeprl.acceleration.hardware import torch_defaults
from deeprl.agents.base import Agent
from deeprl.errors import UserError
from deeprl.spaces.actions import masked
from deeprl.spaces.observations import as_array, space_tree
from deeprl.trees import Tree, leaves, tree_map
from deeprl.types import Task


class TrainedAgent:
    """A trained agent. It takes one observation as the environment gives it, or a batch of them."""

    def __init__(self, agent: Agent, task: Task) -> None:
        self.agent, self.task = agent, task
        self._spaces = space_tree(task.observation_space)
        self._padding = task.choices.exist if task.choices.padded else None

    @torch_defaults()
    def q_values(self, observation: Any) -> np.ndarray:
        """The expected discounted return of each action, or of each choice in each dimension."""
        batch, single = self._as_batch(observation)
        q = masked(self.agent.q_values(batch), self._padding)
        return q[0] if single else q

    @torch_defaults()
    def act(self, observation: Any, mask: Any = None) -> Any:
        """The best action that `mask` allows, in the environment's own action space."""
        batch, single = self._as_batch(observation)
        best, choices = self.agent.best_actions(batch, self._mask(batch, mask)), self.task.choices
        return choices.decode_each(best)[0] if single else choices.decode(best)

    def _mask(self, batch: Tree, given: Any) -> np.ndarray | None:
        task = self.task
        if given is None and task.mask_in_observation:
            given = task.mask_in(batch, axis=1)
        if given is None and task.masked:
            raise UserError(
                "This agent was trained under action masks, so it never learnt the values of "
                'forbidden actions. Pass mask=info["action_mask"], or mask=env.action_masks().'
            )
        shape = len(leaves(batch)[0]), *task.choices.shape
        try:
            mask = self._padding if given is None else task.choices.read_mask(given)
        except ValueError as error:
            raise UserError(f"A mask {error}.") from None
        if mask is not None and mask.shape not in (shape, shape[1:]):
            raise UserError(f"Give one mask, or one for each of the {shape[0]} observations.")
        return None if mask is None else np.broadcast_to(mask, shape)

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
