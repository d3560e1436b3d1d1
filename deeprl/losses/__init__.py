"""What a learner minimises. A loss gives one value per sample, and never reduces or weights."""

from deeprl.losses.td import Loss, LossTerms, TDLoss

__all__ = ["Loss", "LossTerms", "TDLoss"]
