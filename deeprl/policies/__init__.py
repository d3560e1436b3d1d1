"""From Q-values to actions."""

from deeprl.policies.base import Policy
from deeprl.policies.boltzmann import Boltzmann
from deeprl.policies.greedy import EpsilonGreedy, Greedy
from deeprl.policies.lasting import LastingEpsilonGreedy
from deeprl.policies.ucb import UCB

__all__ = ["UCB", "Boltzmann", "EpsilonGreedy", "Greedy", "LastingEpsilonGreedy", "Policy"]
