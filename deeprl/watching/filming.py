"""The frames of an agent's episodes."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import Any, NamedTuple, cast

import gymnasium as gym
import numpy as np

from deeprl.agents import Agent
from deeprl.envs import AtariEnvs, make_envs
from deeprl.envs.making import emulator_options, find_spec, is_atari
from deeprl.errors import UserError
from deeprl.evaluation import epsilon_greedy
from deeprl.seeding import Random, derive_seed
from deeprl.settings import Settings
from deeprl.trees import Tree
from deeprl.types import Episode

_ATARI_SCREEN = {"grayscale": False, "img_height": 210, "img_width": 160, "stack_num": 1}
_ATARI_FRAMES_PER_SECOND = 60
_DEFAULT_RATE = 15


class CannotDrawError(UserError):
    pass


class Shot(NamedTuple):
    """A state, and what the agent did in it. An episode's last state has only its picture."""

    picture: np.ndarray
    observation: Tree = None
    mask: np.ndarray | None = None
    action: np.ndarray | None = None


class Film:
    """An environment that draws itself, playing the episodes that `seed` gives."""

    def __init__(self, agent: Agent, settings: Settings, seed: int) -> None:
        self._agent, self._epsilon = agent, settings.eval.epsilon
        self._random = Random(derive_seed(seed, "policy"))
        self.episodes: list[Episode] = []
        self._screen: AtariEnvs | None = None
        env, spec = settings.env, find_spec(settings.env.id)
        with ExitStack() as opened:
            if is_atari(spec, env.kwargs):
                # The emulator cannot draw. A second one, fed the same seed and actions, can
                # observe in full colour.
                options = emulator_options(spec, env.kwargs)
                self.envs = make_envs(env.id, 1, seed, **env.shaping)
                self._screen = AtariEnvs(
                    spec.kwargs["game"], 1, seed, options=options | _ATARI_SCREEN
                )
                opened.enter_context(closing(self._screen))
                self.rate = _ATARI_FRAMES_PER_SECOND / options["frameskip"]
                self.action_names = self._screen.action_names
            else:
                shaping: Any = env.shaping | {"wrappers": [*env.wrappers, _Camera]}
                self.envs = make_envs(env.id, 1, seed, render=True, **shaping)
                self._env = cast(gym.Env, self.envs.example)
                self.rate = self._env.metadata.get("render_fps") or _DEFAULT_RATE
                self.action_names = _action_names(self._env)
            opened.enter_context(closing(self.envs))
            self.close = opened.pop_all().close

    def shots(self, episodes: int, every: int = 1) -> Iterator[Shot]:
        """Those of every `every`th step, and of the end of each episode."""
        envs = self.envs
        while len(self.episodes) < episodes:
            action = epsilon_greedy(self._agent, envs, self._epsilon, self._random)
            if envs.steps % every == 0:
                yield Shot(self._picture(), envs.observation, envs.mask, action)
            shown = self._screen and self._screen.step(action)
            if finished := envs.step(action).finished:
                self.episodes += finished
                last = shown.next_observation[0, 0] if shown else self._env.get_wrapper_attr("last")
                yield Shot(last)

    def _picture(self) -> np.ndarray:
        return self._screen.observation[0, 0] if self._screen else _render(self._env)


class _Camera(gym.Wrapper):
    """Draws an episode's last state, before the reset wipes it."""

    last: np.ndarray | None = None

    def step(self, action: Any) -> Any:
        outcome = self.env.step(action)
        if outcome[2] or outcome[3]:
            self.last = _render(self.env)
        return outcome


def _render(env: gym.Env) -> np.ndarray:
    if env.render_mode != "rgb_array":
        raise CannotDrawError(
            'This environment cannot draw itself. It needs render_mode="rgb_array", '
            "and a render() that returns an array of (height, width, 3)."
        )
    picture = np.asarray(env.render())
    return (255 * picture.clip(0, 1) if picture.dtype.kind == "f" else picture).astype(np.uint8)


def _action_names(env: gym.Env) -> list[str]:
    mdp = getattr(env.unwrapped, "mdp", None)
    return list(map(str, getattr(mdp, "actions", ())))
