"""MinAtar's miniature Atari games, which Gymnasium does not know by itself."""

from typing import Any

import gymnasium as gym

from deeprl.errors import import_extra

PREFIX = "MinAtar/"


def register() -> None:
    if not any(id.startswith(PREFIX) for id in gym.registry):
        import_extra("minatar.gym", "minatar").register_envs()


class FreshStart(gym.Wrapper):
    """MinAtar carries the last action over a reset, and a sticky first step would repeat it.

    Without it, an episode follows from its seed and actions, so a run can resume exactly.
    """

    def reset(self, **options: Any) -> Any:
        inner: Any = self.unwrapped
        inner.game.last_action = 0
        return self.env.reset(**options)
