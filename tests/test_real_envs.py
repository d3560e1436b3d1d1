"""The environments that users bring: other spaces, masks, wrappers, stacks and workers."""

import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box
from hypothesis import given
from hypothesis import strategies as st

import deeprl
from deeprl.envs import FrameStack, make_envs
from deeprl.errors import UserError
from deeprl.spaces.actions import Choices
from deeprl.trees import leaves
from tests.helpers import outcome
from tests.probes import Cockpit, Dials
from tests.test_envs import random_steps

QUICK = "steps=4000 algo.update_every=16"


@pytest.mark.parametrize(
    ("algo", "actions"),
    [
        ("dqn", "uneven"),
        ("dqn", "box"),
        ("linear_q", "binary"),
        ("rainbow", "uneven"),
        ("iqn", "box"),
        ("munchausen", "uneven"),
    ],
)
def test_factored_actions_are_learnt(train, algo, actions):
    run = train(f"algo={algo} env=gym env.id=Dials-v0 env.kwargs.actions={actions} {QUICK}")
    env = Dials(actions)
    assert run.agent.act([[0], [1]]).tolist() == list(env.ends)
    assert run.agent.act([1]) in env.action_space


def test_a_mask_for_each_dimension(train):
    agent = train(f"env=gym env.id=Dials-v0 env.kwargs.masked=true {QUICK} eval.epsilon=0.9").agent
    assert agent.act([0], Dials(masked=True).info["action_mask"]).tolist() == [0, -1, 5]
    assert agent.act([1], [1, 0, 0, 1, 0, 0, 1, 1, 1]).tolist() == [0, 0, 7]
    assert np.isinf(agent.q_values([0])).sum(1).tolist() == [2, 0, 1]
    with pytest.raises(UserError, match="at least one"):
        agent.act([0], [0, 0, 1, 1, 1, 1, 1, 1, 1])


@given(st.integers(-50, 50), st.integers(0, 50), st.integers(2, 9), st.sampled_from("fi"))
def test_every_choice_lies_in_the_box_and_its_bounds_are_on_offer(low, span, bins, kind):
    scale = 0.1 if kind == "f" else 1
    box = Box(low * scale, (low + span) * scale, (1,), np.dtype(f"{kind}4").type)
    choices = Choices(box, bins)
    actions = choices.decode(np.arange(choices.shape[1])[:, None])
    assert all(action in box for action in actions)
    assert (actions[0], actions[-1]) == (box.low, box.high)


@pytest.mark.parametrize(
    "overrides", ["", "env.frame_stack=2", "algo=pqn algo.update_every=64 algo.epochs=8"]
)
def test_an_image_a_tuple_and_a_mask_in_one_dict(train, overrides):
    run = train(f"env=gym env.id=Cockpit-v0 steps=1500 {overrides} eval.epsilon=0.5")
    assert run.settings.suite == "mixed"
    env = FrameStack(Cockpit(), 2) if "stack" in overrides else Cockpit()
    for seed in range(8):
        assert env.step(run.agent.act(env.reset(seed=seed)[0]))[1] == 1


@pytest.mark.parametrize("id", ["CartPole-v1", "Blackjack-v1", "Cockpit-v0"])
def test_stacks_equal_gymnasiums(id):
    ours, theirs = FrameStack(gym.make(id), 3), gym.wrappers.FrameStackObservation(gym.make(id), 3)
    mine, reference = ([env.reset(seed=0)[0], env.step(1)[0]] for env in (ours, theirs))
    for a, b in zip(mine, reference, strict=True):
        assert a in ours.observation_space
        assert all(map(np.array_equal, leaves(a), leaves(b)))


def test_stacking_copies_an_array_that_is_handed_out_again():
    steps = random_steps(make_envs("SameArray-v0", frame_stack=3), 3)
    assert steps[-1].next_observation.flatten().tolist() == [1, 2, 3]


def test_wrappers_apply_in_order_and_scores_stay_raw(train):
    wrappers = [
        "gymnasium.wrappers.TimeAwareObservation",
        {"_target_": "gymnasium.wrappers.ClipReward", "max_reward": 0.25},
        {"_target_": "gymnasium.wrappers.TimeLimit", "max_episode_steps": 5},
    ]
    steps = random_steps(make_envs("CartPole-v1", wrappers=wrappers), 5)
    assert (steps[-1].reward.item(), steps[-1].finished[0].score) == (0.25, 5)
    run = train("steps=1500", **{"env.wrappers": wrappers})
    assert run.agent.task.observation_space.shape == (5,)
    assert deeprl.evaluate(run).mean == 5


def test_a_stored_wrapper_of_the_users_needs_trust(train):
    run = train("algo=random steps=10 env.wrappers=[tests.test_real_envs.Mine]")
    with pytest.raises(UserError, match="trust=tests"):
        deeprl.evaluate(run)
    assert deeprl.evaluate(run, trust="tests").mean == run.summary["eval_return_mean"]


class Mine(gym.Wrapper):
    pass


def test_one_worker_changes_nothing(train):
    runs = [train(f"env=taxi steps=2000 env.workers={workers}") for workers in (0, 1)]
    assert outcome(runs[0].path) == outcome(runs[1].path)


def test_workers_need_no_torch_report_their_own_slots_and_run_a_class_that_cannot_be_imported():
    class Chatty(gym.Wrapper):
        def step(self, action):
            print("noise on stdout")
            assert "torch" not in sys.modules
            return self.env.step(action)

    envs = make_envs("CartPole-v1", 5, workers=2, wrappers=[Chatty])
    steps = random_steps(envs, 500)
    envs.close()
    assert len({tuple(row) for row in steps[0].observation}) == 5
    for step in steps:
        assert [episode.slot for episode in step.finished] == list(step.terminated.nonzero()[0])
    assert {episode.slot for step in steps for episode in step.finished} == set(range(5))


@pytest.mark.parametrize(
    ("fault", "message"),
    [("exception", "the user's own bug"), ("reward", "reward inf"), ("crash", "status 9")],
)
def test_a_workers_failure_is_reported(train, fault, message):
    with pytest.raises((RuntimeError, UserError), match=message):
        train(f"algo=random env=gym env.id=Faulty-v0 env.kwargs.fault={fault} env.workers=1")


@pytest.mark.parametrize("game", ["Asterix", "Breakout", "Freeway", "Seaquest", "SpaceInvaders"])
def test_minatar_episodes_are_rebuilt(game):
    envs, rebuilt = (make_envs(f"MinAtar/{game}-v1", 8, seed) for seed in (1, 2))
    envs._journals.reseed_after = rebuilt._journals.reseed_after = 20
    random_steps(envs, 2_500)
    assert rebuilt.load_state_dict(envs.state_dict())


@pytest.mark.parametrize("id", ["Pendulum-v1", "BipedalWalker-v3", "Hopper-v5"])
def test_continuous_control_trains(train, id):
    small = "steps=600 algo.warmup_steps=100 env.num_envs=4 env.kwargs.max_episode_steps=50"
    run = train(f"env=gym env.id={id} {small}")
    env = gym.make(id)
    assert run.agent.act(env.reset(seed=0)[0]) in env.action_space


def test_the_impala_encoder_learns(train):
    run = train("env=gym env.id=Cue-v0 env.kwargs.shape=[9,9,3] algo/encoder=impala_cnn steps=500")
    assert deeprl.evaluate(run, episodes=20).mean == 1


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("deeprl.errors.find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"pip install '\.\[mujoco\]'"):
        make_envs("Hopper-v5")
