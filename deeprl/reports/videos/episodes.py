"""Playing episodes in an environment that draws itself."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import islice
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from deeprl.config.settings import Settings
from deeprl.envs import Envs, make_envs
from deeprl.envs.engines.atari import AtariEnvs
from deeprl.envs.specs import emulator_options, find_spec, is_atari
from deeprl.errors import UserError
from deeprl.reports.videos.frames import enlarged
from deeprl.reports.videos.output import as_gif, offscreen
from deeprl.trees import Tree
from deeprl.types import Episode

_ATARI_SCREEN = {"grayscale": False, "img_height": 210, "img_width": 160, "stack_num": 1}
_ATARI_FRAMES_PER_SECOND = 60
_DEFAULT_RATE = 15
_CLIP_FRAMES, _CLIP_RATE, _CLIP_SIDE = 60, 10, 320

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
        serving: dict[str, Any] = {"fire_to_serve": env.fire_to_serve}
        self.envs = make_envs(
            env.id, 1, seed, render=True, construction_seed=settings.seed, **shaping, **serving
        )
        with ExitStack() as opened:
            opened.callback(self.envs.close)
            if is_atari(spec, shaping["kwargs"]):
                # The emulator cannot draw. A second one, fed the same seed and actions, can
                # observe in full colour.
                options = emulator_options(spec, shaping["kwargs"])
                screen = AtariEnvs(spec.kwargs["game"], 1, seed, options | _ATARI_SCREEN, **serving)
                self._screen = opened.enter_context(closing(screen))
                self.rate = _ATARI_FRAMES_PER_SECOND / options["frameskip"]
                self.action_names = screen.action_names
            elif self.envs.example is None:
                raise CannotDrawError(
                    "A VectorEnv cannot be shown. As env=, pass a function that makes one of its "
                    "environments."
                )
            else:
                self._env = self.envs.example
                self.rate = self._env.metadata.get("render_fps") or _DEFAULT_RATE
                mdp = getattr(self._env.unwrapped, "mdp", None)
                self.action_names = list(map(str, getattr(mdp, "actions", ())))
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
        if self._screen:
            return self._screen.observation[0, 0]
        if self._env.render_mode != "rgb_array":
            raise CannotDrawError(
                'This environment cannot draw itself. It needs render_mode="rgb_array", '
                "and a render() that returns an array of (height, width, 3)."
            )
        return _as_bytes(np.asarray(self._env.render()))


def _as_bytes(picture: np.ndarray) -> np.ndarray:
    return (255 * picture.clip(0, 1) if picture.dtype.kind == "f" else picture).astype(np.uint8)


def record_clip(act: ActionFunction, settings: Settings, seed: int) -> bytes | None:
    """A GIF that is small enough to make after every run, or None if nothing can be drawn."""
    with (
        suppress(CannotDrawError),
        offscreen(),
        closing(RenderedEpisodes(act, settings, seed)) as video,
    ):
        every = ceil(video.rate / _CLIP_RATE)
        images = (enlarged(shot.picture) for shot in islice(video.shots(1, every), _CLIP_FRAMES))
        small = (image.reduce(ceil(max(image.size) / _CLIP_SIDE)) for image in images)
        return as_gif(small, video.rate / every)
    return None
