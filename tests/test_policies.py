from itertools import groupby
from math import e, inf

import numpy as np
import pytest

from deeprl.policies import UCB, Boltzmann, EpsilonGreedy, Greedy, LastingEpsilonGreedy
from deeprl.types import Step

Q = [1.0, -inf, 2.0, 2.0]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (Greedy(), [0, 0, 0.5, 0.5]),
        (EpsilonGreedy(end=0.3), [0.1, 0, 0.45, 0.45]),
        (Boltzmann(final_temperature=1.0), np.array([1, 0, e, e]) / (1 + 2 * e)),
        # 1 + 2 √(ln 104 / 2) = 4.05 beats 2 + 2 √(ln 104 / 50) = 2.61.
        (UCB(c=2), [1, 0, 0, 0]),
    ],
)
def test_choices_follow_the_stated_probabilities(policy, expected):
    counts = [2, 0, 50, 51]
    assert policy.probabilities(Q, counts) == pytest.approx(expected)
    shares = np.bincount([policy.choose(Q, counts) for _ in range(10_000)], minlength=4) / 10_000
    assert shares == pytest.approx(expected, abs=0.015)
    assert shares[1] == 0


def test_ucb_tries_each_allowed_action_first():
    assert UCB().choose(Q, [0, 0, 5, 5]) == 0


def test_epsilon_falls_and_stays():
    policy, seen = EpsilonGreedy(1.0, 0.1, decay_steps=100), []
    for step in 0, 50, 100, 10**6:
        policy.step = step
        seen.append(policy.epsilon)
    assert seen == pytest.approx([1, 0.55, 0.1, 0.1])


def test_a_batch_respects_its_mask():
    actions = Greedy()(np.array([[1, 2], [1, 2]]), np.array([[True, True], [True, False]]))
    assert actions.tolist() == [1, 0]


def test_a_random_action_lasts_k_steps_or_more_with_probability_one_over_k():
    policy, q = LastingEpsilonGreedy(end=1.0, longest=5), np.zeros((1, 300))
    lengths = np.array([len(list(x)) for _, x in groupby(policy(q)[0] for _ in range(8_000))])
    shares = [np.mean(lengths >= k) for k in range(1, 7)]
    assert shares == pytest.approx([1, 1 / 2, 1 / 3, 1 / 4, 1 / 5, 0], abs=0.025)


def test_each_environment_has_its_own_epsilon_for_each_part_of_an_action():
    policy = LastingEpsilonGreedy(end=0.5, longest=1, spread=2.0)
    q = np.broadcast_to([1.0, 0.0], (3, 2, 2))
    worse = np.mean([policy(q) for _ in range(4_000)], 0)
    np.testing.assert_allclose(2 * worse, [[0.5] * 2, [0.25] * 2, [0.125] * 2], atol=0.04)


def test_a_held_action_is_dropped_once_it_is_masked():
    policy, random = LastingEpsilonGreedy(end=1.0), np.random.default_rng(0)
    for _ in range(200):
        mask = random.permuted(np.tile([True, True, False], (4, 1)), axis=1)
        assert mask[range(4), policy(np.zeros((4, 3)), mask)].all()


def test_with_no_holding_and_no_spread_it_is_epsilon_greedy():
    plain, lasting = EpsilonGreedy(end=0.3), LastingEpsilonGreedy(end=0.3, longest=1, spread=0.0)
    for q in np.random.default_rng(0).normal(size=(50, 4, 3)):
        assert plain(q).tolist() == lasting(q).tolist()


def paying(*rewards, terminated=False, truncated=False):
    each = np.ones(len(rewards), bool)
    return Step(None, None, np.array(rewards), None, each & terminated, each & truncated)


@pytest.mark.parametrize("end", ["terminated", "truncated"])
def test_a_held_action_ends_with_its_episode(end):
    policy, q = LastingEpsilonGreedy(end=0.0, decay_steps=1), np.tile([1.0, 0.0], (2, 50, 1))
    policy(q)
    policy.advance(1)
    policy.observe(paying(0, 0, **{end: np.array([True, False])}))
    assert policy(q).any(1).tolist() == [False, True]


@pytest.mark.parametrize(
    ("usual", "step", "searching"),
    [
        (-1, paying(-1, -1, -1, truncated=True), True),
        (0, paying(0, 0, 0, terminated=True), True),
        (0, paying(0, 1, 0), True),
        (0, paying(1, -1, 0), False),
        (-1, paying(-1, -1, -1, terminated=True), False),
    ],
)
def test_two_environments_in_three_search_until_rewards_stand_out(usual, step, searching):
    policy, q = LastingEpsilonGreedy(end=0.0, clues=2), np.tile([1.0, 0.0], (3, 50, 1))
    policy.observe(paying(usual, usual, usual))
    policy.observe(step)
    assert policy(q).any(1).tolist() == [searching, searching, False]


def test_only_one_of_two_searching_environments_holds_its_actions():
    policy = LastingEpsilonGreedy(end=0.0, clues=1)
    actions = np.array([policy(np.zeros((2, 300))) for _ in range(1_000)])
    lasting, independent = (actions[1:] == actions[:-1]).mean(0)
    assert lasting > 0.7 and independent < 0.02
