"""Environments, brought to one form: batched `Step`s with zero-based actions."""

import gymnasium as gym

from deeprl.envs.atari import AtariEnvs
from deeprl.envs.base import Envs
from deeprl.envs.making import make_envs
from deeprl.envs.serial import SerialEnvs

__all__ = ["AtariEnvs", "Envs", "SerialEnvs", "make_envs"]

# Named as text, so that SciPy is imported only for those who need it.
gym.register("deeprl/Bandit-v0", "deeprl.envs.textbook:Bandit")
gym.register("deeprl/Dice-v0", "deeprl.envs.textbook:dice")
gym.register("deeprl/Gridworld-v0", "deeprl.envs.textbook:gridworld", max_episode_steps=1_000)
gym.register("deeprl/MDP-v0", "deeprl.envs.finite:from_file", max_episode_steps=1_000)
gym.register("deeprl/Volcano-v0", "deeprl.envs.textbook:volcano", max_episode_steps=1_000)
