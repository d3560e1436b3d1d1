"""Experience replay: storage, an n-step window over it, and a sampler."""

from deeprl.replay.buffer import ReplayBuffer
from deeprl.replay.prioritized import PrioritizedSampler
from deeprl.replay.samplers import Sampler, UniformSampler

__all__ = ["PrioritizedSampler", "ReplayBuffer", "Sampler", "UniformSampler"]
