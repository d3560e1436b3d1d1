"""Replay against a model that keeps whole transitions in lists."""

from collections import Counter

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete
from hypothesis import given, settings
from hypothesis import strategies as st

from deeprl.envs import make_envs
from deeprl.replay import ReplayBuffer, Sampler
from deeprl.runs.checkpoints import Checkpoints
from deeprl.types import Step, Task

GAMMA = 0.9


class Everything(Sampler):
    """Draws each held transition once, oldest first."""

    def sample(self, size, oldest, count):
        return torch.arange(oldest, count), None


def make_buffer(lanes, stack, width, capacity, n):
    shape = (width,) if stack == 1 else (stack, width)
    task = Task(Box(0, 10**6, shape, np.int64), Discrete(3), lanes, masked=True, frame_stack=stack)
    return ReplayBuffer(task, capacity, GAMMA, n, Everything())


def make_steps(endings, stack, width):
    """One Step for each row of `endings`, in which no two frames are alike."""
    random, frames = np.random.default_rng(0), iter(range(1, 10**6))
    lanes = len(endings[0])

    def fresh():
        return [0] * (stack - 1) + [next(frames)]

    def as_array(stacks):
        array = np.repeat(np.array(stacks)[..., None], width, axis=-1)
        return array[:, 0] if stack == 1 else array

    now = [fresh() for _ in range(lanes)]
    for row in map(np.array, endings):
        reached = [[*frames_now[1:], next(frames)] for frames_now in now]
        masks = random.random((2, lanes, 3)) < 0.5
        action, reward = random.integers(3, size=lanes), random.normal(size=lanes)
        ends = row == "terminated", row == "truncated"
        yield Step(as_array(now), action, reward, as_array(reached), *ends, *masks)
        now = [fresh() if end else kept for end, kept in zip(row, reached, strict=True)]


def expected_transition(steps, time, lane, n):
    window = []
    for step in steps[time : time + n]:
        window.append(step)
        if step.terminated[lane] or step.truncated[lane]:
            break
    first, last = window[0], window[-1]
    return (
        first.observation[lane],
        first.action[lane],
        sum(GAMMA**k * step.reward[lane] for k, step in enumerate(window)),
        0 if last.terminated[lane] else GAMMA ** len(window),
        last.next_observation[lane],
        first.mask[lane],
        last.next_mask[lane],
    )


def assert_holds_latest(buffer, steps, n):
    lanes = len(steps[0].action)
    places = [(time, lane) for time in range(len(steps)) for lane in range(lanes)][-len(buffer) :]
    expected = zip(*(expected_transition(steps, *place, n) for place in places), strict=True)
    for got, wanted in zip(buffer.sample(1), expected, strict=False):
        np.testing.assert_allclose(got.double(), np.array(wanted, float), atol=1e-5, rtol=0)


ending = st.sampled_from(["", "", "", "terminated", "truncated"])
histories = st.integers(1, 4).flatmap(
    lambda lanes: st.lists(st.tuples(*[ending] * lanes), min_size=1, max_size=40)
)
# A frame of 200 numbers counts as large, so short episodes push transitions out early.
layouts = {
    "endings": histories,
    "stack": st.integers(1, 4),
    "width": st.sampled_from([1, 200]),
    "capacity": st.integers(4, 50),
    "n": st.integers(1, 6),
}


@given(**layouts)
def test_replay_equals_the_list_model_after_every_step(endings, stack, width, capacity, n):
    lanes = len(endings[0])
    buffer, steps = make_buffer(lanes, stack, width, capacity, n), []
    for step in make_steps(endings, stack, width):
        buffer.add(step)
        steps.append(step)
        most = min(len(steps), capacity // lanes) * lanes
        assert len(buffer) == most if width == 1 else lanes <= len(buffer) <= most
        assert_holds_latest(buffer, steps, n)


@settings(max_examples=30)
@given(**layouts, period=st.integers(1, 15))
def test_replay_survives_checkpoints(tmp_path_factory, endings, stack, width, capacity, n, period):
    folder = tmp_path_factory.mktemp("checkpoint")
    layout = len(endings[0]), stack, width, capacity, n
    buffer, twin, checkpoints = make_buffer(*layout), make_buffer(*layout), Checkpoints(folder)
    steps = list(make_steps(endings, stack, width))
    for time, step in enumerate(steps):
        buffer.add(step)
        twin.add(step)
        if time % period == 0:
            checkpoints.save(buffer.state_dict())
            buffer, checkpoints = make_buffer(*layout), Checkpoints(folder)
            buffer.load_state_dict(checkpoints.load())
    assert len(buffer) == len(twin)
    assert_holds_latest(buffer, steps, n)


@pytest.mark.parametrize(("end", "discount"), [("truncated", GAMMA**2), ("terminated", 0)])
def test_window_stops_at_the_end_of_a_short_episode(end, discount):
    buffer = make_buffer(lanes=1, stack=1, width=1, capacity=10, n=3)
    steps = list(make_steps([("",), (end,)] * 2, 1, 1))
    for step in steps:
        buffer.add(step)
    batch = buffer.sample(1)
    assert batch.reward[0] == pytest.approx(steps[0].reward[0] + GAMMA * steps[1].reward[0])
    assert batch.discount[0] == pytest.approx(discount)
    assert batch.next_observation[0].item() == steps[1].next_observation.item()


def test_no_window_crosses_a_cut():
    buffer = make_buffer(lanes=1, stack=1, width=1, capacity=10, n=3)
    first, _, unrelated = make_steps([("",)] * 3, 1, 1)
    buffer.add(first)
    buffer.cut_episodes()
    buffer.add(unrelated)
    batch = buffer.sample(1)
    assert batch.discount.tolist() == pytest.approx([GAMMA, GAMMA])
    assert batch.observation[1].item() == unrelated.observation.item()


def test_uniform_sampling_covers_just_what_is_held():
    buffer = ReplayBuffer(Task(Box(0, 99, (1,), np.int64), Discrete(3)), capacity=5)
    for step in make_steps([("",)] * 12, 1, 1):
        step.mask = step.next_mask = None
        buffer.add(step)
    counts = Counter(buffer.sample(10_000).observation.flatten().tolist())
    assert sorted(counts) == [8, 9, 10, 11, 12]
    assert all(1_850 < count < 2_150 for count in counts.values())


def test_atari_transitions_come_back_whole_and_take_under_7200_bytes():
    envs = make_envs("ALE/Breakout-v5", 2, kwargs={"max_num_frames_per_episode": 120})
    assert ReplayBuffer(envs.task, 50_000).nbytes <= 7_200 * 50_000
    buffer = ReplayBuffer(envs.task, 1_000, sampler=Everything())
    steps = [envs.step(np.array([1, 2 + time % 2])) for time in range(80)]
    for step in steps:
        buffer.add(step)
    batch = buffer.sample(1)
    assert sum(step.truncated.sum() for step in steps) >= 4
    for name in "observation", "next_observation":
        assert np.array_equal(
            getattr(batch, name), np.concatenate([getattr(s, name) for s in steps])
        )


@pytest.mark.parametrize(("first", "lengths"), [(5, [4, 3, 2, 2]), (1, [1, 1, 1, 1])])
def test_n_shrinks_on_schedule_and_never_grows(first, lengths):
    task = Task(Box(0, 10**6, (1,), np.int64), Discrete(3), 2, masked=True)
    buffer = ReplayBuffer(task, 100, GAMMA, first, Everything(), final_n_step=2, decay_steps=60)
    endings = [["", "terminated" if time % 7 == 6 else ""] for time in range(40)]
    steps = list(make_steps(endings, stack=1, width=1))
    for stop, n in zip((10, 20, 30, 40), lengths, strict=True):
        for step in steps[stop - 10 : stop]:
            buffer.add(step)
        assert_holds_latest(buffer, steps[:stop], n)
