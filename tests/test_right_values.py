"""With default settings, agents find value iteration's values and choices, whatever the rewards."""

from itertools import product

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.spaces import Discrete
from gymnasium.wrappers import TransformAction

from deeprl.envs.finite import MDPEnv
from deeprl.errors import UserError
from deeprl.learners.value_scale import ValueScale
from deeprl.losses import QuantileLoss
from deeprl.networks import MLP, ImplicitQuantileHead, QNetwork
from deeprl.networks.stretching import Stretch
from deeprl.planning import mdp_from_table, value_iteration
from deeprl.types import Batch, Step
from tests.helpers import curves

NETWORKS = ["dqn", "double_dqn", "c51", "qr_dqn", "iqn", "munchausen", "rainbow", "pqn"]
TABLES = ["q_learning", "double_q_learning", "model_based_mc"]
# Of the agents that learn the greedy policy's values, these need more steps than the rest.
STEPS = {"pqn": 120_000, "linear_q": 60_000, "double_q_learning": 100_000, "q_learning": 100_000}
STEPS["dqn_nature"] = 4_000  # it updates at every step
CLAIM_THE_OPTIMUM = [*NETWORKS, "linear_q", *TABLES, "dqn_nature"]


def sure(to, reward=0.0):
    return [(1.0, to, reward)]


def random_mdp(seed, states=5, actions=3):
    """Rewards have a size from 0.001 to 1,000, and traps cost 100 to 10,000 times as much."""
    random = np.random.default_rng(seed)
    size = 10.0 ** random.integers(-3, 4)

    def outcome(probability):
        to = "end" if random.random() < 0.25 else int(random.integers(states))
        return probability, to, size * random.uniform(-0.5, 1)

    table = {s: {a: [outcome(0.8), outcome(0.2)] for a in range(actions)} for s in range(states)}
    for state in random.permutation(states)[:3]:
        cost = size * 10.0 ** random.integers(2, 5)
        table[state][int(random.integers(actions))] = sure("end", -cost)
    return mdp_from_table(table, dict.fromkeys(range(states), 1 / states), ["end"], gamma=0.9)


def learnt_and_true_q(train, algo, mdp, steps, overrides=""):
    recipe = "auto" if algo in ("dqn", "pqn") else "fast"  # the variants' updates are dear
    run = train(
        f"algo={algo} steps={steps} recipe={recipe} {overrides}",
        env=lambda: gym.wrappers.TimeLimit(MDPEnv(mdp), 50),
    )
    states = np.flatnonzero(~mdp.ends)
    return run.agent.q_values(states), value_iteration(mdp).q[states]


@pytest.mark.parametrize(("seed", "algo"), list(enumerate(CLAIM_THE_OPTIMUM, 1000)))
def test_random_mdps_with_traps_and_rewards_of_any_size(train, algo, seed):
    q, true = learnt_and_true_q(train, algo, random_mdp(seed), STEPS.get(algo, 30_000))
    values = true.max(1)
    size = abs(values).max()
    np.testing.assert_allclose(q.max(1), values, atol=0.1 * size)
    np.testing.assert_allclose(true[np.arange(len(q)), q.argmax(1)], values, atol=0.05 * size)


@pytest.mark.parametrize("algo", ["dqn", "rainbow", "munchausen", "pqn"])
def test_the_cost_of_exploring_does_not_count_against_the_greedy_policy(train, algo):
    table = {
        "s": {"stop": sure("end", 1), "go": sure("a")},
        "a": {"stop": sure("end", -100), "go": sure("b")},
        "b": {"stop": sure("end", -100), "go": sure("end", 5)},
    }
    mdp = mdp_from_table(table, "s", ["end"], gamma=0.99)
    q, _ = learnt_and_true_q(train, algo, mdp, 40_000 if algo == "pqn" else 15_000)
    assert q[0] == pytest.approx([1, 4.9], abs=0.1)
    assert q.argmax(1).tolist() == [1, 1, 1]


@pytest.mark.parametrize("algo", ["dqn", "c51", "qr_dqn", "iqn"])
def test_a_rare_large_reward_counts_in_full(train, algo):
    table = {"s": {"cash": sure("end", 1), "ticket": [(0.02, "end", 200), (0.98, "end", 0)]}}
    q, true = learnt_and_true_q(train, algo, mdp_from_table(table, "s", ["end"]), 30_000)
    assert q == pytest.approx(true, rel=0.25)


@pytest.mark.parametrize(("algo", "steps"), [("dqn", 40_000), ("pqn", 150_000)])
def test_a_rare_disaster_outweighs_a_usual_gain(train, algo, steps):
    table = {"s": {"safe": sure("end", 1), "risk": [(0.002, "end", -2000), (0.998, "end", 2)]}}
    q, _ = learnt_and_true_q(train, algo, mdp_from_table(table, "s", ["end"]), steps)
    assert q[0, 0] == pytest.approx(1, abs=0.1) and q[0, 1] < 0


class Cliff(gym.Env):
    """Naming the sign of the first number pays 1, and the third action costs 10,000."""

    observation_space = gym.spaces.Box(-np.inf, np.inf, (3,))
    action_space = gym.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.draw(), {}

    def step(self, action):
        reward = -1e4 if action == 2 else float(action == (self.x[0] > 0))
        return self.draw(), reward, False, False, {}

    def draw(self):
        self.x = self.np_random.normal(size=3).astype(np.float32)
        self.x[0] += 0.2 * np.sign(self.x[0])  # so that no state lies on the boundary
        return self.x


@pytest.mark.parametrize("algo", ["dqn", "rainbow"])
def test_small_rewards_are_learnt_beside_a_huge_avoidable_cost(train, algo):
    run = train(f"algo={algo} steps=6e4", env=lambda: gym.wrappers.TimeLimit(Cliff(), 100))
    assert run.summary["eval_return_mean"] >= 98


@pytest.mark.parametrize("tiny", [1e-17, -1e-5])
def test_a_tiny_reward_at_every_step_does_not_hide_the_prize(train, tiny):
    table = {s: {"stay": sure(s, tiny), "on": sure(s + 1, tiny)} for s in range(4)}
    table[4] = {"stay": sure(4, tiny), "on": sure("end", 1)}
    q, true = learnt_and_true_q(train, "dqn", mdp_from_table(table, 0, ["end"], 0.9), 15_000)
    np.testing.assert_allclose(q, true, rtol=0.05)


def test_dqn_walks_along_the_cliff(train):
    run = train("algo=dqn env=cliffwalking recipe=auto")
    assert run.summary["eval_return_mean"] == -13


def test_atoms_reach_any_return_or_say_that_they_do_not(train):
    mdp = mdp_from_table({"s": {"go": sure("end", 20)}}, "s", ["end"])
    q, _ = learnt_and_true_q(train, "c51", mdp, 8_000, "algo.scale_rewards=false")
    assert q.item() == pytest.approx(20, rel=0.02)
    narrow = "algo.scale_rewards=false algo.head.low=-10 algo.head.high=10"
    with pytest.raises(UserError, match=r"return of 20 .* from -10 to 10"):
        learnt_and_true_q(train, "c51", mdp, 8_000, narrow)


def test_implicit_quantiles_do_not_favour_the_action_that_drew_lucky_fractions():
    torch.manual_seed(0)
    network = QNetwork(
        MLP(gym.spaces.Discrete(1), []), gym.spaces.Discrete(2), ImplicitQuantileHead
    )
    with torch.no_grad():  # the two actions' returns are ±cos πτ, which both average 0
        for parameter in network.parameters():
            parameter.zero_()
        network.head.embedding.weight[0, 1], network.head.embedding.bias[0] = 1, 1
        network.head.f.value_and_advantages.weight[1:, 0] = torch.tensor([1.0, -1.0])
        network.head.f.value_and_advantages.bias[1:] = torch.tensor([-1.0, 1.0])
    chosen = []

    def spy(online, target, batch, next_q):
        chosen.append(next_q)
        return QuantileLoss().targets(online, target, batch, next_q)

    zeros = torch.zeros(256)
    batch = Batch(zeros.long(), zeros.long(), zeros, zeros + 1, zeros.long())
    terms = QuantileLoss(targets=spy)(network, network, batch)
    assert chosen[0].abs().max() < 1e-5 and terms.error.abs().max() < 1e-5


def test_algorithms_that_are_equally_good_get_equal_scores_without_a_time_limit(train):
    endless = "env=gym env.id=OneState-v0 env.kwargs.max_episode_steps=-1 steps=1100"
    runs = [train(f"algo={algo} {endless}") for algo in ("q_learning", "dqn")]
    assert [run.summary["eval_return_mean"] for run in runs] == [1_000, 1_000]


def test_values_that_outgrow_every_return_are_corrected_by_real_outcomes(train):
    """With one-step returns, which cutting at every fall amounts to, Hopper's values diverge."""
    torques = np.array(list(product([-1, 0, 1], repeat=3)), np.float32)

    def hopper():
        return TransformAction(gym.make("Hopper-v5"), torques.__getitem__, Discrete(len(torques)))

    run = train("steps=4e4 recipe=auto", env=hopper)
    learnt = curves(run.path)["train/q"][-1][1]
    assert 0 < learnt < run.episodes["return"].max()


def test_weights_with_a_wider_straight_bring_its_error_limit():
    trained, fresh = Stretch(torch.device("cpu")), Stretch(torch.device("cpu"))
    trained.widen(128.0)
    fresh.load_shape(trained.shape())
    assert fresh.state_dict() == trained.state_dict()


def test_the_stretch_stays_straight_ahead_of_ordinary_returns_but_not_of_prizes():
    def end_after(rewards):
        scale, no = ValueScale(torch.device("cpu")), np.zeros(1, bool)
        scale.enable(1, 0.99)
        scale.fixed_unit = 1.0
        for reward in rewards:
            scale.observe(Step(None, None, np.array([reward]), None, no, no))
        return scale.stretch.straight

    assert end_after([0.1] * 500) == end_after([1e4] + [0] * 500) == end_after([-9] * 500) == 30
    assert 200 < end_after([1.0] * 500) < 400
