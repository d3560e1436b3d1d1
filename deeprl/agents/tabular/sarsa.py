"""SARSA (Rummery and Niranjan 1994): learn the values of the policy being followed."""

from deeprl.agents.tabular.base import TabularAgent
from deeprl.agents.tabular.states import Key


class Sarsa(TabularAgent):
    """Tabular SARSA.

    Q(s, a) ← Q(s, a) + α [r + γ Q(s', a') − Q(s, a)], where a' is the action taken next.
    """

    on_policy = True

    def learn(self, s: Key, a: int, r: float, gamma: float, s_next: Key) -> None:
        a_next = self.next_action = self.choose(s_next)
        self.move(self.Q, s, a, target=r + gamma * self.Q[s_next][a_next])
