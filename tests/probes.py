"""Tiny environments whose right answers are known."""

import itertools

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple
from torch.nn.functional import dropout

from deeprl.networks import MLP
from tests.fragile import Faulty


class OneState(gym.Env):
    """Reward 1 at every step, whatever the action."""

    def __init__(self, terminates=False, image=False):
        self.terminates = terminates
        self.observation_space = Box(0, 255, (8, 8, 1), np.uint8) if image else Discrete(1)
        self.action_space = Discrete(2)
        self.state = np.full((8, 8, 1), 7, np.uint8) if image else 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.state, {}

    def step(self, action):
        return self.state, 1.0, self.terminates, False, {}


class Cue(gym.Env):
    """The observation shows a hidden bit, and naming the bit pays `prize`."""

    def __init__(self, shape=(2,), dtype="float32", levels=(0, 1), prize=1.0):
        self.levels, self.prize = levels, prize
        low, high = (-np.inf, np.inf) if "float" in dtype else (0, max(levels))
        self.observation_space = Box(low, high, tuple(shape), np.dtype(dtype))
        self.action_space = Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.bit = int(self.np_random.integers(2))
        return self.show(self.bit), {}

    def step(self, action):
        return self.show(0), self.prize * (action == self.bit), True, False, {}

    def show(self, bit):
        space = self.observation_space
        observation = np.full(space.shape, self.levels[0], space.dtype)
        observation.reshape(-1)[observation.size // 2 :] = self.levels[bit]
        return observation


class LateSensor(gym.Env):
    """The sensor reads 5 for the first 100 steps of an episode, then shows a bit, faintly."""

    observation_space = Box(-np.inf, np.inf, (1,))
    action_space = Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.bit = 0, None
        return np.array([5], np.float32), {}

    def step(self, action):
        reward = float(action == self.bit)
        self.time += 1
        self.bit = int(self.np_random.integers(2)) if self.time >= 100 else None
        reading = 5 if self.bit is None else 5 + 0.002 * (self.bit - 0.5)
        return np.array([reading], np.float32), reward, self.time == 120, False, {}


class Offset(gym.Env):
    """States and actions are -1, 0 and 1, and repeating the state pays."""

    observation_space = action_space = Discrete(3, start=-1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = int(self.np_random.integers(-1, 2))
        return self.state, {}

    def step(self, action):
        assert action in (-1, 0, 1)
        return self.state, float(action == self.state), True, False, {}


class SameArray(gym.Env):
    """Counts to 3 in one array, which it hands out every time."""

    observation_space = Box(0, 3, (1,))
    action_space = Discrete(2)

    def __init__(self):
        self.count = np.zeros(1, np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.count[0] = 0
        return self.count, {}

    def step(self, action):
        self.count += 1
        return self.count, 0.0, False, self.count[0] == 3, {}


class MaskedPrize(gym.Env):
    """Action 1 pays 10, but is masked in the second state, which looks just like the first."""

    observation_space = Discrete(1)
    action_space = Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.second = False
        return 0, {"action_mask": np.array([1, 1], np.int8)}

    def step(self, action):
        assert not (self.second and action == 1)
        self.second = True
        return 0, 10.0 * action, False, False, {"action_mask": np.array([1, 0], np.int8)}


class Parts(Cue):
    """The bit is in one part of a Dict observation."""

    def __init__(self):
        self.prize, self.action_space = 1.0, Discrete(2)
        self.observation_space = Dict(bit=Discrete(2), noise=Box(0, 1, (3,)))

    def show(self, bit):
        return {"noise": self.np_random.random(3, np.float32), "bit": bit}


class Dials(gym.Env):
    """Each dimension of the action pays 1 for its lowest value if the bit is 0, else the top."""

    observation_space = Box(0, 1, (1,))

    def __init__(self, actions="uneven", masked=False):
        self.action_space = {
            "uneven": MultiDiscrete([2, 4, 3], start=[0, -1, 5]),
            "box": Box(np.float32([[-1, 0]]), np.float32([[1, 10]])),
            "binary": MultiBinary(2),
            "unbounded": Box(-np.inf, np.inf, (1,)),
        }[actions]
        self.ends = {
            "uneven": ([0, -1, 5], [1, 2, 7]),
            "box": ([[-1, 0]], [[1, 10]]),
        }.get(actions, ([0, 0], [1, 1]))
        # It forbids the second dimension's 2.
        self.info = {"action_mask": ([1, 1], [1, 1, 1, 0], [1, 1, 1])} if masked else {}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.bit = int(self.np_random.integers(2))
        return np.float32([self.bit]), self.info

    def step(self, action):
        assert action in self.action_space and not (self.info and action[1] == 2)
        return np.float32([0]), float(np.sum(action == self.ends[self.bit])), True, False, self.info


class Cockpit(gym.Env):
    """A picture and a dial each show a bit, and their sum pays. The mask forbids action 3."""

    action_space = Discrete(4)
    observation_space = Dict(
        camera=Box(0, 255, (8, 8, 3), np.uint8),
        panel=Tuple([Discrete(2), Box(0, 1, (2,))]),
        action_mask=MultiBinary(4),
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.bits = self.np_random.integers(2, size=2)
        return self.show(*self.bits), {}

    def step(self, action):
        assert action != 3
        return self.show(0, 0), float(action == self.bits.sum()), True, False, {}

    def show(self, seen, dialled):
        camera = np.full((8, 8, 3), 200 * seen, np.uint8)
        panel = dialled, np.zeros(2, np.float32)
        return {"panel": panel, "action_mask": np.int8([1, 1, 1, 0]), "camera": camera}


class Unrepeatable(gym.Env):
    """Ignores its seed."""

    observation_space = Box(0, np.inf, (1,))
    action_space = Discrete(2)
    clock = itertools.count()

    def reset(self, *, seed=None, options=None):
        return np.array([next(self.clock)], np.float32), {}

    def step(self, action):
        return np.array([next(self.clock)], np.float32), 1.0, False, False, {}


class Mislabelled(OneState):
    """Declares bytes, and gives fractions."""

    def __init__(self):
        super().__init__(image=True)
        self.state = self.state / 255


class WrongTable(OneState):
    """Its toy-text table's probabilities do not sum to 1."""

    def __init__(self):
        super().__init__()
        self.P = {0: {action: [(0.5, 0, 1.0, False)] for action in range(2)}}
        self.initial_state_distrib = [1.0]


class WithDropout(MLP):
    def forward(self, observation):
        return dropout(super().forward(observation), 0.1, self.training)


def position_features(observation):
    return [1.0, observation[0], observation[-1]]


gym.register("OneState-v0", OneState, max_episode_steps=10)
gym.register("WrongTable-v0", WrongTable, max_episode_steps=10)
gym.register("MaskedPrize-v0", MaskedPrize, max_episode_steps=5)
gym.register("Unrepeatable-v0", Unrepeatable, max_episode_steps=70)
gym.register("Faulty-v0", lambda fault: Faulty(fault))
for env in Cue, LateSensor, Offset, SameArray, Parts, Mislabelled, Dials, Cockpit:
    gym.register(f"{env.__name__}-v0", env)
