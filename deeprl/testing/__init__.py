"""Checks for the authors of agents."""

from deeprl.testing.checks import AgentCheckError, check_agent

__all__ = ["AgentCheckError", "check_agent"]
