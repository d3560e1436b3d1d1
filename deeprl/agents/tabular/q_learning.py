"""Q-learning (Watkins 1989): learn the greedy policy's values while following another."""

from deeprl.agents.tabular.base import TabularAgent
from deeprl.agents.tabular.states import Key


class QLearning(TabularAgent):
    """Tabular Q-learning.

    Q(s, a) ← Q(s, a) + α [r + γ max Q(s', ·) − Q(s, a)]
    """

    def learn(self, s: Key, a: int, r: float, gamma: float, s_next: Key) -> None:
        self.move(self.Q, s, a, target=r + gamma * max(self.allowed(self.Q[s_next])))
