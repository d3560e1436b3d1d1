"""One bad reading, one freak reward, or an odd start to the run changes nothing that matters."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete
from hypothesis import given, settings
from hypothesis import strategies as st

from deeprl.networks import MLP
from deeprl.networks.calibration import Calibration


class Tampered(gym.Wrapper):
    """CartPole, with one bad reading or reward at a step that counts over all copies."""

    def __init__(self, clock, at, reading=None, reward=None):
        super().__init__(gym.make("CartPole-v1"))
        self.clock, self.at, self.reading, self.reward = clock, at, reading, reward

    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        if next(self.clock) == self.at:
            observation[2], reward = self.reading or observation[2], self.reward or reward
        return observation, reward, *rest


def tampered(**options):
    clock = itertools.count()
    return lambda: Tampered(clock, **options)


@pytest.mark.parametrize("fault", [{"reading": 65_535}, {"reward": -10_000}], ids=str)
def test_cartpole_is_learnt_through_one_bad_step(train, fault):
    run = train("steps=3e4 recipe=auto eval.episodes=10", env=tampered(at=5_000, **fault))
    assert run.summary["eval_return_mean"] >= 475


def test_a_freak_reward_at_the_end_leaves_the_values_alone(train):
    clean, hit = (train("steps=2e4", env=tampered(at=at, reward=-1e4)) for at in (-1, 19_800))
    start = np.zeros(4)
    assert hit.agent.q_values(start) == pytest.approx(clean.agent.q_values(start), rel=0.02)


class Sensor(gym.Env):
    """It shows 10 to 13 or 17 to 20, and naming which pays 1. `fault` changes some readings."""

    action_space = Discrete(2)

    def __init__(self, clock, fault, shape, bound):
        self.clock, self.fault = clock, fault
        self.observation_space = Box(-bound, bound, shape)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.bit = int(self.np_random.integers(2))
        reading = np.full(self.observation_space.shape, 10, np.float32)
        reading.flat[reading.size // 2 :] += 7 * self.bit + 3 * self.np_random.random()
        self.reading = self.fault(reading, next(self.clock))
        return self.reading, {}

    def step(self, action):
        return self.reading, float(action == self.bit), True, False, {}


def spoiled(reading):
    reading.flat[0] = 1e9
    return reading


FAULTS = {
    "none": lambda x, share, time: x,
    "one glitch": lambda x, share, time: spoiled(x) if time == 200 else x,
    "many glitches": lambda x, share, time: spoiled(x) if time % 29 == 0 and share < 1 else x,
    "early scale": lambda x, share, time: x * 1e4 if share < 0.08 else x,
    "early mean": lambda x, share, time: x + 1e5 if share < 0.08 else x,
}


def score_on_sensor(train, algo, fault, steps, shape=(1,), bound=np.inf):
    clock = itertools.count()

    def change(reading, time):
        return FAULTS[fault](reading, time / steps, time)

    run = train(
        f"algo={algo} steps={steps} eval.episodes=40",
        env=lambda: Sensor(clock, change, shape, bound),
    )
    return run.summary["eval_return_mean"]


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("algo", ["dqn", "linear_q", "linear_sarsa", "q_learning"])
def test_a_faulty_sensor_is_still_read(train, algo, fault):
    assert score_on_sensor(train, algo, fault, steps=10_000) == 1


@pytest.mark.parametrize("factor", [1e3, 1e-3])
def test_rewards_may_have_another_size_at_the_start(train, factor):
    clock = itertools.count()

    def sensor():
        env = Sensor(itertools.count(), lambda reading, _: reading, (1,), np.inf)
        return gym.wrappers.TransformReward(env, lambda r: r * factor if next(clock) < 1600 else r)

    assert train("steps=2e4 eval.episodes=40", env=sensor).summary["eval_return_mean"] == 1


@pytest.mark.parametrize("algo", ["linear_q", "q_learning", "model_based_mc"])
def test_bounds_may_be_far_too_generous(train, algo):
    assert score_on_sensor(train, algo, "none", steps=8_000, bound=1e6) == 1


@pytest.mark.parametrize("fault", ["one glitch", "many glitches", "early scale", "early mean"])
def test_a_faulty_camera_is_still_read(train, fault):
    assert score_on_sensor(train, "dqn", fault, steps=2_400, shape=(8, 8, 1)) == 1


def test_standardising_keeps_every_reading_whatever_its_offset():
    data = np.random.default_rng(0).normal([1e9, 0, 5], [1e-3, 1e6, 0], size=(300, 3))
    encoder = MLP(Box(-np.inf, np.inf, (3,), np.float64), widths=[])
    for part in np.split(data, [1, 40, 41]):
        encoder.observe(torch.tensor(part))
    features = encoder(torch.tensor(data)).numpy()

    def standard(x):
        return (x - x.mean(0)) / np.maximum(x.std(0), 1e-9)

    np.testing.assert_allclose(standard(features), standard(data), atol=2e-3)
    # Medians stand in for the mean and the deviation, and they differ by the sampling error.
    np.testing.assert_allclose([features.mean(0), features.std(0)], [[0] * 3, [1, 1, 0]], atol=0.1)


@settings(max_examples=20)
@given(seed=st.integers(0, 10**6), batch=st.sampled_from([1, 7, 32]))
def test_vectors_are_standardised_whatever_a_few_readings_say(seed, batch):
    random = np.random.default_rng(seed)
    mean, deviation = np.array([1e9, 0, 5]), np.array([1e-3, 1e6, 1])
    data = random.normal(mean, deviation, size=(3_000, 3))
    data[random.integers(len(data), size=20)] = 1e30
    encoder = MLP(Box(-np.inf, np.inf, (3,), np.float64), widths=[])
    for part in torch.tensor(data).split(batch):
        encoder.observe(part)
    features = encoder(torch.tensor(np.stack([mean, mean + deviation, data.max(0)]))).numpy()
    np.testing.assert_allclose(features[:2], [[0] * 3, [1] * 3], atol=0.3)
    assert (features[2] < 100).all()


@pytest.mark.parametrize("period", [2, 4, 32])
def test_the_sample_covers_the_run_and_does_not_fall_in_step_with_episodes(period):
    calibration = Calibration(1)
    samples = [calibration.observe(part) for part in np.arange(64_000).reshape(-1, 32, 1)]
    times = [rows for rows in samples if rows is not None][-1].ravel().astype(int)
    assert np.histogram(times, 4, (0, times.max()))[0] / len(times) == pytest.approx(0.25, abs=0.02)
    assert np.bincount(times % period).min() > 0.5 * len(times) / period
