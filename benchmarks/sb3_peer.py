"""Trains a DQN of the Stable-Baselines3 family with the RL Zoo's settings, and prints JSON."""

import argparse
import json
import time
from pathlib import Path

import ale_py  # noqa: F401  (registers the Atari ids)
import torch
import yaml
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_atari_env, make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecFrameStack

SETTINGS = (
    "learning_rate batch_size buffer_size learning_starts gamma target_update_interval "
    "train_freq gradient_steps exploration_fraction exploration_final_eps"
)
# The id, the steps, then SETTINGS. Pong's warm-up is cut short, so that a short run trains.
ZOO = {
    "cartpole": ("CartPole-v1", 50_000, 2.3e-3, 64, 100_000, 1_000, 0.99, 10, 256, 128, 0.16, 0.04),
    "lunarlander": ("LunarLander-v3", 100_000, 6.3e-4, 128, 50_000, 0, 0.99, 250, 4, 4, 0.12, 0.1),
    "acrobot": ("Acrobot-v1", 100_000, 6.3e-4, 128, 50_000, 0, 0.99, 250, 4, 4, 0.12, 0.1),
    "mountaincar": ("MountainCar-v0", 120000, 4e-3, 128, 10000, 1000, 0.98, 600, 16, 8, 0.2, 0.07),
    "pong": ("PongNoFrameskip-v4", 30_000, 1e-4, 32, 100_000, 500, 0.99, 1_000, 4, 1, 0.1, 0.01),
}  # fmt: skip


class Episodes(BaseCallback):
    """Rows of an episodes.csv."""

    def __init__(self) -> None:
        super().__init__()
        self.start, self.rows = time.perf_counter(), ["step,seconds,return,length"]

    def _on_step(self) -> bool:
        if episode := self.locals["infos"][0].get("episode"):
            seconds = time.perf_counter() - self.start
            self.rows.append(f"{self.num_timesteps},{seconds:.3f},{episode['r']},{episode['l']}")
        return True


def algorithm(library: str, atari: bool) -> tuple[type, dict]:
    network = {} if atari else {"net_arch": [256, 256]}
    if library == "sbx":
        from sbx import DQN

        return DQN, network
    if library == "qrdqn":
        from sb3_contrib import QRDQN

        return QRDQN, network | {"n_quantiles": 200 if atari else 10}
    from stable_baselines3 import DQN

    return DQN, network


def train(arguments: argparse.Namespace) -> dict[str, float]:
    env_id, steps, *values = ZOO[arguments.env]
    settings = dict(zip(SETTINGS.split(), values, strict=True))
    steps, seed, atari = arguments.steps or steps, arguments.seed, arguments.env == "pong"
    kind, network = algorithm(arguments.library, atari)

    def make(seed: int):
        if atari:
            return VecFrameStack(make_atari_env(env_id, seed=seed), 4)
        return make_vec_env(env_id, seed=seed)

    log, policy = Episodes(), "CnnPolicy" if atari else "MlpPolicy"
    options = {"policy_kwargs": network, "seed": seed, "device": arguments.device}
    model = kind(policy, make(seed), **options, **settings)
    if atari:  # only steps that train are timed
        model.learn(settings["learning_starts"])
        log = Episodes()
    model.learn(steps, log, reset_num_timesteps=not atari)
    result = {"train_seconds": time.perf_counter() - log.start, "steps": steps}

    if arguments.episodes:
        score, _ = evaluate_policy(model, make(seed + 10**6), n_eval_episodes=arguments.episodes)
        result["eval_return_mean"] = float(score)
    replay = model.replay_buffer
    stored = sum(getattr(value, "nbytes", 0) for value in vars(replay).values())
    if folder := arguments.out:  # in the form that `deeprl plot` reads
        folder.mkdir(parents=True)
        config = {"format_version": 1, "algo": {"name": "Stable-Baselines3"}, "env": {"id": env_id}}
        (folder / "config.yaml").write_text(yaml.safe_dump(config | {"steps": steps, "seed": seed}))
        (folder / "episodes.csv").write_text("\n".join([*log.rows, ""]))
        if arguments.episodes:
            (folder / "summary.json").write_text(json.dumps(result))
    return result | {"replay_bytes": stored / replay.buffer_size}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("env", choices=ZOO)
    parser.add_argument("--library", choices=["sb3", "qrdqn", "sbx"], default="sb3")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--episodes", type=int, default=0, help="to evaluate on")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--out", type=Path, help="a folder for the training curve")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    print(json.dumps(train(arguments)))
