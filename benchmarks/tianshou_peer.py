"""Times Tianshou's Rainbow on the network that deeprl is given, and prints JSON."""

import argparse
import json
import time
from functools import partial

import ale_py  # noqa: F401  (registers the Atari ids)
import gymnasium as gym
import torch
from tianshou.algorithm import RainbowDQN
from tianshou.algorithm.modelfree.c51 import C51Policy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, PrioritizedVectorReplayBuffer
from tianshou.env import DummyVectorEnv, ShmemVectorEnv
from tianshou.env.atari.atari_wrapper import wrap_deepmind
from tianshou.utils.net.discrete import NoisyLinear
from tianshou.utils.torch_utils import policy_within_training_step, torch_train_mode
from torch import nn

ATOMS, ENVS, WARMUP = 51, 8, 512


class Network(nn.Module):
    def __init__(self, atari: bool, actions: int) -> None:
        super().__init__()
        self.scale, self.actions = 255 if atari else 1, actions
        if atari:
            layers = [nn.Conv2d(4, 32, 8, 4), nn.ReLU(), nn.Conv2d(32, 64, 4, 2), nn.ReLU()]
            layers += [nn.Conv2d(64, 64, 3), nn.ReLU(), nn.Flatten(), NoisyLinear(3136, 512)]
        else:
            layers = [nn.Linear(4, 128), nn.ReLU(), NoisyLinear(128, 128)]
        head = NoisyLinear(512 if atari else 128, (1 + actions) * ATOMS)
        self.layers = nn.Sequential(*layers, nn.ReLU(), head)

    def forward(self, observation, state=None, info=None):
        x = self.layers(torch.as_tensor(observation, dtype=torch.float32) / self.scale)
        value, advantage = x.view(len(x), -1, ATOMS).split([1, self.actions], dim=1)
        return (value + advantage - advantage.mean(1, keepdim=True)).softmax(2), state


def pong() -> gym.Env:
    return wrap_deepmind(gym.make("PongNoFrameskip-v4"))


def train(atari: bool, steps: int, batch_size: int, update_every: int) -> dict[str, float]:
    """Only steps that train are timed."""
    cartpole = partial(gym.make, "CartPole-v1")
    envs = ShmemVectorEnv([pong] * ENVS) if atari else DummyVectorEnv([cartpole] * ENVS)
    actions = envs.action_space[0]
    policy = C51Policy(Network(atari, int(actions.n)), actions, num_atoms=ATOMS)
    algorithm = RainbowDQN(
        policy=policy,
        optim=AdamOptimizerFactory(lr=1e-4),
        n_step_return_horizon=3,
        target_update_freq=500,
    )
    frames = {"ignore_obs_next": True, "save_only_last_obs": True, "stack_num": 4} if atari else {}
    replay = PrioritizedVectorReplayBuffer(20_000, ENVS, alpha=0.5, beta=0.4, **frames)
    collector = Collector(algorithm, envs, replay)
    collector.reset()
    collector.collect(n_step=WARMUP, random=True)
    start = time.perf_counter()
    with policy_within_training_step(policy), torch_train_mode(algorithm):
        for _ in range(steps // ENVS):
            collector.collect(n_step=ENVS)
            for _ in range(ENVS // update_every):
                algorithm.update(replay, batch_size)
    seconds = time.perf_counter() - start
    envs.close()
    return {"train_seconds": seconds, "steps": steps}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("env", choices=["cartpole", "pong"])
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    work = (32, 4) if arguments.env == "pong" else (64, 8)
    print(json.dumps(train(arguments.env == "pong", arguments.steps, *work)))
