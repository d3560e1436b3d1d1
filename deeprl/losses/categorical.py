"""The loss of C51 (Bellemare et al. 2017)."""

import torch
from torch import Tensor

from deeprl.errors import UserError
from deeprl.losses.base import LossTerms
from deeprl.losses.bootstrapping import BootstrappingLoss, Targets, mean_error
from deeprl.networks import QNetwork
from deeprl.targets import taken
from deeprl.types import Batch


class CategoricalLoss(BootstrappingLoss):
    """KL(m ‖ p(s, a)), where m is the distribution of r + γ Z⁻(s', a*) projected onto the atoms z.

    It is also the sample's priority, as in Rainbow. A return beyond the last atom is an error,
    unless `clip` says to count it as that atom, as the paper does. Where rewards are scaled,
    `mean_error` is added, and the mean's error is the priority.
    """

    trains = "categorical"

    def __init__(
        self,
        double: bool = False,
        targets: Targets | None = None,
        clip: bool = False,
        cautious: bool = False,
    ) -> None:
        super().__init__(double, targets, cautious)
        self.clip = clip

    def __call__(self, online: QNetwork, target: QNetwork, batch: Batch) -> LossTerms:
        with torch.no_grad():
            next_p, z = target.distribution(batch.next_observation)
            reward, follow = self.backup(online, target, batch, next_p.movedim(0, -1) @ z)
            next_p = follow(next_p)
            m = project(reward + batch.discount * z.unsqueeze(1), next_p, z)
            y = reward + batch.discount * (z @ next_p)

        all_p, _ = online.distribution(batch.observation)
        p = taken(all_p, batch.action)
        kl = (m * (_log(m) - _log(p))).sum(0)
        q, all_q = z @ p, all_p.detach().movedim(0, -1) @ z
        priority = None if getattr(online, "stretch", None) else kl
        return LossTerms(kl + mean_error(online, q, y), q.detach() - y, q, priority, all_q)

    def check_terms(self, online: QNetwork, terms: LossTerms) -> None:
        if self.clip:
            return
        low, high = online.head.z[[0, -1]].tolist()
        least, most = map(float, (terms.q - terms.error).aminmax())
        margin = (high - low) / len(online.head.z) / 2
        if least < low - margin or most > high + margin:
            raise UserError(
                f"A return of {most if most > high else least:.4g} lies beyond the atoms, which "
                f"reach from {low:.4g} to {high:.4g}. Widen algo.head.low and algo.head.high."
            )


def project(values: Tensor, p: Tensor, z: Tensor) -> Tensor:
    """Split each value's probability between the two atoms around it, the nearer getting more."""
    below = torch.bucketize(values, z[1:-1])
    upper_share = p * ((values - z.take(below)) / z.diff().take(below)).clamp(0, 1)
    m = torch.zeros_like(p).scatter_add_(0, below, p - upper_share)
    return m.scatter_add_(0, below + 1, upper_share)


def _log(p: Tensor) -> Tensor:
    return (p + 1e-30).log()  # so that 0 · ln 0 is 0
