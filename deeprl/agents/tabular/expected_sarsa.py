"""Expected SARSA (van Seijen et al. 2009): SARSA without the noise of drawing a'."""

from operator import mul

from deeprl.agents.tabular.base import TabularAgent
from deeprl.agents.tabular.states import Key


class ExpectedSarsa(TabularAgent):
    """Tabular Expected SARSA.

    Q(s, a) ← Q(s, a) + α [r + γ Σ π(a' | s') Q(s', a') − Q(s, a)]
    """

    on_policy = True

    def learn(self, s: Key, a: int, r: float, gamma: float, s_next: Key) -> None:
        pi = self.policy.probabilities(self.allowed(self.Q[s_next]), self.N[s_next])
        expected = sum(map(mul, pi, self.Q[s_next]))
        self.move(self.Q, s, a, target=r + gamma * expected)
