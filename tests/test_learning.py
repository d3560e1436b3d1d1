"""Whole runs that must arrive at a known answer."""

import gymnasium as gym
import numpy as np
import pytest
from scipy.signal import lfilter

from deeprl.envs import make_envs
from deeprl.errors import UserError
from tests.helpers import curves

SMALL = "env.num_envs=8 algo.update_every=8 algo.warmup_steps=200 algo.learner.target_period=40"
BOOTSTRAPPING = {
    "dqn": f"steps=5000 {SMALL}",
    "dqn_nature": "steps=1200 algo.learner.target_period=8 algo.encoder.widths=[16] algo.lr=0.01",
    "c51": f"steps=5000 {SMALL}",
    "qr_dqn": f"steps=5000 {SMALL}",
    "iqn": f"steps=5000 {SMALL}",
    "rainbow": f"steps=5000 {SMALL}",
    "pqn": "steps=8000 env.num_envs=8 algo.update_every=128 algo.batch_size=64",
    "linear_q": f"steps=8000 {SMALL}",
    "linear_sarsa": "steps=3000",
    "q_learning": "steps=5000",
    "sarsa": "steps=5000",
    "expected_sarsa": "steps=5000",
    "double_q_learning": "steps=20000",
    "monte_carlo": "steps=20000",
    "model_based_mc": "steps=200",
}


@pytest.mark.parametrize("algo", BOOTSTRAPPING)
@pytest.mark.parametrize(("terminates", "value"), [(False, 10), (True, 1)])
def test_truncation_bootstraps_and_termination_does_not(train, algo, terminates, value):
    run = train(
        f"algo={algo} env=gym env.id=OneState-v0 env.kwargs.terminates={terminates} "
        f"algo.gamma=0.9 {BOOTSTRAPPING[algo]}"
    )
    assert run.agent.q_values(0).max() == pytest.approx(value, rel=0.03)


def test_truncation_bootstraps_from_shared_frames(train):
    run = train(
        f"env=gym env.id=OneState-v0 env.kwargs.image=true algo.gamma=0.9 steps=3000 {SMALL}"
    )
    assert run.agent.q_values(np.full((8, 8, 1), 7)) == pytest.approx([10, 10], rel=0.03)


@pytest.mark.parametrize(
    "algo", ["dqn", "c51", "iqn", "pqn", "q_learning", "expected_sarsa", "double_q_learning"]
)
def test_masked_actions_are_never_taken_nor_bootstrapped_from(train, algo):
    run = train(f"algo={algo} env=gym env.id=MaskedPrize-v0 algo.gamma=0.5 {BOOTSTRAPPING[algo]}")
    assert run.agent.q_values(0) == pytest.approx([0, 10], abs=0.1)
    assert [run.agent.act(0, mask) for mask in ([1, 1], [1, 0])] == [1, 0]
    with pytest.raises(UserError, match="mask"):
        run.agent.act(0)


@pytest.mark.parametrize("algo", ["dqn", "linear_q", "linear_sarsa", "q_learning"])
def test_spaces_that_start_below_zero(train, algo):
    agent = train(f"algo={algo} env=gym env.id=Offset-v0 steps=4000").agent
    assert agent.act([-1, 0, 1]).tolist() == [-1, 0, 1]


@pytest.mark.parametrize(
    "kwargs",
    [
        {"prize": 0.001},
        {"prize": 10_000},
        {"levels": [1e9, 1e9 + 0.01], "dtype": "float64"},
        {"levels": [0, 60_000], "dtype": "uint16"},
        {"dtype": "bool", "shape": [3, 2]},
        {"dtype": "bool", "shape": [10, 10, 4]},
        {"dtype": "uint8", "shape": [3, 17, 45], "levels": [3, 9]},
        {"dtype": "float32", "shape": [40, 33], "levels": [1000, 1001]},
    ],
    ids=str,
)
def test_defaults_learn_at_any_scale_and_layout(train, kwargs):
    run = train("env=gym env.id=Cue-v0 steps=800 recipe=auto", **{"env.kwargs": kwargs})
    env = gym.make("Cue-v0", **kwargs).unwrapped
    q = run.agent.q_values([env.show(0), env.show(1)])
    np.testing.assert_allclose(q / env.prize, np.eye(2), atol=0.15)


def test_defaults_learn_from_a_sensor_that_is_constant_during_warm_up(train):
    run = train("env=gym env.id=LateSensor-v0 steps=30000 recipe=auto")
    assert run.summary["eval_return_mean"] == 20


def test_dict_observations_are_learnt_from(train):
    agent = train("env=gym env.id=Parts-v0 steps=6000").agent
    assert [agent.act({"noise": [0.5] * 3, "bit": bit}) for bit in (0, 1)] == [0, 1]


@pytest.mark.parametrize("algo", ["dqn", "linear_q"])
def test_cartpole_is_solved_with_default_settings(train, algo):
    run = train(f"algo={algo} env=cartpole recipe=auto eval.episodes=20")
    assert run.summary["eval_return_mean"] >= 475


def share_of_pongs_returns_foreseen(agent, gamma):
    """In fresh random play: 1 is perfect, and a constant guess gets 0 at most."""
    envs, random = make_envs("PongNoFrameskip-v4", 1, seed=1), np.random.default_rng(0)
    steps = [envs.step(random.integers(6, size=1)) for _ in range(500)]
    values = agent.q_values(np.concatenate([step.observation for step in steps])).mean(1)
    returns = lfilter([1], [1, -gamma], [step.reward[0] for step in reversed(steps)])[::-1]
    return 1 - np.mean((values - returns)[:450] ** 2) / returns[:450].var()


def test_a_short_run_on_real_pong_learns_to_see_a_point_coming(train):
    """Winning takes minutes, which is a benchmark's business. This is its first step."""
    common = "env=pong env.num_envs=4 eval.episodes=1 env.kwargs.max_num_frames_per_episode=2000"
    learnt = train(f"algo=dqn {common} steps=3000 algo.gamma=0.8 algo.learner.target_period=200")
    assert share_of_pongs_returns_foreseen(learnt.agent, 0.8) > 0.6
    assert share_of_pongs_returns_foreseen(train(f"algo=random {common} steps=4").agent, 0.8) <= 0


def test_the_published_baseline_takes_gradient_steps_on_real_pong(train):
    run = train("algo=dqn_nature env=pong steps=400 eval.episodes=1")
    assert all(0 < norm < np.inf for _, norm in curves(run.path)["train/grad_norm"])
    frames = np.zeros((5, 4, 84, 84), np.uint8)
    assert run.agent.q_values(frames).shape == (5, 6)
    assert run.agent.act(frames[0]) in range(6)


@pytest.mark.parametrize("encoder", ["polynomial", "rbf", "tiles", "fourier", "function"])
@pytest.mark.parametrize("algo", ["linear_q", "linear_sarsa"])
def test_every_feature_set_serves_both_linear_agents(train, algo, encoder):
    own = "algo.encoder.function._target_=tests.probes.position_features" * (encoder == "function")
    run = train(
        f"algo={algo} env=gym env.id=Cue-v0 algo/encoder={encoder} {own} steps=4000 algo.lr=0.05"
    )
    assert run.agent.act([[0, 0], [0, 1]]).tolist() == [0, 1]
