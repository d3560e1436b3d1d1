"""Periodic resets (Nikishin et al. 2022): forget the head, and relearn it from replay."""

from deeprl.learners import Addon
from deeprl.parts import ticks


class Resets(Addon):
    """Gives the network's head fresh weights every `period` steps, for the first `until` steps."""

    def __init__(self, network, period: int, until: int):
        super().__init__()
        self.head, self.period, self.until = network.head, period, until
        self.step = self.resets = 0

    def advance(self, step):
        if step <= self.until and ticks(self.period, self.step, step):
            for layer in self.head.modules():
                if hasattr(layer, "reset_parameters"):
                    layer.reset_parameters()
            self.resets += 1
        self.step = step

    def metrics(self):
        return {"resets": self.resets}
