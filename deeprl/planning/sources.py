"""MDPs from a table, from functions, or from a Gymnasium environment."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from struct import Struct
from typing import Any

import gymnasium as gym
import numpy as np

from deeprl.errors import UnsupportedError, UserError, suggest
from deeprl.planning.mdp import MDP, pair_name

MAX_STATES = 5_000_000
_ACTION_NAMES: dict[str, Sequence[Hashable]] = {
    "CliffWalkingEnv": ("up", "right", "down", "left"),
    "FrozenLakeEnv": ("left", "down", "right", "up"),
    "TaxiEnv": ("south", "north", "east", "west", "pickup", "dropoff"),
}
# Outcomes are kept packed, since a Python object for each would take ten times the memory.
_FIELDS = "state", "action", "successor", "probability", "reward", "terminal"
_RECORD, _RECORD_DTYPE = Struct("=iiidd?"), np.dtype(list(zip(_FIELDS, "iiidd?", strict=True)))
Outcome = tuple[float, Any, float]
"""Probability, next state, reward."""
Start = Hashable | Mapping[Any, float]


def mdp_from_table(
    table: Mapping[Any, Mapping[Any, Iterable[Outcome]]],
    start: Start,
    ends: Collection[Hashable] = (),
    gamma: float = 1.0,
) -> MDP:
    """An MDP from a table: `table[state][action]` lists (probability, next state, reward).

    `start` is a state, or a dict of states and their probabilities. Episodes end in `ends`.
    """
    builder = _Builder([*table, *(end for end in ends if end not in table)])
    end_states = set(ends)
    for state, actions in table.items():
        if bool(actions) == (state in end_states):
            problem = "is an end state but has" if actions else "is not an end state but has no"
            raise UserError(f"State {state!r} {problem} actions.")
        for action, outcomes in actions.items():
            listed = _unpacked(state, action, outcomes)
            for _, successor, _ in listed:
                builder.check_known(successor, f"{pair_name(state, action)} leads to")
            builder.add(state, action, [(p, to, r, to in end_states) for p, to, r in listed])
    return builder.build(start, gamma)


def mdp_from_functions(
    start: Start,
    actions: Callable[[Any], Iterable[Hashable]],
    outcomes: Callable[[Any, Any], Iterable[Outcome]],
    is_end: Callable[[Any], bool] = lambda state: False,
    gamma: float = 1.0,
) -> MDP:
    """The MDP over all states that can be reached from `start`.

    `actions(state)` lists a state's actions, `outcomes(state, action)` lists (probability, next
    state, reward), and `is_end(state)` says whether episodes end there.
    """
    builder = _Builder(list(start) if isinstance(start, Mapping) else [start])
    for state in builder.states:  # which grows as states are found
        if is_end(state):
            continue
        if not (choices := list(actions(state))):
            raise UserError(f"State {state!r} is not an end state but has no actions.")
        for action in choices:
            listed = _unpacked(state, action, outcomes(state, action))
            builder.add(state, action, [(p, to, r, bool(is_end(to))) for p, to, r in listed])
    return builder.build(start, gamma)


def mdp_from_env(env: gym.Env | None, gamma: float | None = None) -> MDP:
    """The MDP of an `MDPEnv` or of a toy-text environment such as Taxi, with no time limit."""
    inner: Any = env and env.unwrapped
    if isinstance(mdp := getattr(inner, "mdp", None), MDP):
        return mdp if gamma is None else mdp.with_gamma(gamma)
    table = getattr(inner, "P", None)
    if not isinstance(table, Mapping) or not hasattr(inner, "initial_state_distrib"):
        raise UnsupportedError(
            "planning needs the transition table, and this environment has none."
        )

    start = dict(enumerate(inner.initial_state_distrib))
    # The tables give actions even to states in which episodes always end.
    moves = [(s, to, done) for s in table for a in table[s] for _, to, _, done in table[s][a]]
    ends = {to for _, to, done in moves if done and not start[to]}
    ends -= {to for s, to, done in moves if not done and s not in ends}
    names = _ACTION_NAMES.get(type(inner).__name__, range(inner.action_space.n))
    builder = _Builder(list(range(len(table))), names)
    for state in sorted(table.keys() - ends):
        for action, outcomes in table[state].items():
            builder.add(state, names[action], outcomes)
    return replace(builder.build(start, 1.0 if gamma is None else gamma), numbered_by_name=True)


def _unpacked(state: Hashable, action: Hashable, outcomes: Iterable[Outcome]) -> list[Outcome]:
    listed = list(outcomes)
    try:
        if unpacked := [(float(p), to, float(reward)) for p, to, reward in listed]:
            return unpacked
    except (TypeError, ValueError):
        pass
    raise UserError(
        f"{pair_name(state, action)} needs a list of "
        f"(probability, next state, reward), not {listed!r:.200}."
    )


class _Builder:
    def __init__(self, states: list[Hashable], actions: Sequence[Hashable] = ()) -> None:
        self.states = states
        self._numbers = {state: number for number, state in enumerate(states)}
        self._actions = {action: number for number, action in enumerate(actions)}
        self._records = bytearray()

    def check_known(self, state: Hashable, subject: str) -> None:
        if state not in self._numbers:
            nearest = suggest(str(state), map(str, self.states[:1000]))
            raise UserError(f"{subject} the unknown state {state!r}.{nearest}")

    def add(
        self, state: Hashable, action: Hashable, outcomes: list[tuple[float, Any, float, bool]]
    ) -> None:
        for probability, successor, reward, terminal in outcomes:
            pair = self._numbers[state], self._actions.setdefault(action, len(self._actions))
            to = self._number(successor)
            self._records += _RECORD.pack(*pair, to, probability, reward, terminal)

    def build(self, start: Start, gamma: float) -> MDP:
        distribution = np.zeros(len(self.states))
        for state, probability in (start if isinstance(start, Mapping) else {start: 1}).items():
            self.check_known(state, "The start is")
            distribution[self._numbers[state]] = probability
        records = np.frombuffer(self._records, _RECORD_DTYPE)
        columns = {name: records[name] for name in _FIELDS}
        return MDP.from_outcomes(self.states, list(self._actions), distribution, gamma, **columns)

    def _number(self, state: Hashable) -> int:
        if state not in self._numbers:
            if len(self.states) >= MAX_STATES:
                raise UserError(f"The MDP has over {MAX_STATES:,} states. Is it finite?")
            self._numbers[state] = len(self.states)
            self.states.append(state)
        return self._numbers[state]
