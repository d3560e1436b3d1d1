"""Redraws the docs' pictures from real runs: python docs/draw_pictures.py [NAME...]

Those of Pong come from the commands in benchmarks.md.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import deeprl
from deeprl.envs.textbook import gridworld
from deeprl.planning import policy_evaluation
from deeprl.reports.comparison.curves import draw
from deeprl.runs.results import find_groups

PICTURES = Path(__file__).parent / "pictures"
# Each run's overrides, and the picture that it draws itself, if any.
RUNS = {
    "random": ("algo=random env=cartpole", None),
    "value_iteration": ("algo=value_iteration env=volcano", "values"),
    "model_based_mc": ("algo=model_based_mc env=frozenlake", "values"),
    "sarsa": ("algo=sarsa env=cliffwalking", "values"),
    "q_learning": ("algo=q_learning env=cliffwalking", "values"),
    "linear_q": ("algo=linear_q env=cartpole", None),
    "linear_sarsa": ("algo=linear_sarsa env=mountaincar", "cost_to_go"),
    "dqn": ("algo=dqn env=cartpole", None),
}


def returns(episodes: dict[str, np.ndarray], title: str) -> Figure:
    figure = Figure((6, 3), layout="constrained")
    axes = figure.subplots()
    axes.plot(episodes["step"], episodes["return"], ".", markersize=4, alpha=0.6)
    axes.set(title=title, xlabel="Step", ylabel="Return of a training episode")
    return figure


def dice_graph() -> Figure:
    figure = Figure((6, 2.4), layout="constrained")
    axes = figure.subplots()
    axes.set(xlim=(-0.5, 4.5), ylim=(-1.3, 1.6))
    axes.axis("off")
    places = {"in": (0, 0), "stay": (2, 0.9), "quit": (2, -0.9), "end": (4, 0)}
    for name, place in places.items():
        shape = "circle" if name in ("in", "end") else "round"
        axes.text(*place, name, ha="center", va="center", bbox={"boxstyle": shape, "fc": "0.9"})
    for source, target, bend, label, label_place in (
        ("in", "stay", 0, "", (0, 0)),
        ("in", "quit", 0, "", (0, 0)),
        ("stay", "in", 0.4, "2/3, pays 4", (0.5, 1.15)),
        ("stay", "end", 0, "1/3, pays 4", (3.3, 0.7)),
        ("quit", "end", 0, "1, pays 10", (3.3, -0.85)),
    ):
        arrow = {"arrowstyle": "->", "shrinkA": 18, "shrinkB": 18}
        arrow["connectionstyle"] = f"arc3,rad={bend}"
        axes.annotate("", places[target], places[source], arrowprops=arrow)
        axes.text(*label_place, label, ha="center")
    return figure


def random_walk_values() -> Figure:
    values = policy_evaluation(gridworld().mdp).reshape(4, 4)
    figure = Figure((3.2, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.imshow(values, cmap="Blues", vmax=15)
    axes.set(title="Values of random play", xticks=[], yticks=[])
    for (y, x), value in np.ndenumerate(values):
        axes.text(x, y, f"{value:.0f}", ha="center", va="center")
    return figure


def cliff_curves() -> Figure:
    with tempfile.TemporaryDirectory() as folder:
        both = "algo=sarsa,q_learning", "env=cliffwalking", "steps=3e4", "seed=range(3)"
        return draw(find_groups([deeprl.sweep(*both, run_dir=folder)]), "steps")


def healthy_curves() -> Figure:
    with tempfile.TemporaryDirectory() as folder:
        history = deeprl.train(env="cartpole", run_dir=folder, log={"quiet": True}).history
    names = "episode/return eval/return train/epsilon train/q train/td_error train/loss"
    figure = Figure((9, 4.4), layout="constrained")
    for name, axes in zip(names.split(), figure.subplots(2, 3, sharex=True).flat, strict=True):
        axes.plot(history[name].step / 1000, history[name].value, ".-")
        axes.set(title=name, ylim=(0, 1.08 * history[name].value.max()))
    figure.supxlabel("Thousands of steps", fontsize="medium")
    return figure


DRAWINGS = {
    "mdp": dice_graph,
    "policy_evaluation": random_walk_values,
    "cliff": cliff_curves,
    "curves": healthy_curves,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or [*DRAWINGS, *RUNS]:
        path = PICTURES / f"{name}.png"
        if name in DRAWINGS:
            DRAWINGS[name]().savefig(path)
            continue
        overrides, own = RUNS[name]
        with tempfile.TemporaryDirectory() as folder:
            run = deeprl.train(*overrides.split(), run_dir=folder, log={"quiet": True})
            if own:
                shutil.copy(run.path / f"{own}.png", path)
            else:
                returns(run.episodes, overrides).savefig(path)
