import numpy as np
import pytest
from scipy import sparse

from deeprl.envs.finite import MDPEnv
from deeprl.errors import UserError
from deeprl.planning import mdp_from_arrays, policy_iteration, value_iteration

# The forest of the MDP toolboxes: wait, or cut.
P = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
R = np.array([[0, 0], [0, 1], [4, 2]])
BY_OUTCOME = R.T[:, :, None].repeat(3, axis=2)


def each(kind, arrays):
    return [kind(array) for array in arrays]


@pytest.mark.parametrize(
    ("moves", "rewards"),
    [
        (P, R),
        (P.tolist(), R.tolist()),
        (P.astype(np.float32), sparse.csr_matrix(R)),
        (each(sparse.csr_matrix, P), BY_OUTCOME),
        (np.array(each(sparse.csc_matrix, P)), each(sparse.coo_array, BY_OUTCOME)),
        (tuple(each(sparse.lil_array, P)), np.array(each(sparse.csr_matrix, BY_OUTCOME))),
        (P, [0, 0, 4]),
    ],
)
def test_the_forest_in_every_form(moves, rewards):
    solution = value_iteration(mdp_from_arrays(moves, rewards, gamma=0.9))
    assert solution.values == pytest.approx([26.244, 29.484, 33.484])
    assert solution.policy.tolist() == [0, 0, 0]


def test_rewards_by_state_and_action_are_not_transposed_when_both_counts_are_equal():
    mdp = mdp_from_arrays([np.eye(2)] * 2, [[1, 2], [3, 4]], start=[0.5, 0.5], gamma=0)
    assert policy_iteration(mdp).q.tolist() == [[1, 2], [3, 4]]


def test_absorbing_states_end_episodes_and_empty_rows_are_not_allowed():
    moves = [[[0, 1, 0], [0, 0, 1], [0, 0, 1]], [[0, 0, 0], [0, 0, 1], [0, 0, 1]]]
    mdp = mdp_from_arrays(moves, [[1, 9], [-np.inf, 2], [0, 0]], start=0)
    assert value_iteration(mdp).q.tolist() == [[3, -np.inf], [-np.inf, 2], [0, 0]]
    env = MDPEnv(mdp)
    env.reset()
    assert [env.step(action)[1:3] for action in (0, 1)] == [(1, False), (2, True)]


def test_sparse_matrices_stay_sparse():
    size = 100_000  # as a dense matrix, 80 GB
    onward = sparse.eye_array(size, k=1)
    mdp = mdp_from_arrays([onward], [-onward], start=0)
    assert policy_iteration(mdp).start_value == 1 - size


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"P": P.transpose(1, 0, 2)}, "swap its first two axes"),
        ({"P": P[0]}, "a square matrix"),
        ({"P": None}, "a square matrix"),
        ({"P": P * 0.9}, "Action 0 in state 0 has probabilities that sum to 0.9"),
        ({"R": R.T}, r"shape \(2, 3\).*must be \(3, 2\)"),
        ({"R": BY_OUTCOME[:1]}, r"shape \(1, 3, 3\)"),
        ({"R": R * np.nan}, "not finite"),
        ({"R": 1}, "R must be"),
        ({"start": 0.9}, "start must name states from 0 to 2"),
        ({"start": [1, 0]}, "start must be a state"),
        ({"ends": [3]}, "ends must name"),
    ],
)
def test_a_mistake_is_named(change, message):
    with pytest.raises(UserError, match=message):
        mdp_from_arrays(**{"P": P, "R": R} | change)
