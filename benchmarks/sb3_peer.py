"""Trains Stable-Baselines3's DQN with the RL Zoo's settings, and prints the result as JSON."""

import argparse
import json
import time

import ale_py  # noqa: F401  (registers the Atari ids)
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_atari_env, make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecFrameStack

CONTROL = {
    "cartpole": (
        "CartPole-v1",
        50_000,
        {
            "learning_rate": 2.3e-3,
            "batch_size": 64,
            "buffer_size": 100_000,
            "learning_starts": 1_000,
            "target_update_interval": 10,
            "train_freq": 256,
            "gradient_steps": 128,
            "exploration_fraction": 0.16,
            "exploration_final_eps": 0.04,
        },
    ),
    "lunarlander": (
        "LunarLander-v3",
        100_000,
        {
            "learning_rate": 6.3e-4,
            "batch_size": 128,
            "buffer_size": 50_000,
            "learning_starts": 0,
            "target_update_interval": 250,
            "train_freq": 4,
            "gradient_steps": 4,
            "exploration_fraction": 0.12,
            "exploration_final_eps": 0.1,
        },
    ),
}
ATARI_WARMUP = 500


def control(name: str, seed: int) -> dict[str, float]:
    env_id, steps, settings = CONTROL[name]
    start = time.perf_counter()
    env = make_vec_env(env_id, seed=seed)
    network = {"net_arch": [256, 256]}
    model = DQN("MlpPolicy", env, policy_kwargs=network, seed=seed, device="cpu", **settings)
    model.learn(steps)
    seconds = time.perf_counter() - start
    score, _ = evaluate_policy(model, make_vec_env(env_id, seed=seed + 10**6), n_eval_episodes=20)
    return {"train_seconds": seconds, "eval_return_mean": float(score), "steps": steps}


def pong(steps: int, seed: int) -> dict[str, float]:
    """Times `steps` steps that all train: set-up and warm-up are left out."""
    env = VecFrameStack(make_atari_env("PongNoFrameskip-v4", seed=seed), 4)
    model = DQN(
        "CnnPolicy",
        env,
        learning_rate=1e-4,
        batch_size=32,
        buffer_size=100_000,
        learning_starts=ATARI_WARMUP,
        target_update_interval=1_000,
        train_freq=4,
        exploration_fraction=0.1,
        exploration_final_eps=0.01,
        seed=seed,
        device="cpu",
    )
    model.learn(ATARI_WARMUP)
    start = time.perf_counter()
    model.learn(steps, reset_num_timesteps=False)
    seconds = time.perf_counter() - start
    replay = model.replay_buffer
    stored = sum(getattr(value, "nbytes", 0) for value in vars(replay).values())
    return {"train_seconds": seconds, "steps": steps, "replay_bytes": stored / replay.buffer_size}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("env", choices=[*CONTROL, "pong"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=60_000, help="for Pong")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    if arguments.env == "pong":
        print(json.dumps(pong(arguments.steps, arguments.seed)))
    else:
        print(json.dumps(control(arguments.env, arguments.seed)))
