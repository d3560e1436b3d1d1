"""From Q-values to actions."""

from deeprl.policies.base import Policy
from deeprl.policies.greedy import EpsilonGreedy, Greedy

__all__ = ["EpsilonGreedy", "Greedy", "Policy"]
