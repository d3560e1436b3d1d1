"""The data that passes between components."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np
from gymnasium import spaces
from msgspec import Meta

from deeprl.errors import UnsupportedError
from deeprl.spaces.actions import Choices
from deeprl.trees import Tree, tree_map

if TYPE_CHECKING:  # environments use these types too, and their processes do without torch
    from torch import Tensor

# Constructors annotate their arguments with these, and configs are checked against them.
Count = Annotated[int, Meta(ge=1, le=10**15)]
Steps = Annotated[int, Meta(ge=0, le=10**15)]
Positive = Annotated[float, Meta(gt=0, le=1e30)]
NonNegative = Annotated[float, Meta(ge=0, le=1e30)]
Finite = Annotated[float, Meta(ge=-1e30, le=1e30)]
Share = Annotated[float, Meta(ge=0, le=1)]
Limits = Sequence[Finite] | None

State = dict[str, Any]


@dataclass(frozen=True)
class Task:
    """All that an agent may know of an environment before it starts."""

    observation_space: spaces.Space
    action_space: spaces.Space
    num_envs: int = 1
    masked: bool = False
    """Whether the environment says which actions are allowed."""
    frame_stack: int = 1
    """Above 1, an observation's first axis holds that many of the latest frames."""
    action_bins: int | None = None
    """The values on offer in each dimension of a Box action. See `Choices` for the default."""

    @cached_property
    def choices(self) -> Choices:
        return Choices(self.action_space, self.action_bins)

    @property
    def actions(self) -> int:
        """Their number, for agents that take one choice a step."""
        if self.choices.factored:
            raise UnsupportedError(f"it needs Discrete actions, not {self.action_space}.")
        return self.choices.shape[0]

    @property
    def has_masks(self) -> bool:
        """Whether steps carry masks: the environment's, or those that hide padding."""
        return self.masked or self.choices.padded

    @property
    def mask_in_observation(self) -> bool:
        space = self.observation_space
        return isinstance(space, spaces.Dict) and "action_mask" in space.spaces

    def mask_in(self, observation: Tree, axis: int) -> Any:
        """The observation's own mask: the latest, if frames are stacked along `axis`."""
        mask = observation["action_mask"]
        if self.frame_stack == 1:
            return mask
        return tree_map(lambda stack: np.take(stack, -1, axis), mask)


class Episode(NamedTuple):
    """A whole game, scored in the environment's own rewards."""

    slot: int
    score: float
    length: int
    info: Mapping[str, float] = {}
    """The numbers and booleans in the info of its last step."""


@dataclass(slots=True)
class Step:
    """One transition in each parallel environment. Every array's first axis is the slot."""

    observation: Tree
    """What the agent saw."""
    action: np.ndarray
    """Counted from zero. Factored actions have a column for each dimension."""
    reward: np.ndarray
    """The reward to learn from, which is clipped on Atari."""
    next_observation: Tree
    """What the action led to, never the start of the next episode."""
    terminated: np.ndarray
    """Nothing follows: the next state's value is zero."""
    truncated: np.ndarray
    """The episode was cut short: the next state keeps its value."""
    mask: np.ndarray | None = None
    """True for each allowed action, or None if all are allowed."""
    next_mask: np.ndarray | None = None
    """The same for `next_observation`."""
    finished: Sequence[Episode] = ()
    """The episodes that ended with this step."""
    extras: dict[str, np.ndarray] | None = None
    """Fields that parts have added. They are stored with the step, and return in `Batch.extras`."""

    def with_extras(self, **arrays: np.ndarray) -> Step:
        """A copy with more fields, each with a row for every slot. Add them to every step."""
        return replace(self, extras=(self.extras or {}) | arrays)


class Batch(NamedTuple):
    """Transitions to learn from. The target is `reward + discount * value(next_observation)`."""

    observation: Tree
    """What the agent saw, in the environment's own dtype."""
    action: Tensor
    """Counted from zero. Factored actions have a column for each dimension."""
    reward: Tensor
    """The discounted sum over up to n steps."""
    discount: Tensor
    """γ to the power of the number of steps summed, or 0 after a terminal state."""
    next_observation: Tree
    """What it saw after the steps that `reward` sums."""
    mask: Tensor | None = None
    """True for each allowed action, or None if all are allowed."""
    next_mask: Tensor | None = None
    """The same for `next_observation`."""
    weight: Tensor | None = None
    """Importance weights, where sampling was not uniform."""
    number: Tensor | None = None
    """Which transitions of the replay these are."""
    extras: dict[str, Tensor] | None = None
    """The `Step.extras` of each sample's first step, and any fields that parts add later."""
