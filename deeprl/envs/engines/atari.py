"""Atari games on ale-py's threaded emulator."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from ale_py import ALEInterface, LoggerMode
from ale_py.vector_env import AtariVectorEnv
from gymnasium.vector import AutoresetMode

from deeprl.envs.engines.base import Envs, RawStep, View
from deeprl.errors import UserError
from deeprl.types import Task


class AtariEnvs(Envs):
    """Stacks of 84x84 grey frames, with no-op starts.

    Scores are always raw and of whole games. `clip_rewards` and `life_loss_terminates` change
    only what the learner sees. With `fire_to_serve`, FIRE replaces the first action of each life.
    `options` go to `AtariVectorEnv`.
    """

    # A seeded reset reloads the cartridge, which takes as long as 400 steps.
    _reseed_after = 5_000
    _lives: np.ndarray

    def __init__(
        self,
        game: str,
        num_envs: int,
        seed: int,
        options: dict[str, Any],
        *,
        threads: int = 1,
        clip_rewards: bool = True,
        life_loss_terminates: bool = False,
        fire_to_serve: bool = True,
    ) -> None:
        serves = fire_to_serve and options.get("use_fire_reset", True)
        if serves:  # the emulator fires before the no-ops, which makes every serve the same
            options = options | {"use_fire_reset": False}
        self._clip_rewards, self._life_loss_terminates = clip_rewards, life_loss_terminates
        ALEInterface.setLoggerMode(LoggerMode.Error)
        # The emulator's own clipping hides the score, and its episodic_life restarts the game.
        self._emulator = AtariVectorEnv(
            game,
            num_envs,
            num_threads=min(threads, num_envs),
            autoreset_mode=AutoresetMode.SAME_STEP,
            reward_clipping=False,
            **options,
        )
        self._time_limit = options["max_num_frames_per_episode"]
        names = self.action_names
        self._serve = names.index("FIRE") if serves and "FIRE" in names else None
        self._new_life = np.zeros(num_envs, bool)
        super().__init__([num_envs], seed)

    @property
    def action_names(self) -> list[str]:
        return [action.name for action in self._emulator.ale.get_action_set()]

    def send(self, actions: np.ndarray) -> None:
        # The emulator would hang for good on such an action.
        if actions.min() < 0 or actions.max() >= self.task.actions:
            raise UserError(f"Actions must lie in 0..{self.task.actions - 1}, not {actions}.")
        super().send(actions)
        if self._serve is not None:
            actions = np.where(self._new_life, self._serve, actions)
        self._emulator.send(actions)

    def _open(self) -> None:
        frames: Any = self._emulator.single_observation_space
        actions = self._emulator.single_action_space
        self.task = Task(frames, actions, self._emulator.num_envs, frame_stack=frames.shape[0])

    def _close(self) -> None:
        self._emulator.close()

    def _simulate(self) -> RawStep:
        observation, score, terminated, truncated, info = self._emulator.recv()
        over = terminated | truncated
        ended = over.nonzero()[0].tolist()
        reached = observation
        if ended:
            reached = observation.copy()
            reached[over] = info["final_obs"][over]  # its other rows are stale
        lost_life = ~over & (info["lives"] < self._lives)
        if self._life_loss_terminates:
            terminated = terminated | lost_life
        self._lives, self._new_life = info["lives"], over | lost_life
        return RawStep(
            (reached, None),
            (np.sign(score) if self._clip_rewards else score).astype(np.float64),
            score.tolist(),
            terminated,
            truncated & ~terminated,
            {slot: {} for slot in ended},
            (observation, None),
        )

    def _reset(self, seeds: Mapping[int, int | None]) -> View:
        chosen = np.isin(np.arange(self._emulator.num_envs), list(seeds))
        observation, info = self._emulator.reset(
            seed=np.array([seeds[slot] for slot in sorted(seeds)]), options={"reset_mask": chosen}
        )
        self._lives, self._new_life = info["lives"], self._new_life | chosen
        return observation, None
