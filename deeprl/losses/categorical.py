"""The loss of C51 (Bellemare et al. 2017)."""

import torch
from torch import Tensor

from deeprl.losses.base import LossTerms
from deeprl.losses.bootstrapping import BootstrappingLoss
from deeprl.networks import QNetwork
from deeprl.targets import taken
from deeprl.types import Batch


class CategoricalLoss(BootstrappingLoss):
    """KL(m ‖ p(s, a)), where m is the distribution of r + γ Z⁻(s', a*) projected onto the atoms z.

    It is also the sample's priority, as in Rainbow.
    """

    trains = "categorical"

    def __call__(self, online: QNetwork, target: QNetwork, batch: Batch) -> LossTerms:
        with torch.no_grad():
            next_p, z = target.distribution(batch.next_observation)
            reward, follow = self.targets(online, target, batch, next_p.movedim(0, -1) @ z)
            m = project(reward + batch.discount * z.unsqueeze(1), follow(next_p), z)

        p = taken(online.distribution(batch.observation)[0], batch.action)
        loss = (m * (_log(m) - _log(p))).sum(0)
        q = z @ p.detach()
        return LossTerms(loss, error=q - z @ m, q=q, priority=loss.detach())


def project(values: Tensor, p: Tensor, z: Tensor) -> Tensor:
    """Split each value's probability between the two atoms around it, the nearer getting more."""
    # A diverged network must reach the check for NaN, and not an index out of range.
    place = ((values - z[0]) / (z[1] - z[0])).nan_to_num().clamp(0, len(z) - 1)
    below = place.long().clamp(max=len(z) - 2)
    upper_share = p * (place - below)
    m = torch.zeros_like(p).scatter_add_(0, below, p - upper_share)
    return m.scatter_add_(0, below + 1, upper_share)


def _log(p: Tensor) -> Tensor:
    return (p + 1e-30).log()  # so that 0 · ln 0 is 0
