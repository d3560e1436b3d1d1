"""Bad data is named with its step and key, and no failure loses a finished step."""

import os
import shlex
from contextlib import closing
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete, Text, Tuple

import deeprl
from deeprl.agents import RandomAgent
from deeprl.envs import make_envs
from deeprl.envs.functions import id_of
from deeprl.errors import UserError
from tests.test_envs import assert_same_steps, random_steps

VECTOR, WHOLE = Box(0, 1, (3,)), Box(0, 5, (2,), np.int64)


class Scripted(gym.Env):
    """Returns `later` from its fourth step on."""

    action_space = Discrete(2)

    def __init__(self, space, later):
        self.observation_space, self.later = space, later

    def reset(self, *, seed=None, options=None):
        self.time = 0
        return self.observation_space.sample(), {}

    def step(self, action):
        self.time += 1
        return self.later if self.time > 3 else (self.observation_space.sample(), 0, 0, 0, {})


def fourth_step(space, later, **options):
    return random_steps(make_envs(id_of(lambda: Scripted(space, later)), **options), 4)[-1]


@pytest.mark.parametrize("frame_stack", [1, 2])
@pytest.mark.parametrize(
    ("space", "observation", "message"),
    [
        (VECTOR, 0.5, r"shape \(\)"),
        (VECTOR, np.zeros(1), r"shape \(1,\)"),
        (VECTOR, [0, None, 0], "None"),
        (VECTOR, [0, np.nan, 0], "NaN"),
        (WHOLE, np.array([0.7, 1]), "not int64"),
        (Box(0, 255, (2,), np.uint8), np.array([300, 1]), "not uint8"),
        (Discrete(3), 1.5, "not int64"),
        (Discrete(3), -1, "out of range"),
        (MultiDiscrete([2, 2]), np.array([0, 2]), "out of range"),
        (Dict(a=VECTOR, b=WHOLE), {"a": np.zeros(3), "b": [0.7, 1]}, "observation.b"),
        (Dict(a=VECTOR, b=WHOLE), {"a": np.zeros(3)}, "no observation.b"),
        (Dict(a=Tuple([WHOLE, VECTOR])), {"a": ([1, 1], np.full(3, np.inf))}, "observation.a.1"),
        (Tuple([Discrete(2)] * 2), (0, 0, 0), "has 3"),
    ],
)
def test_a_bad_observation_is_named(space, observation, message, frame_stack):
    with pytest.raises(UserError, match=rf"{message}.* at step 3\."):
        fourth_step(space, (observation, 0.0, False, False, {}), frame_stack=frame_stack)


@pytest.mark.parametrize(
    "options", [{}, {"fallback_time_limit": 9}, {"wrappers": [gym.Wrapper], "frame_stack": 2}]
)
@pytest.mark.parametrize(
    ("result", "message"),
    [
        ((0, 0.0, False, {}), "In place of the old `done`"),
        ((0, 0.0, False, False, None), "info is a dict"),
        ((0, 0.0, np.array([True, False]), False, {}), "not a boolean"),
        ((0, np.ones(2), False, False, {}), "must be one number"),
        ((0, None, False, False, {}), "must be one number"),
    ],
)
def test_a_malformed_step_gets_its_remedy(result, message, options):
    with pytest.raises(UserError, match=message):
        fourth_step(Discrete(2), result, **options)


@pytest.mark.parametrize("wrappers", [[], [gym.Wrapper]])
@pytest.mark.parametrize("reward", [np.array([2.0]), np.array([[2]]), [2], np.float32(2)])
def test_an_array_of_one_number_is_that_reward(reward, wrappers):
    step = fourth_step(WHOLE, ([1.0, 2.0], reward, True, False, {}), wrappers=wrappers)
    assert (step.reward.tolist(), step.finished[0].score) == ([2], 2)


class NoInfo(Scripted):
    def reset(self, *, seed=None, options=None):
        return np.zeros(2, int)


class NoSeed(Scripted):
    def reset(self):
        return np.zeros(2, int), {}


@pytest.mark.parametrize("checker", [gym.Wrapper, gym.wrappers.PassiveEnvChecker])
@pytest.mark.parametrize("old", [NoInfo, NoSeed])
@pytest.mark.filterwarnings("ignore")
def test_a_malformed_reset_gets_its_remedy(old, checker):
    with pytest.raises(UserError, match="end it with `return observation"):
        make_envs(id_of(lambda: checker(old(WHOLE, None))))


def test_the_override_that_drops_a_text_key_works(train):
    def make():
        space = Dict({"mission": Text(5), "my view": VECTOR, "direction": Discrete(4)})
        return gym.wrappers.TimeLimit(Scripted(space, None), 3)

    with pytest.raises(UserError, match=r"observation\.mission is a Text") as error:
        train(env=make)
    (override,) = shlex.split(str(error.value).partition("add ")[2])
    assert deeprl.train(override, algo="random", steps=9, env=make, log={"quiet": True})


def test_an_id_without_its_module_gets_the_override():
    Path("plant.py").write_text('import gymnasium\ngymnasium.register(id="Boiler-v0")')
    with pytest.raises(UserError, match=r"env\.id=plant:Boiler-v0"):
        make_envs("Boiler-v0")
    with pytest.raises(UserError, match=r"env\.id=my_module:Other-v0"):
        make_envs("Other-v0")


@pytest.mark.parametrize(
    ("fault", "workers"), [("step", 0), ("reset", 0), ("data", 0), ("reset", 2), ("death", 2)]
)
def test_a_failure_leaves_the_last_whole_step(fault, workers):
    class Breaking(gym.Wrapper):
        """Fails once the file is there, but not in the first slot."""

        def step(self, action):
            observation, *rest = self.env.step(action)
            if Path("broken").exists() and observation[0] > 0.03:
                assert fault != "step", "the simulator broke"
                if fault == "death":
                    os._exit(1)
                observation = observation * (np.nan if fault == "data" else 1)
            return observation, *rest

        def reset(self, **options):
            assert not (fault == "reset" and Path("broken").exists()), "the simulator broke"
            return self.env.reset(**options)

    def make(seed):
        envs = make_envs("CartPole-v1", 4, seed, wrappers=[Breaking], workers=workers)
        envs._journals.reseed_after = 5
        return closing(envs)

    with make(1) as envs:
        random_steps(envs, 100)
        Path("broken").touch()
        agent = RandomAgent(envs.task)
        with pytest.raises((AssertionError, RuntimeError, UserError)):
            while True:
                before = envs.state_dict()
                random_steps(envs, 4, agent)
        np.testing.assert_equal(envs.state_dict(), before)
        Path("broken").unlink()
        if fault == "death":
            envs.close()
        else:
            assert envs.load_state_dict(before)
        with make(2) as rebuilt:
            assert rebuilt.load_state_dict(envs.state_dict())
            if fault != "death":
                assert_same_steps(envs, rebuilt, 200)
