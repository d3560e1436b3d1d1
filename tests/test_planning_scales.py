"""Planners are exact whatever the sizes of the rewards, and linear however actions are named."""

import itertools
import random
import tracemalloc
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import yaml

import deeprl
from deeprl.envs.finite import MDPEnv
from deeprl.errors import UserError
from deeprl.planning import (
    mdp_from_functions,
    mdp_from_table,
    policy_evaluation,
    policy_iteration,
    read_mdp,
    value_iteration,
)
from tests.test_planning import planners


def sure(to, reward=0):
    return [(1, to, reward)]


def choice_in_start(solution):
    return solution.mdp.actions[solution.policy[0]]


@pytest.mark.parametrize("huge", [-1e9, -1e18, 1e18])
@planners
def test_a_huge_value_elsewhere_hides_no_small_gain(solve, huge):
    table = {
        "s": {"now": sure("end", 1), "later": sure("t")},
        "t": {"take": sure("end", 1.5), "fall": sure("end", -abs(huge))},
        "far": {"pay": sure("s", huge)},
    }
    solution = solve(mdp_from_table(table, "s", ["end"]))
    assert (solution.start_value, choice_in_start(solution)) == (1.5, "later")


@planners
def test_a_huge_value_elsewhere_does_not_stop_the_sum_early(solve):
    table = {"s": {"stay": sure("s", 1), "fall": sure("pit")}, "pit": {"pay": sure("end", -1e12)}}
    assert solve(mdp_from_table(table, "s", ["end"], 0.99)).start_value == pytest.approx(100, 1e-12)


@planners
def test_a_huge_cost_on_every_path_hides_no_small_gain(solve):
    table = {
        "s": {"now": sure("end", 1 - 1e12), "later": sure("t", 1.5), "wait": sure("s", -1)},
        "t": {"pay": sure("end", -1e12)},
    }
    solution = solve(mdp_from_table(table, "s", ["end"]))
    assert (solution.start_value, choice_in_start(solution)) == (1.5 - 1e12, "later")


@planners
def test_a_small_endless_gain_is_refused_beside_a_huge_reward(solve):
    table = {"s": {"loop": sure("s", 1e-6), "go": sure("t")}, "t": {"pay": sure("end", -1e15)}}
    mdp = mdp_from_table(table, "s", ["end"])
    for attempt in solve, lambda mdp: policy_evaluation(mdp, [0, 2, 0]):
        with pytest.raises(UserError, match=r"'loop' in state 's'.*unbounded"):
            attempt(mdp)


@planners
def test_rounded_probabilities_and_fair_gambles_earn_nothing(solve):
    spin = [(0.3333334, "s", reward) for reward in (0.1, 0.2, -0.3)]
    solution = solve(mdp_from_table({"s": {"spin": spin, "go": sure("end", 5)}}, "s", ["end"]))
    assert (solution.start_value, choice_in_start(solution)) == (pytest.approx(5), "go")


def exact_values(table, policy, gamma):
    """By Gauss-Jordan elimination over fractions. None if the policy loops and earns for ever."""
    size = len(table)
    moves = [table[s][policy[s]] for s in range(size)]
    reach = [{to for _, to, _ in outcomes} for outcomes in moves] + [set()]
    for _ in range(size):
        reach = [near.union(*(reach[to] for to in near)) for near in reach]
    rows = []
    for s, outcomes in enumerate(moves):
        row = [Fraction(s == t) for t in range(size)]
        row.append(sum(Fraction(p) * Fraction(reward) for p, _, reward in outcomes))
        endless = gamma == 1 and all(s in reach[to] for to in reach[s])
        if endless and row[-1]:
            return None
        for p, to, _ in outcomes:
            if to < size and not endless:
                row[to] -= Fraction(gamma) * Fraction(p)
        rows.append(row)
    for s in range(size):
        pivot = [x / rows[s][s] for x in rows[s]]
        rows = [[x - row[s] * y for x, y in zip(row, pivot, strict=True)] for row in rows]
        rows[s] = pivot
    return [row[-1] for row in rows]


def random_table(rng, size=4):
    """State `size` is the end. A reward lies between 1e-6 and 1e15, or is 0."""

    def reward():
        scale = rng.choice([0, 0, 0, 1, 1, 1, 1e-6, 1e4, 1e9, 1e15])
        return scale * rng.uniform(-1.5, 0.7)

    def outcomes(state):
        chances = rng.choice([[1], [1], [0.5, 0.5], [0.875, 0.125]])
        return [(p, rng.randint(rng.choice([0, state + 1]), size), reward()) for p in chances]

    return {s: {(s, a): outcomes(s) for a in range(rng.randint(1, 3))} for s in range(size)}


def check_against_fractions(seed, gamma):
    table = random_table(random.Random(seed))
    mdp = mdp_from_table(table, 0, [len(table)], gamma)
    try:
        solutions = [policy_iteration(mdp), value_iteration(mdp)]
    except UserError:
        for solve in policy_iteration, value_iteration:
            with pytest.raises(UserError, match="unbounded"):
                solve(mdp)
        assert None in (exact_values(table, x, gamma) for x in itertools.product(*table.values()))
        return False
    policies = {x: exact_values(table, x, gamma) for x in itertools.product(*table.values())}
    best = np.max([values for values in policies.values() if values], axis=0).astype(float)
    for solution in solutions:
        chosen = tuple(mdp.actions[a] for a in solution.policy[:-1])
        for values in solution.values[:-1], policy_evaluation(mdp, solution.policy)[:-1]:
            assert values == pytest.approx(best, rel=1e-9, abs=1e-18), seed
        assert np.array(policies[chosen], float) == pytest.approx(best, rel=1e-9, abs=1e-18), seed
    return True


@pytest.mark.parametrize("gamma", [0.5, 0.99, 1])
def test_every_value_and_choice_matches_exact_arithmetic(gamma):
    assert sum(check_against_fractions(seed, gamma) for seed in range(40)) >= 20


@pytest.mark.parametrize(("gamma", "value"), [(1, -1e4), (0.99, -100)])
def test_model_based_monte_carlo_plans_exactly(train, gamma, value):
    Path("toll.yaml").write_text(
        f"gamma: {gamma}\nstart: s\nends: [end]\nstates:\n"
        "  s: {wait: {to: s, reward: -1}, pay: {to: end, reward: -1e4}, fall: {to: pit}}\n"
        "  pit: {pay: {to: end, reward: -1e15}}\n"
    )
    run = train("algo=model_based_mc env=mdp env.path=toll.yaml steps=1000")
    assert run.agent.q_values(0).max() == pytest.approx(value, rel=1e-9)


def corridor(size, prize=2):
    """Each state has its own names for stopping, for going back and for going on."""
    return {
        s: {
            f"stop{s}": sure(size, 1),
            f"back{s}": sure(max(s - 1, 0)),
            f"on{s}": sure(s + 1, prize * (s == size - 1)),
        }
        for s in range(size)
    }


@planners
def test_own_action_names_cost_linear_memory_and_few_iterations(solve):
    size = 3_000
    table = corridor(size)
    tracemalloc.start()
    mdp = mdp_from_functions(0, table.get, lambda s, a: table[s][a], lambda s: s == size)
    solution = solve(mdp)
    state = mdp.states.index(7)
    on = mdp.actions.index("on7")
    assert solution.start_value == 2 and solution.policy[state] == on
    assert solution.q.shape == (size + 1, 3 * size)
    assert (solution.q[state, on], solution.q[0, on], solution.q[state][on - 2]) == (2, -np.inf, 1)
    assert (solution.q.argmax(1) == solution.policy).all()
    assert solution.q.max(axis=1) == pytest.approx(policy_evaluation(mdp, solution.policy))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2_000 * size
    assert solution.iterations < (size / 2 if solve is value_iteration else 20)


def test_states_that_are_linked_at_random_are_solved_without_factors(monkeypatch):
    rng, size = random.Random(0), 3_000

    def gamble():
        return [(0.25, rng.randrange(size), rng.random()) for _ in range(4)]

    table = {s: {(s, a): gamble() for a in range(2)} for s in range(size)}
    mdp = mdp_from_table(table, 0, gamma=0.9)
    monkeypatch.delattr("deeprl.planning.evaluation._by_factors")
    assert policy_iteration(mdp).values == pytest.approx(value_iteration(mdp).values, rel=1e-12)


def test_a_sparse_q_reads_like_the_array():
    q = policy_iteration(mdp_from_table(corridor(600), 0, [600], 0.999)).q
    dense, some = np.asarray(q), np.array([0, 5, 600])
    assert not isinstance(q, np.ndarray)
    for index in np.s_[3, -1, 2:5, some, (some, some), (4, 13), (4, slice(9, 15)), (slice(9), 4)]:
        np.testing.assert_array_equal(q[index], dense[index], strict=True)
    assert (q > 1).sum() == (dense > 1).sum() and q.T.shape == dense.T.shape
    assert q.max() == dense.max() and (np.argmax(q, axis=1) == dense.argmax(1)).all()


def test_a_small_mdp_keeps_one_number_for_each_name():
    env = MDPEnv(mdp_from_table(corridor(5), 1, [5]))
    assert np.flatnonzero(env.reset()[1]["action_mask"]).tolist() == [3, 4, 5]
    with pytest.raises(UserError, match="'stop0' in state 1 is not allowed"):
        env.step(0)


def write_mdp(table, start):
    states = {
        s: {a: {"to": to, "reward": reward} for a, [(_, to, reward)] in actions.items()}
        for s, actions in table.items()
    }
    content = {"start": start, "ends": [len(table)], "gamma": 0.9, "states": states}
    Path("own.yaml").write_text(yaml.dump(content, Dumper=yaml.CDumper, sort_keys=False))


@pytest.mark.parametrize("algo", ["value_iteration", "q_learning steps=3000"])
def test_agents_count_each_states_own_actions_from_zero(train, algo):
    write_mdp(corridor(700), start=698)
    run = train(f"algo={algo} env=mdp env.path=own.yaml")
    assert run.summary["eval_return_mean"] == 2 and len(run.agent.q_values(698)) == 3
    mdp = read_mdp("own.yaml")
    assert mdp.action_name(698, run.agent.act(698)) == "on698"


def test_a_plan_with_one_number_for_each_of_many_names_is_stored_sparsely(train):
    write_mdp(corridor(700), start=698)
    run = train("algo=policy_iteration env=mdp env.path=own.yaml env.kwargs.numbered_by_name=true")
    assert deeprl.evaluate(run).mean == 2 and run.agent.q_values(698).argmax() == 3 * 698 + 2
    assert (run.path / "agent.safetensors").stat().st_size < 100_000
