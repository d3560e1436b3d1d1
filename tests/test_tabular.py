"""Tabular and trace agents against their formulas and the book's figures."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.spaces import Discrete

from deeprl import agents
from deeprl.envs import make_envs
from deeprl.loop import interact
from deeprl.networks import Fourier
from deeprl.planning import mdp_from_env, policy_evaluation
from deeprl.policies import EpsilonGreedy, Greedy
from deeprl.types import Step, Task
from tests.helpers import curves

TASK = Task(Discrete(3), Discrete(2))


def step(s, a, r, s_next, terminated=False):
    return Step(*(np.array([value]) for value in (s, a, float(r), s_next, terminated, False)))


@pytest.mark.parametrize(
    ("kind", "next_value"),
    [
        (agents.QLearning, lambda _: 8),
        (agents.ExpectedSarsa, lambda _: 7),
        (agents.Sarsa, [4, 8].__getitem__),
    ],
)
def test_one_update(kind, next_value):
    for seed in range(8):
        agent = kind(TASK, EpsilonGreedy(end=0.5, seed=seed), gamma=0.5, lr=0.1)
        agent.Q[0][:], agent.Q[1][:] = [2, 0], [4, 8]
        agent.observe(step(0, 0, 1, 1))
        a_next = agent.act(np.array([1]), None).item()
        assert agent.Q[0][0] == pytest.approx(2 + 0.1 * (1 + 0.5 * next_value(a_next) - 2))


def test_double_q_learning_chooses_with_one_table_and_values_with_the_other():
    seen = set()
    for seed in range(8):
        agent = agents.DoubleQLearning(TASK, Greedy(seed), gamma=1, lr=1)
        agent.A[1][:], agent.B[1][:] = [9, 1], [2, 7]
        agent.observe(step(0, 0, 0, 1))
        seen.add((agent.A[0][0], agent.B[0][0], agent.Q[0][0]))
    assert seen == {(2, 0, 1), (0, 1, 0.5)}


def test_monte_carlo_counts_first_visits():
    agent = agents.MonteCarlo(TASK, Greedy(), gamma=0.5, lr=1, lr_power=1)
    for transition in (0, 0, 1, 1), (1, 1, 2, 0), (0, 0, 4, 2, True), (0, 0, 5, 2, True):
        agent.observe(step(*transition))
    assert (agent.Q[0][0], agent.Q[1][1]) == ((3 + 5) / 2, 4)


def test_model_based_monte_carlo_plans_on_its_counts():
    agent = agents.ModelBasedMonteCarlo(TASK, Greedy(), gamma=1, plan_every=4, initial_q=-1)
    for transition in [(0, 0, 4, 0)] * 3 + [(0, 0, 2, 2, True)]:
        agent.act(np.array([0]), None)
        agent.observe(step(*transition))
    assert agent.Q[0] == pytest.approx([3 * 4 + 2, -1])


def test_true_online_sarsa_equals_the_online_lambda_return_algorithm():
    gamma, lam, lr = 0.9, 0.8, 0.5
    envs = make_envs("MountainCar-v0")
    encoder = Fourier(envs.task.observation_space, order=2)
    agent = agents.LinearSarsa(envs.task, encoder, EpsilonGreedy(end=0.5), gamma, lr, lam)
    agent._largest_norm = 9.0  # the bound of φ · φ, which keeps the step size constant
    steps, x = list(interact(agent, envs, 12)), []
    actions = [s.action for s in steps] + [agent.act(envs.observation, None)]
    for state, action in zip(
        [s.observation for s in steps] + [envs.observation], actions, strict=True
    ):
        x.append(np.zeros((3, 9)))
        x[-1][action] = encoder(torch.tensor(state)).numpy()

    # At each horizon, redo all updates from the start toward λ-returns cut at that horizon.
    w, bootstraps = np.zeros((3, 9)), []
    for horizon in range(1, 13):
        bootstraps.append((w * x[horizon]).sum())
        G, returns = bootstraps[-1], []
        for value in reversed(bootstraps):
            G = -1 + gamma * ((1 - lam) * value + lam * G)
            returns.insert(0, G)
        w = np.zeros((3, 9))
        for features, G in zip(x, returns, strict=False):
            w += lr / 9 * (G - (w * features).sum()) * features
    np.testing.assert_allclose(agent.w, w, atol=1e-9)


@pytest.mark.parametrize(("kind", "about"), [(agents.Sarsa, -25), (agents.QLearning, -50)])
def test_online_returns_on_the_cliff(kind, about):
    scores = []
    for seed in range(5):
        envs = make_envs("CliffWalking-v1", seed=seed)
        agent = kind(envs.task, EpsilonGreedy(end=0.1, seed=seed), gamma=1, lr=0.5)
        scores += [e.score for s in interact(agent, envs, 15_000) for e in s.finished][200:]
    assert np.mean(scores) == pytest.approx(about, abs=5)


@pytest.mark.parametrize(
    ("epsilon", "reward", "best_share"), [(0.1, 1.38, 0.8), (0.01, 1.31, 0.6), (0, 1.04, 0.37)]
)
def test_ten_armed_testbed(epsilon, reward, best_share):
    gaps = []
    for problem in range(250):
        envs = make_envs("deeprl/Bandit-v0", seed=problem, kwargs={"problem": problem})
        policy = EpsilonGreedy(end=epsilon, seed=problem)
        agent = agents.QLearning(envs.task, policy, lr=1, lr_power=1)
        means = envs.example.unwrapped.action_means
        gaps += [means.max() - means[s.action[0]] for s in interact(agent, envs, 1_000)][-50:]
    # The best of ten standard normal means averages 1.539. Tolerances are 3 standard errors.
    assert 1.539 - np.mean(gaps) == pytest.approx(reward, abs=0.12)
    assert np.mean(np.equal(gaps, 0)) == pytest.approx(best_share, abs=0.09)


def test_ucb_and_optimism_regret_less_than_greed(train):
    def regret(overrides):
        runs = [train(f"algo=q_learning env=bandit seed={seed} {overrides}") for seed in range(4)]
        return sum(curves(run.path)["bandit/regret"][-1][1] for run in runs)

    greedy = regret("algo/policy=greedy")
    assert regret("algo/policy=ucb") < greedy
    assert regret("algo/policy=greedy algo.initial_q=5 algo.lr=0.1 algo.lr_power=0") < greedy


@pytest.mark.parametrize(("algo", "least"), [("q_learning", -13), ("sarsa", -17)])
def test_defaults_cross_the_cliff(train, algo, least):
    assert train(f"algo={algo} env=cliffwalking").summary["eval_return_mean"] >= least


def test_defaults_cross_the_frozen_lake(train):
    policy = train("algo=model_based_mc env=frozenlake").agent.act(np.arange(16))
    assert policy_evaluation(mdp_from_env(gym.make("FrozenLake-v1")), policy, horizon=100)[0] >= 0.7


def test_a_grid_makes_a_box_tabular(train):
    run = train("algo=q_learning env=cartpole steps=60000 eval.episodes=20")
    assert run.summary["eval_return_mean"] > 100
