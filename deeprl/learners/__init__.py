"""Gradient steps on a loss."""

from deeprl.learners.addons import Addon
from deeprl.learners.learner import Learner
from deeprl.learners.optimizers import Adam

__all__ = ["Adam", "Addon", "Learner"]
