"""The small worlds of Sutton & Barto's book and of Stanford's CS221."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import gymnasium as gym
import numpy as np

from deeprl.envs.finite import MDPEnv
from deeprl.errors import UserError
from deeprl.planning import MDP, mdp_from_table

Cell = tuple[int, int]
MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
_LARGEST_SIDE = 2_000


class GridEnv(MDPEnv):
    """An MDP from `grid_mdp`, with the shape to draw it in and the names of any end cells."""

    def __init__(self, mdp: MDP, shape: Cell, landmarks: Mapping[Cell, str] = {}) -> None:
        super().__init__(mdp)
        self.shape, self.landmarks = shape, landmarks
        # A picture costs nothing until it is asked for, so there is just the one mode.
        self.render_mode = "rgb_array"
        self.metadata = {"render_modes": ["rgb_array"], "render_fps": 4}

    def render(self) -> Any:
        """Ends are green, or red where entering them costs more than a move. The agent is blue."""
        mdp, cells = self.mdp, np.full((len(self.mdp.states), 3), 235, np.uint8)
        cells[np.indices(self.shape).sum(0).ravel() % 2 == 1] = 215
        cells[mdp.ends] = 90, 180, 100
        usual = mdp.reward[~mdp.terminal].min(initial=0)
        cells[mdp.successor[mdp.terminal & (mdp.reward < usual)]] = 215, 80, 60
        cells[self.state] = 50, 100, 200
        return cells.reshape(*self.shape, 3)


def grid_mdp(
    shape: Cell,
    ends: Mapping[Cell, float] = {},
    jumps: Mapping[Cell, tuple[Cell, float]] = {},
    start: Cell | None = None,
    move_reward: float = 0.0,
    wall_reward: float = 0.0,
    slip: float = 0.0,
    gamma: float = 1.0,
) -> MDP:
    """States count along the rows. A slip moves in one of the four directions at random.

    Entering a cell of `ends` pays its reward and ends the episode. Any action in a cell of `jumps`
    goes to its (cell, reward). With no `start`, every other cell is equally likely.
    """
    if not 0 <= slip <= 1:
        raise UserError(f"slip must lie between 0 and 1, not {slip}.")
    cells = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape)
    is_end, prize = np.zeros(cells.size, bool), np.zeros(cells.size)
    for cell, reward in ends.items():
        is_end[cells[cell]], prize[cells[cell]] = True, reward

    # By (cell, direction of travel).
    padded = np.pad(cells, 1, mode="edge")
    views = [padded[1 + y :, 1 + x :][: shape[0], : shape[1]] for y, x in MOVES.values()]
    successor = np.stack(views, axis=-1).reshape(-1, 4)
    rewards = move_reward + prize[successor] + wall_reward * (successor == cells.reshape(-1, 1))
    for cell, (destination, reward) in jumps.items():
        successor[cells[cell]], rewards[cells[cell]] = cells[destination], reward

    chances = (1 - slip) * np.eye(4) + slip / 4
    possible = (chances > 0) & ~is_end[:, None, None]  # by (cell, action, direction)
    live = cells.ravel()[~is_end]
    starts = ~is_end if start is None else cells.ravel() == cells[start]

    def outcomes(table: np.ndarray) -> np.ndarray:
        return np.broadcast_to(table, possible.shape)[possible]

    return MDP(
        range(cells.size),
        list(MOVES),
        starts / starts.sum(),
        gamma,
        pair_state=live.repeat(len(MOVES)),
        pair_action=np.tile(np.arange(len(MOVES), dtype=np.int32), len(live)),
        first=np.append(0, possible.sum(2)[live].cumsum()).astype(np.int32),
        probability=outcomes(chances),
        successor=outcomes(successor[:, None]),
        reward=outcomes(rewards[:, None]),
        terminal=outcomes(is_end[successor][:, None]),
    )


def dice() -> MDPEnv:
    """Quit for 10, or stay for 4 and go on with probability 2/3."""
    choices: Any = {"stay": [(2 / 3, "in", 4), (1 / 3, "end", 4)], "quit": [(1, "end", 10)]}
    return MDPEnv(mdp_from_table({"in": choices}, start="in", ends=["end"]))


def volcano(slip: float = 0.1, move_reward: float = 0.0) -> GridEnv:
    """A view worth 20 lies beyond the lava, and a dull village worth 2 is near."""
    ends = {(0, 2): -50, (1, 2): -50, (0, 3): 20, (2, 0): 2}
    mdp = grid_mdp((3, 4), ends, start=(1, 0), move_reward=move_reward, slip=slip)
    return GridEnv(mdp, (3, 4), dict(zip(ends, ["lava", "lava", "view", "village"], strict=True)))


def gridworld(layout: str = "corners", size: int = 4, slip: float = 0.0) -> GridEnv:
    """Sutton & Barto's grids: "corners" is Example 4.1 at any size, and "jumps" Example 3.5."""
    if layout == "jumps":
        jumps = {(0, 1): ((4, 1), 10.0), (0, 3): ((2, 3), 5.0)}
        return GridEnv(grid_mdp((5, 5), jumps=jumps, wall_reward=-1, slip=slip, gamma=0.9), (5, 5))
    if layout != "corners" or not 2 <= size <= _LARGEST_SIDE:
        raise UserError(f"layout must be corners or jumps, and size from 2 to {_LARGEST_SIDE}.")
    return GridEnv(_corners(int(size), slip), (int(size), int(size)))


@lru_cache(maxsize=1)  # parallel environments share one, which may have millions of states
def _corners(size: int, slip: float) -> MDP:
    return grid_mdp((size, size), {(0, 0): 0, (size - 1, size - 1): 0}, move_reward=-1, slip=slip)


class Bandit(gym.Env[int, int]):
    """The book's testbed: arm means and rewards are both normal. One pull is one episode.

    The means follow from `problem`, not from the reset seed, so evaluation faces the same arms.
    """

    def __init__(self, arms: int = 10, problem: int = 0) -> None:
        if not 1 <= arms <= 10**6 or problem < 0:
            raise UserError("arms must be from 1 to a million, and problem at least 0.")
        self.action_means = np.random.default_rng(int(problem)).normal(size=int(arms))
        self.observation_space: Any = gym.spaces.Discrete(1)
        self.action_space: Any = gym.spaces.Discrete(int(arms))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        return 0, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        return 0, self.action_means.item(action) + self.np_random.standard_normal(), True, False, {}
