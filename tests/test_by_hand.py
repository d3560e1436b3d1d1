"""Parts that are used without a config, and parts that users write."""

from collections import Counter
from functools import wraps

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Dict, Discrete

import deeprl
from deeprl.agents import QAgent, QLearning
from deeprl.errors import UserError
from deeprl.learners import Learner
from deeprl.losses import TDLoss
from deeprl.networks import MLP, CompactCNN, Fourier, QNetwork
from deeprl.policies import EpsilonGreedy
from deeprl.replay import PrioritizedSampler, ReplayBuffer, UniformSampler
from deeprl.types import Batch, Step, Task
from tests.helpers import outcome
from tests.test_replay import Everything

LINE = Box(-np.inf, np.inf, (1,))
TASK = Task(LINE, Discrete(2))


def step(observation, following):
    no = np.array([False])
    return Step(observation, np.array([0]), np.ones(1), following, no, no)


@pytest.mark.parametrize("reuse", [False, True])
def test_replay_holds_unrelated_transitions_as_they_were_added(reuse):
    buffer, arrays = ReplayBuffer(TASK, 10, 0.5, 3, Everything()), np.zeros((2, 1, 1))
    for pair in (1, 2), (50, 51), (51, 52), (7, 8):
        arrays = arrays if reuse else arrays.copy()
        arrays[:, 0, 0] = pair
        buffer.add(step(*arrays))
    batch = buffer.sample(4)
    assert batch.observation.flatten().tolist() == [1, 50, 51, 7]
    assert batch.next_observation.flatten().tolist() == [2, 52, 52, 8]
    assert batch.reward.tolist() == [1, 1.5, 1, 1]


@pytest.mark.parametrize("sampler", [UniformSampler, PrioritizedSampler])
def test_a_growing_replay_draws_from_just_its_latest_transitions(sampler):
    buffer = ReplayBuffer(TASK, 12, sampler=sampler(), first_capacity=2, growth_steps=40)
    held = {1: 1, 4: 3, 20: 7, 40: 12, 60: 12}
    for count in range(1, 61):
        buffer.add(step(np.array([[count]]), np.array([[count + 1]])))
        if count in held:
            drawn = set(buffer.sample(500).observation.flatten().tolist())
            assert drawn == set(range(count - held[count] + 1, count + 1))
            assert len(buffer) == held[count]


def test_replay_takes_a_dicts_keys_in_any_order():
    buffer = ReplayBuffer(Task(Dict(a=LINE, b=LINE), Discrete(2)), 4)
    observation = {"b": np.array([[2.0]]), "a": np.array([[1.0]])}
    buffer.add(step(observation, observation))
    assert {key: x.item() for key, x in buffer.sample(1).observation.items()} == {"a": 1, "b": 2}


def test_replay_refuses_steps_that_it_could_not_give_back():
    stacked = ReplayBuffer(Task(Box(0, 9, (2, 1)), Discrete(2), frame_stack=2), 10)
    with pytest.raises(UserError, match="moved on by one frame"):
        stacked.add(step(np.array([[[1], [2]]]), np.array([[[5], [6]]])))
    with pytest.raises(UserError, match="2 rows"):
        ReplayBuffer(Task(LINE, Discrete(2), 2), 10).add(step(np.zeros((1, 1)), np.ones((1, 1))))


def test_a_window_stops_before_a_mistake_until_that_is_cleared():
    buffer = ReplayBuffer(TASK, 10, 0.5, 3, Everything())
    for time, mistake in enumerate([True, False, True, False]):
        buffer.add(step(np.array([[time]]), np.array([[time + 1]])), torch.tensor([mistake]))
    batch = buffer.sample(4)
    assert batch.next_observation.flatten().tolist() == [2, 2, 4, 4]
    assert batch.discount.tolist() == [0.25, 0.5, 0.25, 0.5]
    buffer.feedback(batch, None, torch.tensor([False, True, False, False]))
    assert buffer.sample(4).next_observation.flatten().tolist() == [1, 4, 4, 4]


@pytest.mark.parametrize(
    ("kind", "shape"), [(MLP, (1,)), (Fourier, (1,)), (CompactCNN, (8, 8, 1))], ids=str
)
def test_a_learner_learns_outside_an_agent_even_under_no_grad(kind, shape):
    torch.manual_seed(0)
    network = QNetwork(kind(Box(-np.inf, np.inf, shape)), Discrete(1))
    learner, zeros = Learner(network, TDLoss(), lr=0.01), torch.zeros(2)
    x, y = torch.stack([-torch.ones(shape), torch.ones(shape)]), torch.tensor([0.0, 1.0])
    with torch.no_grad():
        for _ in range(300):
            learner.update(Batch(x, zeros.long(), y, zeros, x))
        assert network(x).flatten() == pytest.approx(y, abs=0.05)


def agent_with(replay, **options):
    network = QNetwork(MLP(LINE), TASK.action_space)
    return QAgent(TASK, network, EpsilonGreedy(), Learner(network, TDLoss()), replay, **options)


@pytest.mark.parametrize(("agents", "replays"), [(0.9, None), (None, 0.9), (0.9, 0.9)])
def test_agent_and_replay_have_one_gamma(agents, replays):
    agent = agent_with(ReplayBuffer(TASK, 10, replays), gamma=agents)
    agent.observe(step(np.zeros((1, 1)), np.ones((1, 1))))
    assert agent.experience.sample(1).discount.item() == pytest.approx(0.9)


def test_settings_that_would_be_ignored_are_refused(train):
    with pytest.raises(UserError, match=r"0\.9 for the agent and 0\.5 for its replay"):
        agent_with(ReplayBuffer(TASK, 10, 0.5), gamma=0.9)
    for key in "batch_size", "update_every", "gradient_steps", "replay.n_step":
        with pytest.raises(UserError, match=key):
            train(f"algo/replay=none algo.{key}=2")


class Curious:
    """Pays a bonus that shrinks with the visits to a state."""

    def observe(self, step):
        self.visits.update(step.observation.tolist())
        step.reward += [self.visits[state] ** -0.5 for state in step.observation.tolist()]
        super().observe(step)


class CuriousDQN(Curious, QAgent):
    @wraps(QAgent.__init__)
    def __init__(self, **arguments):
        super().__init__(**arguments)
        self.visits = Counter()


class CuriousTable(Curious, QLearning):
    def set_up(self):
        self.visits = Counter()


class Tiring(EpsilonGreedy):
    choices = 0

    def choose(self, q, counts=()):
        self.choices += 1
        return super().choose(q) if self.choices < 1_400 else q.index(max(q))


class Hoarding(QAgent):
    def observe(self, step):
        self.latest = step
        super().observe(step)


@pytest.mark.parametrize(
    "override",
    [
        f"algo=dqn algo._target_={__name__}.CuriousDQN",
        f"algo=q_learning algo._target_={__name__}.CuriousTable",
        f"algo=q_learning algo.policy._target_={__name__}.Tiring",
    ],
)
def test_what_a_subclass_keeps_in_attributes_survives_a_resume(train, override):
    overrides = f"{override} env=frozenlake steps=2000 log.every=100"

    def stop(progress):
        if progress.step >= 1_200:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(f"{overrides} checkpoint.every=500", run_dir="stopped", callbacks=[stop])
    resumed = deeprl.train(resume="stopped", trust="tests")
    assert outcome(resumed.path) == outcome(train(overrides).path)


def test_an_attribute_that_cannot_be_kept_is_named(train):
    with pytest.raises(UserError, match=r"Hoarding\.latest"):
        train(f"algo._target_={__name__}.Hoarding")


@pytest.mark.parametrize("algo", ["dqn", "dqn_nature", "pqn"])
def test_images_too_large_to_train_on_are_refused_at_the_start(train, algo, monkeypatch):
    monkeypatch.setattr("deeprl.runs.preflight.memory_bytes", lambda: 16 * 10**9)
    camera = "env.id=Cue-v0 env.kwargs.shape=[2048,2048,3] env.kwargs.dtype=uint8"
    with pytest.raises(UserError, match="ResizeObservation"):
        train(f"algo={algo} env=gym {camera} env.num_envs=1 env.single_copy=false env.masks=reset")
