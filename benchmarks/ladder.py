"""Planners, tabular and linear agents."""

import tempfile
import time
from statistics import median

import gymnasium as gym
import numpy as np

from benchmarks.common import from_python, python, report, seeds
from deeprl.planning import mdp_from_env, policy_evaluation
from deeprl.runs.run import Run

TABULAR = ["q_learning", "sarsa", "expected_sarsa", "double_q_learning", "monte_carlo"]
MILLION_STATES = """
import resource, sys, time, deeprl
start = time.perf_counter()
deeprl.train(
    "env=gridworld", "env.kwargs.size=1000", "env.kwargs.slip=0.1", "log.quiet=true",
    algo="value_iteration", run_dir=sys.argv[1],
)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
print(f"{time.perf_counter() - start:.0f} s, peak {peak:.2f} GB")
"""


def scores() -> None:
    score("algo=linear_q env=cartpole", 475)
    score("algo=q_learning env=cliffwalking", -13)
    score("algo=sarsa env=cliffwalking", -17)
    score("algo=q_learning env=taxi", 7.93 - 0.3, exact=True)
    score("algo=model_based_mc env=frozenlake", 0.7, exact=True)
    # Seeds 1 to 10 informed these two recipes, so they are no longer fresh.
    score("algo=linear_sarsa env=mountaincar", -110, range(11, 21))
    score("algo=linear_q env=acrobot", -100, range(11, 21))


def score(overrides: str, target: float, chosen: range | None = None, exact: bool = False) -> None:
    results = []
    for seed in chosen or seeds(10):
        with from_python(f"{overrides} eval.every=null", seed) as run:
            results.append(run.summary | ({"eval_return_mean": _exact_score(run)} if exact else {}))
    report(overrides, results, target)


def tabular_speed() -> None:
    for env in "frozenlake", "cliffwalking", "taxi", "blackjack":
        speeds = {}
        for algo in *TABULAR, "model_based_mc":
            with from_python(f"algo={algo} env={env} steps=1e5 eval.every=null") as run:
                speeds[algo] = run.summary["steps"] / run.summary["train_seconds"]
        bare = median(_bare_speed(run.settings.env.id) for _ in range(3))
        listed = ", ".join(f"{algo} {speed / bare:.2f}" for algo, speed in speeds.items())
        print(f"{env}: bare {bare:,.0f} steps/s; {listed}", flush=True)


def default_times() -> None:
    """The slowest kinds of agent on each environment, evaluation and pictures included."""
    finite = ["dice", "volcano", "gridworld", "frozenlake", "cliffwalking", "taxi", "blackjack"]
    algorithms = ["model_based_mc", "expected_sarsa", "linear_sarsa", "linear_q"]
    for env in *finite, "bandit", "cartpole", "mountaincar", "acrobot":
        times = []
        for algo in algorithms:
            start = time.perf_counter()
            with from_python(f"algo={algo} env={env}"):
                times.append(f"{algo} {time.perf_counter() - start:.0f} s")
        print(f"{env}: {', '.join(times)}", flush=True)


def million_states() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print(python("-c", MILLION_STATES, folder)[0], end="")


def _exact_score(run: Run) -> float:
    """The greedy policy's expected return within the time limit."""
    env = gym.make(run.settings.env.id)
    mdp, states = mdp_from_env(env), np.arange(env.observation_space.n)
    mask = [env.unwrapped.action_mask(s) for s in states] if run.agent.task.masked else None
    policy = run.agent.act(states, mask)
    return mdp.start @ policy_evaluation(mdp, policy, horizon=env.spec.max_episode_steps)


def _bare_speed(id: str, steps: int = 50_000) -> float:
    """Steps per second of `gym.make(id)` under actions that were drawn beforehand."""
    env = gym.make(id)
    env.reset(seed=0)
    actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()
    start = time.perf_counter()
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return steps / (time.perf_counter() - start)
