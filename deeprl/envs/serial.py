"""Any Gymnasium environments, stepped one after the other."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from math import isfinite
from operator import setitem
from typing import Any

import gymnasium as gym
import numpy as np

from deeprl.envs.base import JournaledEnvs
from deeprl.envs.wrapping import RAW_REWARD
from deeprl.errors import NotFiniteError, UserError
from deeprl.spaces import allocator, as_array, space_tree
from deeprl.trees import Tree, leaves, tree_map
from deeprl.types import Episode, Step, Task


class SerialEnvs(JournaledEnvs):
    """`num_envs` environments from `make`, whose observations are stacks of `frame_stack` frames.

    Action masks come from the key "action_mask" of a Dict observation, or else of the info.
    """

    reseed_after = 1_000

    def __init__(
        self,
        make: Callable[[], gym.Env],
        num_envs: int = 1,
        seed: int = 0,
        frame_stack: int = 1,
        action_bins: int = 3,
    ) -> None:
        super().__init__(num_envs, seed)
        self.envs = [make() for _ in range(num_envs)]
        self.example = self.envs[0]
        space, action_space = self.example.observation_space, self.example.action_space
        task = Task(space, action_space, num_envs, False, frame_stack, action_bins)
        self._choices, self._mask_in_observation = task.choices, task.mask_in_observation
        self._needs_decoding = (
            not isinstance(action_space, gym.spaces.Discrete) or action_space.start
        )
        self._new_batch = allocator(space, num_envs)
        self.observation = self._new_batch()
        flat = isinstance(self.observation, np.ndarray)
        self._put: Callable[[Tree, int, Any], None] = setitem if flat else _put_tree
        self._copy = np.ndarray.copy if flat else _copy_tree
        self._has_floats = any(leaf.dtype.kind == "f" for leaf in leaves(self.observation))
        self._all_false = np.zeros(num_envs, bool)

        first, info = self.envs[0].reset(seed=self._new_seed(0))
        tree_map(_check_declared, space_tree(space), first)
        self._masked = self._mask_in_observation or "action_mask" in info
        self.task = replace(task, masked=self._masked)
        self._all_allowed = np.stack([self._choices.exist] * num_envs)
        self.mask = self._all_allowed if self.task.has_masks else None
        self.restart()

    def send(self, actions: np.ndarray) -> None:
        self._actions = actions

    def receive(self) -> Step:
        reached, put = self._new_batch(), self._put
        next_mask = None if self.mask is None else self._all_allowed.copy()
        terminated = truncated = self._all_false
        rewards: list[float] = []
        finished: list[Episode] = []
        choices = self._actions.tolist()
        actions = self._choices.decode(self._actions) if self._needs_decoding else choices
        for slot, choice in enumerate(choices):
            observation, reward, ended, cut, info = self.envs[slot].step(actions[slot])
            # Copied at once, since an environment may hand out the same array every time.
            put(reached, slot, observation)
            reward = float(reward)
            if not isfinite(reward):
                raise NotFiniteError(f"The environment gave the reward {reward} {self._when()}")
            rewards.append(reward)
            journal = self._journals[slot]
            journal.actions.append(choice)
            journal.score += info.get(RAW_REWARD, reward)
            if next_mask is not None and self._masked and not ended:
                next_mask[slot] = self._read_mask(observation, info)
            if ended or cut:
                if not finished:
                    terminated, truncated = terminated.copy(), truncated.copy()
                terminated[slot], truncated[slot] = ended, not ended
                finished.append(journal.close_episode(slot))
        self._check_finite(reached)

        step = Step(
            self.observation,
            self._actions,
            np.array(rewards),
            reached,
            terminated,
            truncated,
            self.mask,
            next_mask,
            finished,
        )
        self.observation, self.mask = reached, next_mask
        self.steps += len(rewards)
        if finished:
            self._reset({episode.slot: self._seed_if_due(episode.slot) for episode in finished})
        return step

    def close(self) -> None:
        for env in self.envs:
            env.close()

    def _reset(self, seeds: Mapping[int, int | None]) -> None:
        self.observation = self._copy(self.observation)
        self.mask = None if self.mask is None else self.mask.copy()
        for slot, seed in seeds.items():
            observation, info = self.envs[slot].reset(seed=seed)
            self._put(self.observation, slot, observation)
            if self.mask is not None and self._masked:
                self.mask[slot] = self._read_mask(observation, info)
        self._check_finite(self.observation)

    def _read_mask(self, observation: Tree, info: dict[str, Any]) -> np.ndarray:
        if self._mask_in_observation:
            given = self.task.mask_in(observation, axis=0)
        else:
            given = info.get("action_mask", ())
        try:
            return self._choices.read_mask(given)
        except ValueError as error:
            raise UserError(
                f"The action_mask {error} in every state that is not terminal, "
                f"but was {given} {self._when()}"
            ) from None

    def _check_finite(self, batch: Tree) -> None:
        if self._has_floats and not all(np.isfinite(leaf).all() for leaf in leaves(batch)):
            raise NotFiniteError(
                f"The environment gave a NaN or infinite observation {self._when()}"
            )

    def _when(self) -> str:
        return f"at step {self.steps:,}."


def _put_tree(batch: Tree, slot: int, observation: Tree) -> None:
    tree_map(lambda rows, value: setitem(rows, slot, value), batch, observation)


def _copy_tree(batch: Tree) -> Tree:
    return tree_map(np.ndarray.copy, batch)


def _check_declared(space: gym.Space, value: Any) -> None:
    try:
        fits = as_array(space, value).shape == space.shape
    except ValueError as error:
        raise UserError(f"The environment declares observations of {space}, but {error}.") from None
    if not fits:
        raise UserError(f"The environment declares observations of {space}, but gave a batch.")
