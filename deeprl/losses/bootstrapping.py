"""What a target takes from the next state. Any rule here serves any loss that bootstraps."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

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
    """r + b(s, a) + γ Σ π(a' | s') (Q⁻(s', a') − b(s', a')), after Vieillard et al. 2020.

    π = softmax(Q⁻ / τ), and the bonus is b = α max(τ ln π, −clip). The next state gives back
    just the bonus that it holds, so Q − b is the plain return. That is what an agent's `q_values`
    gives, unless `keep_bonus`.
    """

    def __init__(
        self,
        alpha: Share = 0.9,
        temperature: Positive = 0.03,
        clip: NonNegative = 1.0,
        keep_bonus: bool = False,
    ) -> None:
        self.alpha, self.tau, self.clip = alpha, temperature, clip
        self.keep_bonus = keep_bonus

    def __call__(
        self, online: nn.Module, target: nn.Module, batch: Batch, next_q: Tensor
    ) -> Backup:
        bonus = taken(self.bonus(target(batch.observation)), batch.action)
        next_policy = (allowed(next_q, batch.next_mask) / self.tau).softmax(-1)
        next_bonus = expected(self.bonus(next_q), next_policy)
        reward = batch.reward + bonus - batch.discount * next_bonus
        return Backup(reward, partial(expected, policy=next_policy))

    def bonus(self, q: Tensor) -> Tensor:
        """What `q` holds beyond the return. It knows no mask, since `q_values` is given none."""
        return self.alpha * (self.tau * (q / self.tau).log_softmax(-1)).clamp(min=-self.clip)


class BootstrappingLoss:
    """A loss whose target leans on the next state: by `targets`, else greedily or by `double`.

    If `cautious`, the next state is worth the lower of the two networks' values for it, as in
    clipped double Q-learning (Fujimoto et al. 2018). Then a value that one network overrates by
    chance is not passed on.
    """

    trains = "mean"
    """What the network's head must predict."""
    checkpointed = ("targets",)

    def __init__(
        self, double: bool = False, targets: Targets | None = None, cautious: bool = False
    ) -> None:
        if double and targets is not None:
            raise UserError(
                "double targets choose one next action, and these targets have a rule of their "
                "own. Use algo.loss.double=false or algo/targets=greedy."
            )
        self.targets: Targets = targets or (double_targets if double else greedy_targets)
        self.cautious = cautious

    def backup(self, online: nn.Module, target: nn.Module, batch: Batch, next_q: Tensor) -> Backup:
        if not self.cautious or online is target:
            return self.targets(online, target, batch, next_q)
        own_q = online(batch.next_observation)
        if self.targets is double_targets:  # which would work out `own_q` again
            reward, follow = greedy_targets(online, target, batch, own_q)
        else:
            reward, follow = self.targets(online, target, batch, next_q)
        # Taken off the reward, so that a whole distribution moves by it.
        return Backup(reward - batch.discount * follow(next_q - own_q).relu(), follow)

    def check(self, online: nn.Module, target: nn.Module) -> None:
        check_head(self, self.trains, online)
        if self.targets is double_targets and target is online:
            raise UserError(
                "double targets need two networks, and there is no target network. "
                "Set algo.learner.target_period, or algo.loss.double=false."
            )


def mean_error(network: nn.Module, q: Tensor, y: Tensor, weight: float = 1.0) -> Tensor | float:
    """½ (Q − y)² for the mean of a distribution, where rewards may have any size.

    A distributional loss alone hardly minds a rare outcome, however much is at stake.
    """
    if (stretch := getattr(network, "stretch", None)) is None:
        return 0.0
    output = stretch.inverse(q)
    # This weights the gradient after the stretch has limited it, and leaves the value as it is.
    output = output.detach().lerp(output, weight)
    return 0.5 * (stretch.with_relative_gradient(output) - y) ** 2


def check_head(loss: object, trains: str, network: nn.Module) -> None:
    head = getattr(network, "head", None)
    if (predicts := getattr(head, "predicts", "mean")) != trains:
        other = f", or algo/loss={_LOSSES[predicts]}" if predicts in _LOSSES else ""
        raise UserError(
            f"{type(loss).__name__} trains {trains} values, and {type(head).__name__} predicts "
            f"{predicts} ones. Use {_HEADS.get(trains, 'another head')}{other}."
        )
