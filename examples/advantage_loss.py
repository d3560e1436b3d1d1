"""A new loss: advantage learning (Bellemare et al. 2016), which widens the gaps between actions."""

import torch

from deeprl.losses import LossTerms
from deeprl.targets import max_value, taken


class AdvantageLoss:
    """½δ², with the target r + γ max Q⁻(s', ·) − α [max Q⁻(s, ·) − Q⁻(s, a)]."""

    recordable = True  # it is all tensor operations, so it may run as a graph

    def __init__(self, alpha: float = 0.5):
        self.alpha = alpha

    def __call__(self, online, target, batch):
        with torch.no_grad():
            old_q = target(batch.observation)
            gap = max_value(old_q, batch.mask) - taken(old_q, batch.action)
            next_value = max_value(target(batch.next_observation), batch.next_mask)
            y = batch.reward + batch.discount * next_value - self.alpha * gap

        q = taken(online(batch.observation), batch.action)
        return LossTerms(loss=0.5 * (q - y) ** 2, error=q - y, q=q)
