"""What a target takes from the next state. Any rule here serves any loss that bootstraps."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn

from deeprl.errors import UserError
from deeprl.targets import allowed, expected, greedy, taken
from deeprl.types import Batch, NonNegative, Positive, Share

_HEADS = {
    "mean": "algo/head=dueling or linear",
    "categorical": "algo/head=categorical",
    "quantile": "algo/head=quantile or implicit_quantile",
}
_LOSSES = {"mean": "td", "categorical": "categorical", "quantile": "quantile"}


class Backup(NamedTuple):
    """The target is `reward + discount * follow(what each next action is worth)`."""

    reward: Tensor
    follow: Callable[[Tensor], Tensor]


class Targets(Protocol):
    def __call__(
        self, online: nn.Module, target: nn.Module, batch: Batch, next_q: Tensor
    ) -> Backup: ...


def greedy_targets(online: nn.Module, target: nn.Module, batch: Batch, next_q: Tensor) -> Backup:
    """Follow argmax Q⁻(s', ·)."""
    return Backup(batch.reward, partial(taken, action=greedy(next_q, batch.next_mask)))


def double_targets(online: nn.Module, target: nn.Module, batch: Batch, next_q: Tensor) -> Backup:
    """Follow argmax Q(s', ·), which curbs the maximum's upward bias (van Hasselt et al. 2016)."""
    return greedy_targets(online, target, batch, online(batch.next_observation))


class Munchausen:
    """r + α [τ ln π(a | s)] + γ Σ π(a' | s') (Q⁻(s', a') − τ ln π(a' | s')).

    π = softmax(Q⁻ / τ), and the term in brackets is clipped at −`clip` (Vieillard et al. 2020).
    """

    def __init__(
        self, alpha: Share = 0.9, temperature: Positive = 0.03, clip: NonNegative = 1.0
    ) -> None:
        self.alpha, self.tau, self.clip = alpha, temperature, clip

    def __call__(
        self, online: nn.Module, target: nn.Module, batch: Batch, next_q: Tensor
    ) -> Backup:
        log_policy = (allowed(target(batch.observation), batch.mask) / self.tau).log_softmax(-1)
        bonus = self.alpha * taken((self.tau * log_policy).clamp(min=-self.clip), batch.action)

        next_policy = (allowed(next_q, batch.next_mask) / self.tau).softmax(-1)
        # The floor keeps 0 · ln 0 at 0.
        entropy = -expected(next_policy.clamp(min=torch.finfo().tiny).log(), next_policy)
        reward = batch.reward + bonus + batch.discount * self.tau * entropy
        return Backup(reward, partial(expected, policy=next_policy))


class BootstrappingLoss:
    """A loss whose target leans on the next state: by `targets`, else greedily or by `double`."""

    trains = "mean"
    """What the network's head must predict."""

    def __init__(self, double: bool = False, targets: Targets | None = None) -> None:
        if double and targets is not None:
            raise UserError(
                "double targets choose one next action, and these targets have a rule of their "
                "own. Use algo.loss.double=false or algo/targets=greedy."
            )
        self.targets: Targets = targets or (double_targets if double else greedy_targets)

    def check(self, online: nn.Module, target: nn.Module) -> None:
        check_head(self, self.trains, online)
        if self.targets is double_targets and target is online:
            raise UserError(
                "double targets need two networks, and there is no target network. "
                "Set algo.learner.target_period, or algo.loss.double=false."
            )


def check_head(loss: object, trains: str, network: nn.Module) -> None:
    head = getattr(network, "head", None)
    if (predicts := getattr(head, "predicts", "mean")) != trains:
        other = f", or algo/loss={_LOSSES[predicts]}" if predicts in _LOSSES else ""
        raise UserError(
            f"{type(loss).__name__} trains {trains} values, and {type(head).__name__} predicts "
            f"{predicts} ones. Use {_HEADS.get(trains, 'another head')}{other}."
        )
