"""Any Gymnasium environments, stepped one after the other."""

from collections.abc import Callable, Mapping
from math import isfinite
from operator import setitem
from typing import Any

import gymnasium as gym
import numpy as np

from deeprl.envs.base import Envs
from deeprl.errors import NotFiniteError, UserError
from deeprl.spaces import allocator, as_array, space_tree
from deeprl.trees import Tree, leaves, tree_map
from deeprl.types import Episode, Step, Task


class SerialEnvs(Envs):
    """`num_envs` environments from `make`. Action masks come from `info["action_mask"]`."""

    reseed_after = 1_000

    def __init__(self, make: Callable[[], gym.Env], num_envs: int = 1, seed: int = 0) -> None:
        super().__init__(num_envs, seed)
        self.envs = [make() for _ in range(num_envs)]
        self.example = self.envs[0]
        space, action_space = self.example.observation_space, self.example.action_space
        if not isinstance(action_space, gym.spaces.Discrete):
            raise UserError(
                f"Actions must be Discrete, and this environment's are {action_space}. "
                "Wrap it so that it takes one of a fixed number of actions."
            )
        self._first_action = int(action_space.start)
        self._new_batch = allocator(space, num_envs)
        self.observation = self._new_batch()
        flat = isinstance(self.observation, np.ndarray)
        self._put: Callable[[Tree, int, Any], None] = setitem if flat else _put_tree
        self._copy = np.ndarray.copy if flat else _copy_tree
        self._has_floats = any(leaf.dtype.kind == "f" for leaf in leaves(self.observation))
        self._all_false = np.zeros(num_envs, bool)

        first, info = self.envs[0].reset(seed=self._new_seed(0))
        tree_map(_check_declared, space_tree(space), first)
        self.task = Task(space, action_space, num_envs, masked="action_mask" in info)
        if self.task.masked:
            self.mask = np.ones((num_envs, self.task.actions), bool)
        self.restart()

    def send(self, actions: np.ndarray) -> None:
        self._actions = actions

    def receive(self) -> Step:
        reached, put = self._new_batch(), self._put
        next_mask = None if self.mask is None else np.ones_like(self.mask)
        terminated = truncated = self._all_false
        rewards: list[float] = []
        finished: list[Episode] = []
        for slot, action in enumerate(self._actions.tolist()):
            observation, reward, ended, cut, info = self.envs[slot].step(
                action + self._first_action
            )
            # Copied at once, since an environment may hand out the same array every time.
            put(reached, slot, observation)
            reward = float(reward)
            if not isfinite(reward):
                raise NotFiniteError(f"The environment gave the reward {reward} {self._when()}")
            rewards.append(reward)
            journal = self._journals[slot]
            journal.actions.append(action)
            journal.score += reward
            if next_mask is not None and not ended:
                next_mask[slot] = self._read_mask(info)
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
            if self.mask is not None:
                self.mask[slot] = self._read_mask(info)
        self._check_finite(self.observation)

    def _read_mask(self, info: dict[str, Any]) -> np.ndarray:
        mask = np.asarray(info.get("action_mask", ()))
        if mask.shape != (self.task.actions,) or not np.count_nonzero(mask):
            raise UserError(
                f'info["action_mask"] must allow at least one of the {self.task.actions} actions '
                f"in every state that is not terminal, but was {mask} {self._when()}"
            )
        return mask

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
