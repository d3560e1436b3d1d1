"""Pictures of what an agent has learnt, for the environments that have a customary one."""

from io import BytesIO
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from deeprl.agents import Agent
from deeprl.reports.regret import Regret
from deeprl.reports.state_values import small_mdp, values_and_actions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ARROWS = {"up": "↑", "right": "→", "down": "↓", "left": "←"}
_GRIDS = {"GridEnv", "CliffWalkingEnv", "FrozenLakeEnv"}
_MOST_CELLS, _MOST_LABELLED_CELLS = 40_000, 256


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
    elif kind in _GRIDS and (mdp := small_mdp(env, _MOST_CELLS)) is not None:
        if found := values_and_actions(agent, mdp):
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
    for state, (y, x) in enumerate(
        np.ndindex(shape) if len(values) <= _MOST_LABELLED_CELLS else ()
    ):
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
