"""Planners against published values, and against each other."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from deeprl.envs.textbook import dice, gridworld, volcano
from deeprl.errors import UserError
from deeprl.planning import (
    mdp_from_env,
    mdp_from_functions,
    mdp_from_table,
    policy_evaluation,
    policy_iteration,
    value_iteration,
)
from deeprl.reports.pictures import _grid

planners = pytest.mark.parametrize("solve", [value_iteration, policy_iteration])


def test_dice_game():
    values = [policy_evaluation(dice().mdp, {"in": action})[0] for action in ("stay", "quit")]
    assert values == pytest.approx([12, 10])


@pytest.mark.parametrize(
    ("slip", "after_ten", "converged"),
    [(0, 20, 20), (0.1, 13.6815, 13.7762), (0.2, 7.0653, 7.4810), (0.3, 1.8570, 1.9033)],
)
@planners
def test_volcano(solve, slip, after_ten, converged):
    mdp = volcano(slip).mdp
    assert value_iteration(mdp, sweeps=10).start_value == pytest.approx(after_ten, abs=5e-5)
    solution = solve(mdp)
    assert solution.start_value == pytest.approx(converged, abs=5e-5)
    # At slip 0 every move ties with walking into a wall, and the policy must still arrive.
    assert policy_evaluation(mdp, solution.q.argmax(1)) == pytest.approx(solution.values)


def test_random_policies_of_figures_3_2_and_4_1():
    jumps = [
        [3.3, 8.8, 4.4, 5.3, 1.5],
        [1.5, 3.0, 2.3, 1.9, 0.5],
        [0.1, 0.7, 0.7, 0.4, -0.4],
        [-1.0, -0.4, -0.4, -0.6, -1.2],
        [-1.9, -1.3, -1.2, -1.4, -2.0],
    ]
    corners = [[0, -14, -20, -22], [-14, -18, -20, -20], [-20, -20, -18, -14], [-22, -20, -14, 0]]
    assert policy_evaluation(gridworld("jumps").mdp) == pytest.approx(np.ravel(jumps), abs=0.051)
    assert policy_evaluation(gridworld().mdp) == pytest.approx(np.ravel(corners))


@planners
def test_optimal_values_of_figure_3_5(solve):
    expected = [
        [22.0, 24.4, 22.0, 19.4, 17.5],
        [19.8, 22.0, 19.8, 17.8, 16.0],
        [17.8, 19.8, 17.8, 16.0, 14.4],
        [16.0, 17.8, 16.0, 14.4, 13.0],
        [14.4, 16.0, 14.4, 13.0, 11.7],
    ]
    assert solve(gridworld("jumps").mdp).values == pytest.approx(np.ravel(expected), abs=0.051)


@pytest.mark.parametrize(
    ("id", "gamma", "value"),
    [
        ("FrozenLake-v1", 0.99, 0.54202593),
        ("FrozenLake-v1", 1, 14 / 17),
        ("CliffWalking-v1", 1, -13),
        ("Taxi-v4", 1, 7.93),
    ],
)
@planners
def test_gymnasiums_tables(solve, id, gamma, value):
    mdp = mdp_from_env(gym.make(id), gamma)
    solution = solve(mdp)
    assert solution.start_value == pytest.approx(value, abs=1e-8)
    assert mdp.start @ policy_evaluation(mdp, solution.policy) == pytest.approx(value, abs=1e-8)


def test_frozenlakes_best_chance_within_its_time_limit():
    mdp = mdp_from_env(gym.make("FrozenLake-v1"))
    assert value_iteration(mdp, sweeps=100).start_value == pytest.approx(0.7442, abs=5e-5)


@planners
def test_idling_beats_a_gain_that_costs_more_later(solve):
    table = {"a": {"go": [(1, "b", 10)], "wait": [(1, "a", 0)]}, "b": {"pay": [(1, "end", -20)]}}
    solution = solve(mdp_from_table(table, "a", ["end"]))
    assert solution.values.tolist() == [0, -20, 0]
    assert solution.mdp.actions[solution.policy[0]] == "wait"


@pytest.mark.parametrize(
    "b",
    [
        {"wait": [(1, "b", 0)], "loop": [(1, "b", 1)]},
        {"loop": [(1, "b", -1)]},
        {"wait": [(1, "b", 0)], "loop": [(1, "a", 0.001)]},
    ],
)
@planners
def test_unbounded_values_name_the_state_and_action(solve, b):
    a = {"wait": [(1, "a", 0)], "on": [(1, "b", 0)], "quit": [(1, "end", 5)]}
    with pytest.raises(UserError, match=r"'loop' in state 'b'.*unbounded"):
        solve(mdp_from_table({"a": a, "b": b}, "a", ["end"]))


outcomes = st.lists(
    st.tuples(st.integers(0, 3), st.sampled_from([0, 0, 1, -2])), min_size=1, max_size=2
)
tables = st.lists(st.lists(outcomes, min_size=1, max_size=2), min_size=3, max_size=3)


@settings(max_examples=150)
@given(rows=tables, gamma=st.sampled_from([0.5, 0.9, 1]))
def test_both_planners_find_the_best_of_all_policies(rows, gamma):
    table = {
        s: {a: [(1 / len(ways), *way) for way in ways] for a, ways in enumerate(actions)}
        for s, actions in enumerate(rows)
    }
    mdp = mdp_from_table(table, 0, [3], gamma)
    try:
        exact = policy_iteration(mdp)
    except UserError:
        with pytest.raises(UserError, match="unbounded"):
            value_iteration(mdp)
        return
    iterated = value_iteration(mdp)
    assert iterated.values == pytest.approx(exact.values, abs=1e-7)
    for solution in exact, iterated:
        assert policy_evaluation(mdp, solution.policy) == pytest.approx(exact.values, abs=1e-7)
    for policy in itertools.product(*table.values(), [0]):
        try:
            assert (policy_evaluation(mdp, policy) <= exact.values + 1e-7).all()
        except UserError:
            assert gamma == 1


def test_an_mdp_from_functions():
    # Walk one block in a minute, or try a tram that doubles the block half of the time.
    mdp = mdp_from_functions(
        start=1,
        actions=lambda s: ["walk"] + ["tram"] * (2 * s <= 10),
        outcomes=lambda s, a: [(1, s + 1, -1)] if a == "walk" else [(0.5, 2 * s, -2), (0.5, s, -2)],
        is_end=lambda s: s == 10,
    )
    assert value_iteration(mdp).start_value == pytest.approx(-8)
    with pytest.raises(UserError, match=r"'tram' in state \d+ is not allowed"):
        policy_evaluation(mdp, lambda state: "tram")


@pytest.mark.parametrize("name", ["Dice", "Volcano", "Gridworld", "Bandit"])
def test_our_environments_pass_gymnasiums_checker(name):
    check_env(gym.make(f"deeprl/{name}-v0").unwrapped, skip_render_check=True)


def test_playing_an_mdp_gives_its_value(train):
    run = train("algo=value_iteration env=volcano env.kwargs.slip=0.2 eval.episodes=4000")
    assert run.summary["eval_return_mean"] == pytest.approx(7.481, abs=1.2)


def test_the_volcanos_picture_tells_its_ends_apart():
    env = volcano()
    (axes, _) = _grid(env, env.mdp, np.zeros(12), ["up"] * 12).axes
    labels = {text.get_text() for text in axes.texts}
    assert labels >= {"lava\npays -50", "view\npays 20", "village\npays 2"}
    assert len(set(axes.images[0].get_array().compressed())) == 3
