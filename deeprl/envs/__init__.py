"""Environments, brought to one form: batched `Step`s with zero-based actions."""

from deeprl.envs.atari import AtariEnvs
from deeprl.envs.base import Envs
from deeprl.envs.making import make_envs
from deeprl.envs.serial import SerialEnvs

__all__ = ["AtariEnvs", "Envs", "SerialEnvs", "make_envs"]
