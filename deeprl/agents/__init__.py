"""Agents: what the training loop drives."""

from deeprl.agents.actor import Actor
from deeprl.agents.auto import AutoAgent
from deeprl.agents.base import Agent
from deeprl.agents.linear_sarsa import LinearSarsa
from deeprl.agents.planners import PolicyIteration, ValueIteration
from deeprl.agents.q_agent import QAgent
from deeprl.agents.random import RandomAgent
from deeprl.agents.rollout import RolloutAgent
from deeprl.agents.tabular.double_q_learning import DoubleQLearning
from deeprl.agents.tabular.expected_sarsa import ExpectedSarsa
from deeprl.agents.tabular.model_based import ModelBasedMonteCarlo
from deeprl.agents.tabular.monte_carlo import MonteCarlo
from deeprl.agents.tabular.q_learning import QLearning
from deeprl.agents.tabular.sarsa import Sarsa

__all__ = [
    "Actor",
    "Agent",
    "AutoAgent",
    "DoubleQLearning",
    "ExpectedSarsa",
    "LinearSarsa",
    "ModelBasedMonteCarlo",
    "MonteCarlo",
    "PolicyIteration",
    "QAgent",
    "QLearning",
    "RandomAgent",
    "RolloutAgent",
    "Sarsa",
    "ValueIteration",
]
