"""Sources of experience, which take steps and give batches. The replay buffer is one too."""

from deeprl.experience.base import Experience
from deeprl.experience.connection import connect
from deeprl.experience.rollout import Rollout

__all__ = ["Experience", "Rollout", "connect"]
