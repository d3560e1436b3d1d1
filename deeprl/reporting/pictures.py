"""Pictures of what an agent has learnt, for the environments that have a customary one."""

from io import BytesIO
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from deeprl.agents import Agent
from deeprl.reporting.regret import Regret
from deeprl.reporting.tables import small_mdp, values_and_policy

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
        figures["values"] = _grid(agent, env.unwrapped, mdp)
    elif kind == "BlackjackEnv":
        figures["policy"] = _blackjack(agent)
    elif kind == "MountainCarEnv":
        figures["cost_to_go"] = _cost_to_go(agent, space)
    return {name: _png(figure) for name, figure in figures.items()}


def _grid(agent: Agent, env: Any, mdp: Any) -> "Figure":
    shape = env.desc.shape if hasattr(env, "desc") else env.shape
    values, policy = (array.reshape(shape) for array in values_and_policy(agent, mdp))
    # No episode goes on from an end cell, or from one that it never enters, such as the cliff.
    entered = np.isin(np.arange(values.size), mdp.successor) | (mdp.start > 0)
    blank = (mdp.ends | ~entered).reshape(shape)
    cell = min(0.9, 10 / max(shape))
    figure = _figure(cell * shape[1] + 1.2, cell * shape[0] + 0.5)
    axes = figure.subplots(subplot_kw={"title": "Values and greedy policy", "facecolor": "0.8"})
    image = axes.imshow(np.ma.masked_array(values, blank))
    axes.set(xticks=[], yticks=[])
    figure.colorbar(image)
    for y, x in np.argwhere(~blank) if values.size <= _MOST_LABELLED_CELLS else ():
        colour = "black" if values[y, x] > np.mean(image.get_clim()) else "white"
        label = f"{_ARROWS[mdp.actions[policy[y, x]]]}\n{values[y, x]:.3g}"
        axes.text(x, y, label, ha="center", va="center", color=colour, size=13 * cell)
    return figure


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
