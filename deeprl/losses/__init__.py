"""What a learner minimises. A loss gives one value per sample, and never reduces or weights."""

from deeprl.losses.base import Loss, LossTerms
from deeprl.losses.bootstrapping import Backup, Munchausen
from deeprl.losses.categorical import CategoricalLoss
from deeprl.losses.quantile import QuantileLoss
from deeprl.losses.td import ReturnLoss, TDLoss

__all__ = [
    "Backup",
    "CategoricalLoss",
    "Loss",
    "LossTerms",
    "Munchausen",
    "QuantileLoss",
    "ReturnLoss",
    "TDLoss",
]
