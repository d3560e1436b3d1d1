"""The learner: from a batch to new weights."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Annotated, Any

import torch
from msgspec import Meta
from torch import nn

from deeprl.errors import UserError
from deeprl.learners.addons import Addon, Addons
from deeprl.learners.average import WeightAverage
from deeprl.learners.descent import Descent
from deeprl.learners.monitor import Monitor
from deeprl.learners.optimizers import Adam
from deeprl.learners.value_scale import ValueScale
from deeprl.losses import Loss, LossTerms
from deeprl.losses.base import checked_terms
from deeprl.networks.q_network import set_training
from deeprl.networks.stretching import STRAIGHT
from deeprl.parts import Part, Schedule, ticks
from deeprl.trees import Tree
from deeprl.types import Batch, Count, NonNegative, Positive, Share, Step, Steps


class Learner(Part):
    """Minimises `loss`, and the losses of any `addons`, over all their weights and the network's.

    Every `target_period` environment steps the target network moves `target_mix` of the way to the
    network: 1 is a copy, and less is a soft update. With no period it is the network itself.
    Over `steps`, the learning rate falls in a straight line to `lr * final_lr_share`.
    Where rewards are scaled, outputs larger than `stretch_beyond` stand for far larger values.
    The agent that is evaluated and stored has the weights averaged over about the last
    `averaged_share` of the steps so far.
    """

    checkpointed = (
        *("step", "network", "target", "average"),
        *("loss", "addons", "scale", "descent", "monitor"),
    )

    def __init__(
        self,
        network: nn.Module,
        loss: Loss,
        optimizer: Callable[..., Any] = Adam,
        lr: Positive = 1e-3,
        target_period: Count | None = None,
        target_mix: Annotated[float, Meta(gt=0, le=1)] = 1.0,
        max_grad_norm: Positive | None = None,
        final_lr_share: Share = 1.0,
        steps: Steps = 0,
        addons: Mapping[str, Addon] | None = None,
        stretch_beyond: NonNegative = STRAIGHT,
        averaged_share: Share = 0.0,
    ) -> None:
        if target_period is None and target_mix != 1:
            raise UserError("a soft update needs a target network. Set algo.learner.target_period.")
        self.network: Any = network
        self.target = network if target_period is None else deepcopy(network).requires_grad_(False)
        self._target_period, self._target_mix = target_period, target_mix
        self.average = WeightAverage(network, averaged_share)
        self.loss, self.addons = loss, Addons(addons)
        if hasattr(loss, "check"):
            loss.check(network, self.target)
        self.device = next(network.parameters()).device
        self.scale = ValueScale(self.device, stretch_beyond)
        trained, lr_schedule = (network, loss, self.addons), (lr, lr * final_lr_share, steps)
        self.descent = Descent(trained, optimizer, lr_schedule, max_grad_norm)
        self.monitor = Monitor(network, loss, self.descent, self.scale)
        self.step: int | None = None
        self._advance_parts = Schedule(self)

    def observe_inputs(self, observation: Tree, step: int) -> None:
        """Let the encoder fit its scale to new observations, while the weights can still follow."""
        if self.descent.can_adapt(step):
            self.network.encoder.observe(observation)

    def observe(self, step: Step) -> Step:
        """Pass a step through the add-ons, fit the value scale to its rewards, and return it."""
        step = self.addons.on_step(step)
        self.scale.observe(step)
        return step

    def advance(self, step: int) -> None:
        """Bring the target network and every schedule up to environment step `step`."""
        set_training(self.network, True)
        self._advance_parts(step)
        if self._target_period and self.step is None:
            self._move_target(1.0)  # for the input statistics gathered during warm-up
        elif self._target_period and (due := ticks(self._target_period, self.step or 0, step)):
            self._move_target(1 - (1 - self._target_mix) ** due)
        self.step = step

    @torch.enable_grad()
    def update(self, batch: Batch) -> LossTerms:
        """One gradient step. Gives the loss's terms for each sample."""
        batch = self.addons.on_batch(batch)
        batch = batch._replace(reward=self.scale.in_units(batch.reward))
        terms = checked_terms(self.loss, self.network, self.target, batch)
        loss = sum(self.addons.losses(self.network, batch), terms.loss)
        self.descent.zero_grad()
        (loss if batch.weight is None else loss * batch.weight).mean().backward()
        self.descent.step()  # clips the gradient, and lets the optimiser move the weights
        return self.monitor.keep(terms)

    @torch.no_grad()
    def _move_target(self, share: float) -> None:
        for old, new in zip(self.target.parameters(), self.network.parameters(), strict=True):
            old.copy_(new if share == 1 else old.lerp(new, share))
        for statistic, latest in zip(self.target.buffers(), self.network.buffers(), strict=True):
            statistic.copy_(latest)
