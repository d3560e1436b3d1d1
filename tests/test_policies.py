from math import e, inf

import numpy as np
import pytest

from deeprl.policies import UCB, Boltzmann, EpsilonGreedy, Greedy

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
