"""Environments as their owners write them: one copy only, global randomness, late masks."""

import copy
import itertools
import pickle
import random

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete

import deeprl
from deeprl.envs import make_envs
from deeprl.envs.functions import id_of
from deeprl.envs.probe import probe
from deeprl.errors import UserError
from tests.helpers import episodes, outcome
from tests.probes import Cue, Unrepeatable
from tests.test_envs import assert_same_steps, random_steps


class Walk(gym.Env):
    """Ten steps along a line from a random start. Steps to the right pay."""

    observation_space = Box(-np.inf, np.inf, (1,))
    action_space = Discrete(2)

    def __init__(self):
        self.world = {}

    def draw(self):
        return self.np_random.random()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.world.update(place=self.draw(), time=0)
        return np.float32([self.world["place"]]), {}

    def step(self, action):
        self.world["place"] += action + self.draw() / 10
        self.world["time"] += 1
        return np.float32([self.world["place"]]), float(action), self.world["time"] >= 10, False, {}


class Licensed(Walk):
    holders = 0

    def __init__(self, seats=1):
        if Licensed.holders >= seats:
            raise OSError("the licence is in use")
        Licensed.holders += 1
        super().__init__()

    def close(self):
        Licensed.holders -= 1


class Shared(Walk):
    world = {}  # noqa: RUF012

    def __init__(self):
        pass


class Unseeded(Walk):
    def draw(self):
        return SYSTEM.random()


class SharedAndUnseeded(Shared, Unseeded):
    pass


class SharedCue(Cue):
    """Only the reward shows that the hidden bit is shared."""

    bit = property(lambda _: SharedCue.hidden, lambda _, x: setattr(SharedCue, "hidden", x))


class UnseededCue(Cue):
    def reset(self, *, seed=None, options=None):
        self.bit = SYSTEM.randrange(2)
        return self.show(self.bit), {}


class SharedUnseededCue(SharedCue, UnseededCue):
    pass


class Counting(Walk):
    """Shares a count of steps, and alternates between two levels."""

    total, level = itertools.count(), 0

    def reset(self, **options):
        self.level = 1 - self.level
        return super().reset(**options)

    def draw(self):
        return self.level + next(self.total) / 1e3


# It ignores every seed. The fixed one keeps the tests repeatable.
SYSTEM = random.Random(0)
gym.register("Licensed-v0", Licensed)
gym.register("Shared-v0", Shared)


@pytest.mark.parametrize(
    ("env", "reason"),
    [
        (Licensed, "licence is in use"),
        (Shared, "share one simulator"),
        (SharedCue, "share one simulator"),
        (SharedAndUnseeded, "share one simulator"),
        (SharedUnseededCue, "share one simulator"),
        *((env, None) for env in (Walk, Cue, Unseeded, UnseededCue, Counting, Unrepeatable)),
    ],
)
def test_environments_that_allow_one_copy_are_told_from_the_rest(env, reason):
    found = probe(id_of(env), {}).single_copy
    assert found is None if reason is None else reason in found
    assert Licensed.holders == 0


def test_a_single_copy_trains_as_an_ordinary_environment_would(train):
    common = "steps=600 algo.warmup_steps=100 algo.update_every=8 eval.every=205 log.clip=true"
    ordinary = outcome(train(f"{common} env.num_envs=1", env=Walk).path)
    for env in Licensed, "Licensed-v0", "Shared-v0":
        run = train(common, **{"env": env} if callable(env) else {"env": "gym", "env.id": env})
        assert run.settings.env.num_envs == 1, env
        assert outcome(run.path) == ordinary, env
        assert Licensed.holders == 0, env


@pytest.mark.parametrize("id", ["Licensed-v0", "Shared-v0"])
def test_more_copies_than_one_are_refused_with_the_reason(train, id):
    with pytest.raises(UserError, match=r"(licence|simulator).*env.num_envs=1"):
        train(f"env=gym env.id={id} env.num_envs=4")
    with pytest.raises(UserError, match="too many"):
        make_envs(id, 4)


def test_a_few_licences_are_counted_and_given_back():
    with pytest.raises(UserError, match="Only 3 copies"):
        make_envs("Licensed-v0", 8, kwargs={"seats": 3})
    assert Licensed.holders == 0


def test_a_released_environment_keeps_its_state_through_a_failure():
    envs, twin = make_envs("Shared-v0"), make_envs(id_of(Walk))
    assert_same_steps(envs, twin, 15)
    with pytest.raises(KeyError), envs.released():
        random_steps(make_envs("Shared-v0", seed=5), 3)
        assert envs.state_dict()["steps"] == 15
        raise KeyError
    assert_same_steps(envs, twin, 15)


def test_the_agent_is_told_when_a_released_episode_is_lost():
    envs, cuts = make_envs(id_of(SharedAndUnseeded)), []
    random_steps(envs, 5)
    with envs.released(lambda: cuts.append(envs.steps)):
        pass
    assert cuts == [5]


class Careless(Walk):
    """Draws from a generator that `reset(seed=...)` does not reach."""

    observation_space = Box(0, 1, (1,))

    def __init__(self, source, late=False):
        super().__init__()
        self.source, self.late = source, late
        self.parts = [{"generator": np.random.default_rng()}] if source == "own" else None

    def reset(self, *, seed=None, options=None):
        if self.source == "reseeded":  # even with None
            random.seed(seed), np.random.seed(seed)
            self.parts = [random, np.random, random.Random(seed), np.random.default_rng(seed)]
        return super().reset(seed=seed)

    def draw(self):
        if self.late and self.world.get("place", 0) < 7:
            return 0.0
        return {
            "random": lambda: random.random() + random.gauss(),
            "numpy": lambda: np.random.rand() + np.random.randn(),
            "own": lambda: self.parts[0]["generator"].random(),
            "reseeded": lambda: sum(generator.random() for generator in self.parts),
            "torch": lambda: torch.rand(1).item(),
            "space": lambda: self.observation_space.sample().item(),
        }[self.source]()


gym.register("Careless-v0", Careless)


@pytest.mark.parametrize(
    ("source", "late"),
    [
        *((source, False) for source in ("random", "numpy", "torch", "own", "reseeded", "space")),
        *((source, True) for source in ("random", "numpy")),
    ],
)
def test_whatever_an_environment_draws_from_follows_from_the_seed(source, late):
    def make(seed):
        return make_envs("Careless-v0", 3, seed, kwargs={"source": source, "late": late})

    envs, twin, rebuilt = make(1), make(1), make(2)
    ours = random_steps(envs, 600)
    random.random(), np.random.randn()
    theirs = random_steps(twin, 600)
    seen = np.array([step.next_observation for step in ours])
    assert np.array_equal(seen, [step.next_observation for step in theirs])
    drawn = [set(row[row % 1 > 0]) for row in seen.T[0]]
    assert all(drawn) and not drawn[0] & drawn[1]
    assert rebuilt.load_state_dict(envs.state_dict())
    assert_same_steps(envs, rebuilt, 300)


@pytest.mark.parametrize("source", ["random", "numpy", "reseeded"])
def test_the_callers_generators_are_left_as_they_were(source):
    random.gauss(), np.random.seed(3), np.random.randn()  # each now holds a spare normal draw
    before = pickle.dumps((random.getstate(), np.random.get_state()))
    random_steps(make_envs("Careless-v0", 2, kwargs={"source": source}), 50)
    assert pickle.dumps((random.getstate(), np.random.get_state())) == before


def test_an_agent_may_copy_the_example_to_look_ahead():
    env = make_envs("Careless-v0", kwargs={"source": "random"}).example
    assert copy.deepcopy(env).step(1)[0] == env.step(1)[0]


def test_a_planner_is_scored_on_the_map_that_it_planned_for(train):
    lake = "env=frozenlake env.kwargs.map_name=null env.kwargs.is_slippery=false"
    run = train(f"algo=value_iteration {lake}")
    assert run.summary["eval_return_mean"] == deeprl.evaluate(run, seed=9).mean == 1


@pytest.mark.parametrize("draw", [random.random, np.random.rand, "unseeded"])
def test_what_a_constructor_draws_is_the_same_in_every_copy(draw):
    class Drawn(Walk):
        def __init__(self):
            super().__init__()
            self.map = np.random.default_rng().random() if draw == "unseeded" else draw()

    def maps(seed, construction_seed):
        envs = make_envs(id, 3, seed, construction_seed=construction_seed)
        return {env.unwrapped.map for env in envs._copies.envs}

    id = id_of(Drawn)
    assert len(maps(0, 0) | maps(1, 0)) == 1
    assert maps(0, 0) != maps(0, 1)


class Guarded(Walk):
    """From step `start` of an episode on, only action 0 is allowed."""

    def __init__(self, start=1):
        super().__init__()
        self.start = start

    def allowed(self):
        return [True, self.world["time"] < self.start]

    def step(self, action):
        assert self.allowed()[action]
        return super().step(action)


class MaskByMethod(Guarded):
    action_masks = Guarded.allowed


class MaskInStep(Guarded):
    def step(self, action):
        *result, _ = super().step(action)
        return *result, {} if all(self.allowed()) else {"action_mask": self.allowed()}


@pytest.mark.parametrize(
    "env", [MaskByMethod, MaskInStep, lambda: gym.wrappers.TimeLimit(MaskByMethod(), 20)]
)
def test_masks_from_a_method_or_from_steps_alone_are_honoured(train, env):
    run = train("algo=q_learning steps=300 eval.epsilon=0.5", env=env)
    assert run.agent.task.masked and set(run.episodes["return"]) == {0, 1}


def test_a_mask_that_first_appears_late_is_never_ignored():
    class Late(Walk):
        def step(self, action):
            self.count = getattr(self, "count", 0) + 1
            return *super().step(action)[:4], {"action_mask": [1, 0]} if self.count > 100 else {}

    with pytest.raises(UserError, match=r"at step 100\..*env.masks=always"):
        random_steps(make_envs(id_of(Late)), 200)
    assert random_steps(make_envs(id_of(Late), masks="always"), 205)[-1].action == 0


def test_a_run_on_global_randomness_resumes_exactly_however_it_was_evaluated(train):
    common = "env=gym env.id=Careless-v0 env.kwargs.source=numpy algo=q_learning steps=300"
    whole = train(common)
    stop = [lambda progress: progress.step > 100 and progress.stop()]
    stopped = train(f"{common} eval.every=35", callbacks=stop)
    assert stopped.summary["steps"] < 300
    assert episodes(deeprl.train(resume=stopped).path) == episodes(whole.path)
