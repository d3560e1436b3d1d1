"""Pictures and tables of what an agent has learnt, for environments that have a customary one."""

from io import BytesIO
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from deeprl.agents import Agent, RandomAgent
from deeprl.errors import UserError
from deeprl.reports.regret import Regret

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from deeprl.planning import MDP

_ARROWS = {"up": "↑", "right": "→", "down": "↓", "left": "←"}
_GRIDS = {"GridEnv", "CliffWalkingEnv", "FrozenLakeEnv"}
_MOST_CELLS, _MOST_LABELLED_CELLS = 40_000, 256
_MOST_ROWS = 32


def draw_pictures(agent: Agent, env: gym.Env | None, regret: Regret | None) -> dict[str, bytes]:
    """PNG files by name."""
    inner = type(env and env.unwrapped)
    kind = inner.__name__ if inner.__module__.startswith(("gymnasium.envs", "deeprl.")) else None
    space = env and env.observation_space
    figures = {}
    if regret is not None:
        figures["regret"] = _regret(regret)
    elif env is None or space != env.unwrapped.observation_space:
        return {}  # a wrapper has changed what the agent sees
    elif kind in _GRIDS and (mdp := _small_mdp(env, _MOST_CELLS)) is not None:
        if found := _values_and_actions(agent, mdp):
            figures["values"] = _grid(env.unwrapped, mdp, *found)
    elif kind == "BlackjackEnv":
        figures["policy"] = _blackjack(agent)
    elif kind == "MountainCarEnv":
        figures["cost_to_go"] = _cost_to_go(agent, space)
    return {name: _png(figure) for name, figure in figures.items()}


def _grid(env: Any, mdp: Any, values: np.ndarray, actions: list[str]) -> "Figure":
    shape = env.desc.shape if hasattr(env, "desc") else env.shape
    # No episode goes on from an end cell, or from one that it never enters, such as the cliff.
    entries = np.bincount(mdp.successor, minlength=len(values))
    blank = mdp.ends | ((entries == 0) & (mdp.start == 0))
    prizes = np.bincount(mdp.successor, mdp.reward, len(values)) / entries.clip(1)
    cell = min(0.9, 10 / max(shape))
    figure = _figure(cell * shape[1] + 1.2, cell * shape[0] + 0.5)
    title = "Values of random play" if "(random)" in actions else "Values and greedy policy"
    axes = figure.subplots(subplot_kw={"title": title, "facecolor": "0.8"})
    # An end that pays is blue and one that costs is red, against what an ordinary move pays.
    extra = prizes - np.median(mdp.reward[~mdp.terminal] if not mdp.terminal.all() else 0)
    tint = np.sign(extra) * np.sqrt(abs(extra) / (abs(extra[mdp.ends]).max(initial=0) or 1))
    ends = np.ma.masked_array(tint, ~mdp.ends).reshape(shape)
    axes.imshow(ends, cmap="RdBu", vmin=-1.8, vmax=1.8)
    image = axes.imshow(np.ma.masked_array(values, blank).reshape(shape))
    axes.set(xticks=[], yticks=[])
    figure.colorbar(image)
    labelled = np.ndindex(shape) if len(values) <= _MOST_LABELLED_CELLS else ()
    for state, (y, x) in enumerate(labelled):
        if mdp.ends[state]:
            label = f"{_landmark(env, y, x) or 'end'}\npays {prizes[state]:.3g}"
        elif blank[state]:
            label = _landmark(env, y, x)
        else:
            label = f"{_ARROWS.get(actions[state], '')}\n{values[state]:.3g}".strip()
        colour = "black" if blank[state] or values[state] > np.mean(image.get_clim()) else "white"
        axes.text(x, y, label, ha="center", va="center", color=colour, size=13 * cell)
    return figure


def _landmark(env: Any, y: int, x: int) -> str:
    if hasattr(env, "desc"):
        return {b"H": "hole", b"G": "goal"}.get(env.desc[y, x], "")
    if hasattr(env, "landmarks"):
        return env.landmarks.get((y, x), "")
    return "goal" if x == env.shape[1] - 1 else "cliff"


def _blackjack(agent: Agent) -> "Figure":
    player, dealer = np.mgrid[12:22, 1:11]
    figure = _figure(8, 4.2)
    for ace, axes in enumerate(figure.subplots(1, 2)):
        hands = player.ravel(), dealer.ravel(), np.full(player.size, ace)
        hits = agent.best_actions(hands, None).reshape(player.shape)
        axes.pcolormesh(dealer, player, hits, cmap="coolwarm", vmin=-0.6, vmax=1.6)
        for x, y, hit in zip(dealer.flat, player.flat, hits.flat, strict=True):
            axes.text(x, y, "SH"[hit], ha="center", va="center")
        axes.set(title=["No usable ace", "Usable ace"][ace], yticks=player[:, 0])
        axes.set(xlabel="Dealer shows", ylabel="Player's sum")
        axes.set_xticks(dealer[0], ["A", *map(str, dealer[0, 1:])])
    figure.suptitle("Stick (S) or hit (H)")
    return figure


def _cost_to_go(agent: Agent, space: Any) -> "Figure":
    position, velocity = np.meshgrid(*np.linspace(space.low, space.high, 80).T)
    states = np.stack([position.ravel(), velocity.ravel()], axis=1).astype(space.dtype)
    cost = -agent.q_values(states).max(1).reshape(position.shape)
    figure = _figure(5.5, 4.2)
    axes = figure.subplots()
    figure.colorbar(axes.pcolormesh(position, velocity, cost))
    axes.set(title="Cost to go, −max Q", xlabel="Position", ylabel="Velocity")
    return figure


def _regret(regret: Regret) -> "Figure":
    figure = _figure(5.5, 3.5)
    axes = figure.subplots()
    axes.plot(*np.array(regret.curve).T)
    axes.set(title="Expected reward lost against the best arm", xlabel="Pulls", ylabel="Regret")
    return figure


def _figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure  # slow to import, and most runs draw nothing

    return Figure((width, height), layout="constrained")


def _png(figure: "Figure") -> bytes:
    file = BytesIO()
    figure.savefig(file, format="png")
    return file.getvalue()


def _small_mdp(env: gym.Env | None, most_states: int) -> "MDP | None":
    space = env and env.observation_space
    if not isinstance(space, gym.spaces.Discrete) or space.n > most_states or space.start:
        return None
    from deeprl.planning import mdp_from_env  # SciPy is slow to import

    try:
        mdp = mdp_from_env(env)
    except UserError:  # no table, or a faulty one, which a learner never needed
        return None
    return mdp if len(mdp.states) == space.n else None


def _values_and_actions(agent: Agent, mdp: "MDP") -> tuple[np.ndarray, list[str]] | None:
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
        choices = agent.best_actions(states, np.array([mdp.mask(int(s)) for s in states], bool))
        values[states] = agent.q_values(states)[np.arange(len(states)), choices]
        for state, choice in zip(states.tolist(), choices, strict=True):
            names[state] = str(mdp.action_name(state, choice))
    return values, names


def value_table(agent: Agent, env: gym.Env | None) -> list[list[str]]:
    """Rows of text under a header, or none if the environment is no small MDP."""
    if (mdp := _small_mdp(env, _MOST_ROWS)) is None or not (
        found := _values_and_actions(agent, mdp)
    ):
        return []
    return [["state", "value", "action"]] + [
        [str(state), f"{value:.6g}", action]
        for state, value, action in zip(mdp.states, *found, strict=True)
    ]
