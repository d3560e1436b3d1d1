"""Agents that keep one number for each state and action. Each update rule has its own file."""
