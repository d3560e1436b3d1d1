"""Model-free Monte Carlo: average the returns that followed each pair."""

from deeprl.agents.tabular.base import TabularAgent
from deeprl.agents.tabular.states import Key

# A poor policy may never end its episode, and would then never be improved.
_LONGEST_EPISODE = 1_000


class MonteCarlo(TabularAgent):
    """First-visit Monte Carlo control.

    Q(s, a) ← Q(s, a) + α [G − Q(s, a)] for each pair's first visit in an episode.

    Where an episode is cut short, max Q of its last state stands in for the rest.
    """

    checkpointed = (*TabularAgent.checkpointed, "episode", "rest")
    episode: list[tuple[Key, int, float]]
    rest: float

    def learn(self, s: Key, a: int, r: float, gamma: float, s_next: Key) -> None:
        self.episode.append((s, a, r))
        self.rest = gamma and max(self.allowed(self.Q[s_next]))
        if len(self.episode) == _LONGEST_EPISODE:
            self.end_episode()

    def end_episode(self) -> None:
        G, returns = self.rest, {}
        for s, a, r in reversed(self.episode):
            G = r + self.gamma * G
            returns[s, a] = G  # an earlier visit overwrites a later one
        for (s, a), G in returns.items():
            self.move(self.Q, s, a, target=G)
        self.episode = []

    def set_up(self) -> None:
        self.episode, self.rest = [], 0.0
