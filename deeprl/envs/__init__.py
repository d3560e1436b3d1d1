"""Environments, brought to one form: batches of steps, with actions that count from zero."""

import gymnasium as gym

from deeprl.envs.engines.base import Envs
from deeprl.envs.factory import make_envs
from deeprl.envs.wrappers import FrameStack

__all__ = ["Envs", "FrameStack", "make_envs"]

MDP_FILE_ID = "deeprl/MDP-v0"

# Named as text, so that SciPy is imported only for those who need it.
gym.register("deeprl/Bandit-v0", "deeprl.envs.textbook:Bandit")
gym.register("deeprl/Dice-v0", "deeprl.envs.textbook:dice")
gym.register("deeprl/Gridworld-v0", "deeprl.envs.textbook:gridworld", max_episode_steps=1_000)
gym.register(MDP_FILE_ID, "deeprl.envs.finite:from_file", max_episode_steps=1_000)
gym.register("deeprl/Volcano-v0", "deeprl.envs.textbook:volcano", max_episode_steps=1_000)
