"""The tasks on which untuned defaults are judged, each with its budget and its target."""

from dataclasses import dataclass, field
from typing import Any

INVENTORY = "examples.inventory:Inventory-v0"


@dataclass(frozen=True)
class Task:
    id: str
    steps: int
    target: float
    for_tuning: bool
    """Recipes may be fitted to these tasks. The others are only reported."""
    seeds: int = 3
    kwargs: dict[str, Any] = field(default_factory=dict)
    wrappers: tuple[str, ...] = ()
    algorithms: tuple[str, ...] = ("dqn",)


def _minatar(game: str, target: float, for_tuning: bool) -> Task:
    return Task(f"MinAtar/{game}-v1", 1_000_000, target, for_tuning, algorithms=("dqn", "pqn"))


SMALL = [
    Task("CartPole-v1", 20_000, 475, True, seeds=10),
    Task("Acrobot-v1", 30_000, -100, True, seeds=10),
    Task("LunarLander-v3", 100_000, 200, True, seeds=10),
    Task("MountainCar-v0", 150_000, -110, True, seeds=10),
    Task(
        "flappy_bird_gymnasium:FlappyBird-v0",
        300_000,
        200,
        True,
        seeds=10,
        kwargs={"use_lidar": False, "max_episode_steps": 5_000},
    ),
    Task(INVENTORY, 300_000, -1.5, False, seeds=10),  # minus the percentage above the least cost
    Task("highway_env:highway-fast-v0", 20_000, 21.7, False),
    Task(
        "minigrid:MiniGrid-DoorKey-5x5-v0",
        50_000,
        0.95,
        True,
        seeds=10,
        wrappers=("minigrid.wrappers.ImgObsWrapper",),
    ),
]
CONTINUOUS = [
    Task("Hopper-v5", 1_000_000, 2_500, True),
    Task("HalfCheetah-v5", 1_000_000, 7_000, False),
    Task("BipedalWalker-v3", 1_000_000, 280, False),
]
# About what DQN scores after five times these steps (Young and Tian 2019).
MINATAR = [
    _minatar("Asterix", 17, False),
    _minatar("Breakout", 10, False),
    _minatar("Freeway", 50, False),
    _minatar("Seaquest", 20, False),
    _minatar("SpaceInvaders", 44, False),
]
