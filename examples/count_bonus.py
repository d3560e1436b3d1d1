"""A count-based exploration bonus (Strehl and Littman 2008): pay for reaching rare states."""

from collections import Counter
from dataclasses import replace

import numpy as np

from deeprl.learners import Addon


class CountBonus(Addon):
    """Learns from r + β / √N(s'), where observations in one cell of a grid are one state.

    Scores stay in the environment's own rewards, but the agent's Q-values include the bonus.
    """

    def __init__(self, beta: float = 0.1, cell: float = 0.1):
        super().__init__()
        self.beta, self.cell, self.visits = beta, cell, Counter()

    def on_step(self, step):
        cells = np.floor(step.next_observation / self.cell).reshape(len(step.reward), -1)
        states = list(map(tuple, cells.tolist()))
        self.visits.update(states)
        bonus = self.beta / np.sqrt([self.visits[state] for state in states])
        return replace(step, reward=step.reward + bonus)

    def metrics(self):
        return {"states_seen": len(self.visits)}
