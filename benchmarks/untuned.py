"""Our defaults against those of Stable-Baselines3's DQN and PPO, at equal steps.

    python -m benchmarks.untuned [--tasks TEXT] [--agents NAME,...] [--seeds N]

No time is compared, so the runs share all cores.
"""

import argparse
import pkgutil
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import gymnasium as gym
import torch

import deeprl
from benchmarks.common import FRESH_SEED, seeds
from benchmarks.suite import CONTINUOUS, INVENTORY, MINATAR, SMALL, Task
from deeprl.envs.specs import find_spec
from deeprl.processes.cores import cores
from examples import inventory

PEERS = "sb3-dqn", "sb3-ppo"
_EPISODES = 20
# A refinement switched off, the task on which it should matter, and the number of seeds.
_ABLATIONS = [
    ("algo.learner.averaged_share=0", "CartPole", 10),
    ("algo.loss.cautious=false", "CartPole", 10),
    ("algo.mistake_gap=null", "Acrobot", 10),
    ("algo.policy.longest=1", "MountainCar", 3),
    ("algo.policy.clues=0", "DoorKey", 4),
]


def small() -> None:
    compare(SMALL)


def large() -> None:
    compare(CONTINUOUS + MINATAR)


def ablation() -> None:
    for change, name, count in _ABLATIONS:
        compare([task for task in SMALL if name in task.id], [f"dqn {change}"], count)


def compare(tasks: Iterable[Task], agents: Iterable[str] = (), count: int | None = None) -> None:
    with ProcessPoolExecutor(cores(), get_context("spawn")) as pool:
        runs = [
            (task, agent, [pool.submit(_score, task, agent, x) for x in _seeds(task, count)])
            for task in tasks
            for agent in agents or (*task.algorithms, *PEERS)
            if not (agent == "sb3-dqn" and task in CONTINUOUS)  # it takes only discrete actions
        ]
        for task, agent, futures in runs:
            scores = [future.result() for future in futures]
            print(
                f"{task.id}{'' if task.for_tuning else ' (held out)'}, {agent}: "
                f"{sum(x >= task.target for x in scores)} of {len(scores)} reach {task.target:g}: "
                f"{', '.join(f'{x:.4g}' for x in scores)}",
                flush=True,
            )


def _seeds(task: Task, count: int | None) -> range:
    return seeds(count or task.seeds, FRESH_SEED)


def _score(task: Task, agent: str, seed: int) -> float:
    act, mean_return = (_theirs if agent in PEERS else _ours)(task, agent, seed)
    if task.id == INVENTORY:  # exactly, since sampled episodes are too noisy for this target
        return 100 * (1 - inventory.cost_of(act) / inventory.least_cost())
    return mean_return


def _ours(task: Task, agent: str, seed: int) -> tuple[Callable, float]:
    env = {"env.id": task.id, "env.kwargs": task.kwargs, "env.wrappers": list(task.wrappers)}
    quick = "device=cpu", "threads=1", "eval.every=null", "log.quiet=true", "log.clip=false"
    with tempfile.TemporaryDirectory() as folder:
        overrides = "env=gym", *f"algo={agent}".split(), *quick
        run = deeprl.train(*overrides, steps=task.steps, seed=seed, run_dir=folder, **env)
        return run.agent.act, run.summary["eval_return_mean"]


def _theirs(task: Task, agent: str, seed: int) -> tuple[Callable, float]:
    from stable_baselines3 import DQN, PPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy

    def make() -> gym.Env:
        env = gym.make(find_spec(task.id), **task.kwargs)
        for name in task.wrappers:
            env = pkgutil.resolve_name(name)(env)
        return env

    torch.set_num_threads(1)
    kind = DQN if agent == "sb3-dqn" else PPO
    model = kind("MlpPolicy", make(), seed=seed, device="cpu").learn(task.steps)
    mean_return, _ = evaluate_policy(model, make_vec_env(make, seed=seed + 10**6), _EPISODES)
    return lambda observations: model.predict(observations, deterministic=True)[0], mean_return


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", default="", help="only the ids that contain this text")
    parser.add_argument("--agents", default="", help=f"algorithms of ours, or {', '.join(PEERS)}")
    parser.add_argument("--seeds", type=int, help="how many, in place of each task's own number")
    options = parser.parse_args()
    chosen = [task for task in SMALL + CONTINUOUS + MINATAR if options.tasks in task.id]
    compare(chosen, options.agents.replace(",", " ").split(), options.seeds)
