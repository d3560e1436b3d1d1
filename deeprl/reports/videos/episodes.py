"""Playing episodes in an environment that draws itself."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from deeprl.config.settings import Settings
from deeprl.envs import Envs, make_envs
from deeprl.envs.engines.atari import AtariEnvs
from deeprl.envs.specs import emulator_options, find_spec, is_atari
from deeprl.errors import UserError
from deeprl.trees import Tree
from deeprl.types import Episode

_ATARI_SCREEN = {"grayscale": False, "img_height": 210, "img_width": 160, "stack_num": 1}
_ATARI_FRAMES_PER_SECOND = 60
_DEFAULT_RATE = 15

ActionFunction = Callable[[Envs], np.ndarray]


class CannotDrawError(UserError):
    pass


class Shot(NamedTuple):
    """A state, and what the agent did in it. An episode's last state has only its picture."""

    picture: np.ndarray
    observation: Tree = None
    mask: np.ndarray | None = None
    action: np.ndarray | None = None


class RenderedEpisodes:
    """The episodes that follow from `seed` when `act` chooses the actions."""

    def __init__(self, act: ActionFunction, settings: Settings, seed: int) -> None:
        self._act = act
        self.episodes: list[Episode] = []
        self._screen: AtariEnvs | None = None
        env, spec, shaping = settings.env, find_spec(settings.env.id), settings.env.shaping
        with ExitStack() as opened:
            if is_atari(spec, shaping["kwargs"]):
                # The emulator cannot draw. A second one, fed the same seed and actions, can
                # observe in full colour.
                options = emulator_options(spec, shaping["kwargs"])
                self.envs = opened.enter_context(closing(make_envs(env.id, 1, seed, **shaping)))
                self._screen = AtariEnvs(
                    spec.kwargs["game"], 1, seed, options=options | _ATARI_SCREEN
                )
                opened.enter_context(closing(self._screen))
                self.rate = _ATARI_FRAMES_PER_SECOND / options["frameskip"]
                self.action_names = self._screen.action_names
            else:
                self.envs = make_envs(
                    env.id, 1, seed, render=True, construction_seed=settings.seed, **shaping
                )
                opened.enter_context(closing(self.envs))
                if self.envs.example is None:
                    raise CannotDrawError(
                        "A VectorEnv cannot be shown. As env=, pass a function that makes one of "
                        "its environments."
                    )
                self._env = self.envs.example
                self.rate = self._env.metadata.get("render_fps") or _DEFAULT_RATE
                self.action_names = _action_names(self._env)
            self.close = opened.pop_all().close

    def shots(self, episodes: int, every: int = 1) -> Iterator[Shot]:
        """Play, and give a shot once in `every` steps and at the end of each episode."""
        envs = self.envs
        while len(self.episodes) < episodes:
            action = self._act(envs)
            if envs.steps % every == 0:
                yield Shot(self._picture(), envs.observation, envs.mask, action)
            shown = self._screen and self._screen.step(action)
            if finished := envs.step(action).finished:
                self.episodes += finished
                if shown:
                    yield Shot(shown.next_observation[0, 0])
                else:
                    yield Shot(_as_bytes(self._env.get_wrapper_attr("last_picture")))

    def _picture(self) -> np.ndarray:
        return self._screen.observation[0, 0] if self._screen else _render(self._env)


def _render(env: gym.Env) -> np.ndarray:
    if env.render_mode != "rgb_array":
        raise CannotDrawError(
            'This environment cannot draw itself. It needs render_mode="rgb_array", '
            "and a render() that returns an array of (height, width, 3)."
        )
    return _as_bytes(np.asarray(env.render()))


def _as_bytes(picture: np.ndarray) -> np.ndarray:
    return (255 * picture.clip(0, 1) if picture.dtype.kind == "f" else picture).astype(np.uint8)


def _action_names(env: gym.Env) -> list[str]:
    mdp = getattr(env.unwrapped, "mdp", None)
    return list(map(str, getattr(mdp, "actions", ())))
