"""A new sampler: replay recent transitions more often than old ones."""

from deeprl.replay import Sampler


class RecentSampler(Sampler):
    """Half of each batch comes from the newest quarter of the buffer."""

    recordable = True

    def sample(self, size, oldest, count):
        age = self.draws.uniform(size, like=count) ** 2 * (count - oldest - 1)
        return count - 1 - age.long(), None
