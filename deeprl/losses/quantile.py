"""The loss of QR-DQN and of IQN (Dabney et al. 2018, both)."""

import torch
from torch.nn import functional as F

from deeprl.losses.base import LossTerms
from deeprl.losses.bootstrapping import BootstrappingLoss, Targets, mean_error
from deeprl.networks import QNetwork
from deeprl.targets import taken
from deeprl.types import Batch, Positive

# Enough to move the outermost quantile to wherever a rare outcome puts the mean.
MEAN_WEIGHT = 8.0


class QuantileLoss(BootstrappingLoss):
    """Σ_i mean_j |τ_i − 1{y_j < θ_i}| Huber_κ(y_j − θ_i) / κ.

    θ_i is the τ_i-quantile of Z(s, a), and y_j = r + γ θ⁻_j(s', a*). Where rewards are scaled,
    `mean_error` is added.
    """

    trains = "quantile"

    def __init__(
        self,
        double: bool = False,
        kappa: Positive = 0.1,
        targets: Targets | None = None,
        cautious: bool = False,
    ) -> None:
        super().__init__(double, targets, cautious)
        self.kappa = kappa

    def __call__(self, online: QNetwork, target: QNetwork, batch: Batch) -> LossTerms:
        with torch.no_grad():
            next_q, next_theta, _ = target.values_and_quantiles(batch.next_observation)
            reward, follow = self.backup(online, target, batch, next_q)
            y = reward + batch.discount * follow(next_theta)
            mean_y = reward + batch.discount * follow(next_q)

        all_q, theta, tau = online.values_and_quantiles(batch.observation)
        q, theta = taken(all_q, batch.action), taken(theta, batch.action)
        if stretch := getattr(online, "stretch", None):  # which maps quantiles to quantiles
            theta, y = stretch.inverse(theta), stretch.inverse(y)
        theta_i, y_j = torch.broadcast_tensors(theta.unsqueeze(1), y.unsqueeze(0))
        with torch.no_grad():
            # The sign of y_j − θ_i does the work of a comparison, several times faster.
            asymmetry = torch.addcmul(
                tau.new_full((), 0.5), (y_j - theta_i).sign_(), tau.unsqueeze(1) - 0.5
            )
        huber = F.smooth_l1_loss(theta_i, y_j, reduction="none", beta=self.kappa)
        loss = (asymmetry * huber).sum((0, 1)) / len(y)
        total = loss + mean_error(online, q, mean_y, weight=MEAN_WEIGHT)
        return LossTerms(total, q.detach() - mean_y, q, loss, all_q)
