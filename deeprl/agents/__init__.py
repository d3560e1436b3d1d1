"""Agents: what the training loop drives."""

from deeprl.agents.base import Agent
from deeprl.agents.q_agent import QAgent

__all__ = ["Agent", "QAgent"]
