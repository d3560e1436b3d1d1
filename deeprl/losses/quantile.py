"""The loss of QR-DQN and of IQN (Dabney et al. 2018, both)."""

import torch
from torch.nn import functional as F

from deeprl.losses.base import LossTerms
from deeprl.losses.bootstrapping import BootstrappingLoss, Targets
from deeprl.networks import QNetwork
from deeprl.targets import taken
from deeprl.types import Batch, Positive


class QuantileLoss(BootstrappingLoss):
    """Σ_i mean_j |τ_i − 1{y_j < θ_i}| Huber_κ(y_j − θ_i) / κ.

    θ_i is the τ_i-quantile of Z(s, a), and y_j = r + γ θ⁻_j(s', a*).
    """

    trains = "quantile"

    def __init__(
        self, double: bool = False, kappa: Positive = 0.1, targets: Targets | None = None
    ) -> None:
        super().__init__(double, targets)
        self.kappa = kappa

    def __call__(self, online: QNetwork, target: QNetwork, batch: Batch) -> LossTerms:
        with torch.no_grad():
            next_theta, _ = target.distribution(batch.next_observation)
            reward, follow = self.targets(online, target, batch, next_theta.mean(0))
            y = reward + batch.discount * follow(next_theta)

        theta, tau = online.distribution(batch.observation)
        theta = taken(theta, batch.action)
        theta_i, y_j = torch.broadcast_tensors(theta.unsqueeze(1), y.unsqueeze(0))
        with torch.no_grad():
            # The sign of y_j − θ_i does the work of a comparison, several times faster.
            asymmetry = torch.addcmul(
                tau.new_full((), 0.5), (y_j - theta_i).sign_(), tau.unsqueeze(1) - 0.5
            )
        huber = F.smooth_l1_loss(theta_i, y_j, reduction="none", beta=self.kappa)
        loss = (asymmetry * huber).sum((0, 1)) / len(y)
        q = theta.detach().mean(0)
        return LossTerms(loss, error=q - y.mean(0), q=q, priority=loss.detach())
