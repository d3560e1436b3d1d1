"""What an agent makes of each state of a small MDP."""

from typing import TYPE_CHECKING

import gymnasium as gym
import numpy as np

from deeprl.agents import Agent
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


def values_and_policy(agent: Agent, mdp: "MDP") -> tuple[np.ndarray, np.ndarray]:
    values, policy = [], []
    # In batches, since a network one-hot encodes each state.
    for states in np.array_split(np.arange(len(mdp.states)), 1 + len(mdp.states) // 256):
        policy.append(agent.best_actions(states, (mdp.allowed[:, states] | mdp.ends[states]).T))
        values.append(agent.q_values(states)[np.arange(len(states)), policy[-1]])
    return np.where(mdp.ends, 0, np.concatenate(values)), np.concatenate(policy)


def value_table(agent: Agent, env: gym.Env | None) -> list[list[str]]:
    """Rows of text under a header, or none if the environment is no small MDP."""
    if (mdp := small_mdp(env, _MOST_ROWS)) is None:
        return []
    rows = zip(mdp.states, mdp.ends, *values_and_policy(agent, mdp), strict=True)
    return [["state", "value", "action"]] + [
        [str(state), f"{value:.6g}", "(end)" if end else str(mdp.actions[action])]
        for state, end, value, action in rows
    ]
