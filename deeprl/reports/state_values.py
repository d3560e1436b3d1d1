"""An agent's value and action in each state of a small MDP."""

from typing import TYPE_CHECKING

import gymnasium as gym
import numpy as np

from deeprl.agents import Agent, RandomAgent
from deeprl.errors import UserError

if TYPE_CHECKING:
    from deeprl.planning import MDP

_MOST_ROWS = 32


def small_mdp(env: gym.Env | None, most_states: int) -> "MDP | None":
    space = env and env.observation_space
    if not isinstance(space, gym.spaces.Discrete) or space.n > most_states or space.start:
        return None
    from deeprl.planning import mdp_from_env  # SciPy is slow to import

    try:
        mdp = mdp_from_env(env)
    except UserError:  # no table, or a faulty one, which a learner never needed
        return None
    return mdp if len(mdp.states) == space.n else None


def values_and_actions(agent: Agent, mdp: "MDP") -> tuple[np.ndarray, list[str]] | None:
    """Each state's value and the name of its action, or None if the values are unbounded."""
    if isinstance(agent, RandomAgent):
        from deeprl.planning import policy_evaluation

        # It estimates nothing, so the model says what its play is worth.
        try:
            return policy_evaluation(mdp), ["(end)" if end else "(random)" for end in mdp.ends]
        except UserError:
            return None
    values, names = np.zeros(len(mdp.states)), ["(end)"] * len(mdp.states)
    # In batches, since a network one-hot encodes each state.
    live = np.flatnonzero(~mdp.ends)
    for states in np.array_split(live, 1 + len(live) // 256):
        choices = agent.best_actions(states, np.array([mdp.mask(s) for s in states], bool))
        values[states] = agent.q_values(states)[np.arange(len(states)), choices]
        for state, choice in zip(states, choices, strict=True):
            names[state] = str(mdp.action_name(state, choice))
    return values, names


def value_table(agent: Agent, env: gym.Env | None) -> list[list[str]]:
    """Rows of text under a header, or none if the environment is no small MDP."""
    if (mdp := small_mdp(env, _MOST_ROWS)) is None or not (found := values_and_actions(agent, mdp)):
        return []
    return [["state", "value", "action"]] + [
        [str(state), f"{value:.6g}", action]
        for state, value, action in zip(mdp.states, *found, strict=True)
    ]
