"""A Gymnasium `VectorEnv`, in any of its autoreset modes."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv

from deeprl.envs import checks
from deeprl.envs.global_generators import Streams
from deeprl.envs.journaled import JournaledEnvs, Outcome, View
from deeprl.envs.masks import METHOD, STEPS_TO_LOOK, MaskReader, Masks, has_mask
from deeprl.envs.randomness import OwnRandomness, constructed
from deeprl.envs.wrappers import refuse_normalizer
from deeprl.spaces import space_tree
from deeprl.trees import Tree, leaves, tree_map
from deeprl.types import Step, Task


class VectorEnvs(JournaledEnvs):
    """The slots of the vector that `make` returns. A `borrowed` one is never closed.

    A slot is reset as soon as its episode ends, where the vector can reset single slots. Where it
    cannot, the slot spends a step on its reset, and there is nothing to learn from that. Such an
    idle slot shows a copy of a busy slot's transition instead, as an episode of one step that is
    not scored. Which one is chosen before its outcome is known, so the copy adds no bias.
    """

    reseed_after = 1_000

    def __init__(
        self,
        make: Callable[[], VectorEnv],
        num_envs: int,
        seed: int = 0,
        *,
        action_bins: int | None = None,
        masks: Masks = "auto",
        look_ahead: bool = True,
        time_limit: int | None = None,
        construction_seed: int = 0,
        single_copy: str | None = None,
        borrowed: bool = False,
    ) -> None:
        super().__init__([num_envs], seed)
        self._make, self._construction_seed, self._borrowed = make, construction_seed, borrowed
        self._action_bins, self._mask_setting, self._look_ahead = action_bins, masks, look_ahead
        self._time_limit, self.single_copy = time_limit, single_copy
        self._vector: Any = None
        self._begin()

    def receive(self) -> Step:
        sources = self._sources
        step = super().receive()
        for slot in (sources != self._slots).nonzero()[0]:
            self._journals[slot].episode_start += 1
        return replace(step, action=step.action[sources])

    def _open(self) -> View:
        vector, drew = constructed(self._make, self._construction_seed)
        self._adopt(vector, drew)
        count = len(self._journals)
        spaces = vector.single_observation_space, vector.single_action_space
        self.task = task = Task(*spaces, count, action_bins=self._action_bins)
        self._layout = space_tree(task.observation_space)
        self._observations = checks.Observations(task.observation_space, count)
        self._slots = self._sources = np.arange(count)
        self._lengths = np.zeros(count, int)
        self._resetting = np.zeros(count, bool)
        """Slots whose next step is spent on a reset."""
        self._abandoned = np.zeros(count, bool)
        """Slots whose episode was cut at the time limit, but goes on inside the vector."""
        with self._explaining():
            _, info = checks.checked_reset(self._streams.call(lambda: vector.reset(seed=0)))
            method = self._has_mask_method()
            self._masks = MaskReader(task, self._mask_setting, info, method)
            if self._look_ahead and self._masks.watchful and self._steps_give_masks():
                self._masks = MaskReader(task, "always", info, method)
        self.task = replace(task, masked=self._masks.masked)
        allowed = np.stack([task.choices.exist] * count) if self.task.has_masks else None
        self._current: View = self._observations.new_batch(), allowed
        """What the slots really show, idle ones too."""
        return self._current

    def _adopt(self, vector: Any, drew: bool) -> None:
        self._vector, self._streams, self._lent = vector, Streams(0), None
        inner, layers = vector.unwrapped, [vector]
        while layers[-1] is not inner:
            layers.append(layers[-1].env)
        for layer in layers:
            refuse_normalizer(type(layer), f"The VectorEnv's {type(layer).__name__}")
        # Some vectors share one metadata dict between instances, so their attribute comes first.
        declared = vector.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        self._mode = AutoresetMode(getattr(inner, "autoreset_mode", declared))
        self._has_copies = isinstance(inner, SyncVectorEnv | AsyncVectorEnv)
        # A user's wrapper may take any reset for one of all slots.
        plain = all(type(layer).__module__.startswith("gymnasium.") for layer in layers[:-1])
        self._resets_slots = self._mode is AutoresetMode.DISABLED or (self._has_copies and plain)
        if isinstance(inner, SyncVectorEnv):
            self._lent = inner.envs
            # The copy keeps an episode's last observation from being overwritten by the reset.
            inner.envs = [_CopyAtEnd(OwnRandomness(env, drew)) for env in inner.envs]

    def _close(self) -> None:
        vector, self._vector = self._vector, None
        if vector is not None and self._lent is not None:
            vector.unwrapped.envs, self._lent = self._lent, None
        if vector is not None and not self._borrowed:
            vector.close()

    def _takes_new_seed(self, slot: int) -> bool:
        return self._has_copies and self._resets_slots and super()._takes_new_seed(slot)

    def _simulate(self) -> Outcome:
        sources, idle = self._sources, self._sources != self._slots
        choices = self._actions.copy()
        choices[idle] = 0 if self._current[1] is None else self._current[1].argmax(-1)[idle]
        with self._explaining():
            observation, reward, terminated, over, info = self._step_vector(choices)
            self._lengths += ~idle
            ended = ~idle & (over | (self._lengths == self._time_limit))
            restarted = over if self._mode is AutoresetMode.SAME_STEP else np.zeros_like(over)
            terminal = terminated & ~restarted
            self._current = self._read(self._slots, observation, info, self._current, terminal)
            reached = self._with_last_states(restarted & ~idle, terminated, info)
        endings = {}
        for slot in ended.nonzero()[0].tolist():
            last = _info_of(info, slot)
            endings[slot] = checks.figures(last.get("final_info", {}) if restarted[slot] else last)
        self._lengths[ended] = 0
        self._begin_next_episodes(ended, over, restarted)
        return Outcome(
            _rows(reached, sources),
            reward[sources],
            np.where(idle, 0.0, reward).tolist(),
            terminated[sources],
            (ended | idle) & ~terminated[sources],
            endings,
            self._shown(),
        )

    def _step_vector(self, choices: np.ndarray) -> tuple[Any, np.ndarray, Any, Any, Any]:
        result = self._streams.call(self._vector.step, self.task.choices.decode(choices))
        observation, *columns, info = checks.five_parts(result)
        if any(np.size(column) != len(choices) for column in columns):
            raise checks.BadDataError(
                f"gave rewards or flags that are not {len(choices)} numbers",
                "A VectorEnv must return one of each for every slot.",
            )
        rewards, terminated, truncated = (np.ravel(column) for column in columns)
        reward = np.array([checks.checked_reward(x) for x in rewards.tolist()])
        terminated = terminated.astype(bool)
        return observation, reward, terminated, terminated | truncated.astype(bool), info

    def _with_last_states(self, restarted: np.ndarray, terminated: np.ndarray, info: Any) -> View:
        """The states that were reached, where the vector already shows the next episode's."""
        if not restarted.any():
            return self._current
        if "final_obs" not in info:
            raise checks.BadDataError(
                'gave no info["final_obs"]',
                "In same-step mode, it must hold the last observation of each episode that ended.",
            )
        slots, last_info = restarted.nonzero()[0], info.get("final_info", {})
        return self._read(slots, info["final_obs"], last_info, self._current, terminated, False)

    def _begin_next_episodes(
        self, ended: np.ndarray, over: np.ndarray, restarted: np.ndarray
    ) -> None:
        if self._resets_slots:
            slots = (ended & ~restarted).nonzero()[0].tolist()
            waiting = [slot for slot in slots if not self._takes_new_seed(slot)]
        else:
            self._resetting = over & ~restarted
            self._abandoned = (self._abandoned | ended) & ~over
            waiting = self._slots.tolist() * bool((self._resetting | self._abandoned).all())
        if waiting:
            self._reset(dict.fromkeys(waiting), self._current)

    def _reset(self, seeds: Mapping[int, int | None], view: View) -> View:
        chosen = np.isin(self._slots, list(seeds))
        options = None if chosen.all() else {"reset_mask": chosen}
        seed: Any = [seeds.get(slot) for slot in self._slots.tolist()]
        if options is None and seed[0] is not None:
            self._streams = Streams(seed[0])
        if not self._has_copies or all(x is None for x in seed):
            seed = seed[0]
        with self._explaining():
            result = self._streams.call(lambda: self._vector.reset(seed=seed, options=options))
            observation, info = checks.checked_reset(result)
            if not self._has_copies:
                self._require_unchanged(self._slots[~chosen], observation)
            slots = self._slots[chosen]
            self._current = self._read(slots, observation, info, self._current, ~chosen)
        self._lengths[chosen], self._resetting[chosen], self._abandoned[chosen] = 0, False, False
        return self._shown()

    def _require_unchanged(self, slots: np.ndarray, observation: Tree) -> None:
        unmasked = np.ones(len(self._slots), bool)
        now, _ = self._read(slots, observation, {}, self._current, unmasked)
        if not all(map(np.array_equal, leaves(now), leaves(self._current[0]))):
            raise checks.BadDataError(
                "reset slots that were in the middle of an episode",
                'With autoreset disabled, reset() must keep to those in options["reset_mask"].',
            )

    def _shown(self) -> View:
        idle = self._resetting | self._abandoned
        self._sources = self._slots.copy()
        self._sources[idle] = np.resize(self._slots[~idle], idle.sum())
        return _rows(self._current, self._sources)

    def _read(
        self,
        slots: np.ndarray,
        observations: Any,
        info: dict[str, Any],
        view: View,
        terminal: np.ndarray,
        current: bool = True,
    ) -> View:
        """A copy of `view` with these slots' rows replaced. Only `current` states can be asked."""
        batch, mask = _rows(view, self._slots)
        asked = cache(self._ask_masks)
        for slot in slots.tolist():
            observation = self._observation_of(observations, slot)
            self._observations.put(batch, slot, observation)
            if mask is not None and self._masks.masked:
                mask[slot] = self.task.choices.exist
                if not terminal[slot]:
                    method = (lambda slot=slot: asked()[slot]) if current else None
                    mask[slot] = self._masks.read(observation, _info_of(info, slot), method)
        self._masks.refuse_late_mask(info)
        self._observations.check(batch)
        return batch, mask

    def _observation_of(self, observations: Any, slot: int) -> Tree:
        if isinstance(observations, np.ndarray) and observations.dtype == object:
            return observations[slot]
        try:
            return tree_map(lambda _, rows: rows[slot], self._layout, observations)
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise checks.BadDataError(
                f"gave no batch of {len(self._slots)} observations ({error!r})",
                f"Each must fit single_observation_space, {self.task.observation_space}.",
            ) from None

    def _has_mask_method(self) -> bool:
        inner = self._vector.unwrapped
        if self._has_copies:
            return all(inner.call("has_wrapper_attr", METHOD))
        return callable(getattr(inner, METHOD, None))

    def _ask_masks(self) -> Any:
        inner = self._vector.unwrapped
        return inner.call(METHOD) if self._has_copies else self._streams.call(inner.action_masks)

    def _steps_give_masks(self) -> bool:
        firsts = np.zeros((len(self._slots), *self.task.choices.shape[:-1]), np.int64)
        for _ in range(STEPS_TO_LOOK):
            *_, over, info = self._step_vector(firsts)
            if has_mask(info) or has_mask(info.get("final_info", {})):
                return True
            if over.any():
                break
        return False

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise checks.explained(error, self.steps) from error.__cause__


class _CopyAtEnd(gym.Wrapper):
    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = checks.checked_step(
            self.env.step(action)
        )
        kept = deepcopy(observation) if terminated or truncated else observation
        return kept, reward, terminated, truncated, info


def _rows(view: View, slots: np.ndarray) -> View:
    return tree_map(lambda rows: None if rows is None else rows[slots], view)


def _info_of(info: dict[str, Any], slot: int) -> dict[str, Any]:
    """One slot's share. Gymnasium marks the slots that have KEY under _KEY."""
    return {
        key: _info_of(value, slot) if isinstance(value, dict) else value[slot]
        for key, value in info.items()
        if not (isinstance(key, str) and key.startswith("_"))
        and (isinstance(value, dict | list | tuple) or np.ndim(value) > 0)
        and (f"_{key}" not in info or info[f"_{key}"][slot])
    }
