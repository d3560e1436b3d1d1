"""Double Q-learning (van Hasselt 2010): one table chooses, the other values."""

from deeprl.agents.tabular.base import TabularAgent
from deeprl.agents.tabular.states import Key
from deeprl.agents.tabular.table import Table
from deeprl.types import State


class DoubleQLearning(TabularAgent):
    """Tabular double Q-learning.

    A(s, a) ← A(s, a) + α [r + γ B(s', argmax A(s', ·)) − A(s, a)]

    A coin decides which table is A. The agent acts on Q, their mean.
    """

    checkpointed = (*TabularAgent.checkpointed, "A", "B")

    def learn(self, s: Key, a: int, r: float, gamma: float, s_next: Key) -> None:
        A, B = (self.A, self.B) if self.policy.random.random() < 0.5 else (self.B, self.A)
        choices = self.allowed(A[s_next])
        self.move(A, s, a, target=r + gamma * B[s_next][choices.index(max(choices))])
        self.Q[s][a] = (A[s][a] + B[s][a]) / 2

    def set_up(self) -> None:
        self.A, self.B = (Table(len(self.Q.blank), self.Q.blank[0]) for _ in "AB")

    def load_weights(self, weights: State) -> None:
        super().load_weights(weights)
        for table in self.A, self.B:
            table.load_state_dict(weights["Q"])
