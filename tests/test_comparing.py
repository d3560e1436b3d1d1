import json
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import deeprl
from deeprl.commands.cli import main
from deeprl.reports.comparison.curves import draw, smoothed
from deeprl.reports.comparison.table import estimate
from deeprl.runs.episode_log import read_episodes
from deeprl.runs.results import find_groups
from tests.helpers import ROOT


def write_run(name, score, seed=0, finished=True, env="Env-v0", algo="dqn", **settings):
    """Every episode's return is `score`."""
    folder = Path("runs", name)
    folder.mkdir(parents=True)
    config = {"algo": {"name": algo, **settings}, "env": {"id": env}, "steps": 100, "seed": seed}
    (folder / "config.yaml").write_text(yaml.safe_dump({"format_version": 1} | config))
    rows = "".join(f"{step},{step / 10},{score},10\n" for step in range(10, 101, 10))
    (folder / "episodes.csv").write_text(
        f"step,seconds,return,length\n{rows}{'11' * (not finished)}"
    )
    if finished:
        summary = {"steps": 100, "train_seconds": 10, "eval_return_mean": score}
        (folder / "summary.json").write_text(json.dumps(summary))


def test_the_iqm_drops_a_quarter_at_each_end():
    iqm, low, high = estimate([-1000, 1, 2, 3, 4, 5, 6, 1000])
    assert low < iqm == 3.5 < high


def test_the_interval_covers_the_truth_about_as_often_as_it_says():
    _, low, high = estimate(np.random.default_rng(0).normal(size=(30, 400)))
    assert 0.9 < np.mean((low < 0) & (high > 0)) < 0.98


@given(st.lists(st.tuples(st.integers(1, 50), st.floats(-5, 5)), min_size=1, max_size=80))
def test_smoothing_takes_the_episodes_since_the_last_point_or_the_last_ten(episodes):
    x, returns = np.array(sorted(episodes)).T
    grid = np.linspace(x[0], 60, 5)
    for before, at, value in zip([0, *grid], grid, smoothed(x, returns, grid), strict=False):
        count = max(10, np.sum((x > before) & (x <= at)))
        assert value == pytest.approx(returns[x <= at][-count:].mean(), abs=1e-9)


def test_seeds_are_grouped_and_unfinished_runs_are_shown_but_not_counted():
    for seed, score in enumerate([0, 10, 20, 900]):
        write_run(f"a{seed}", score, seed, lr=10)
    write_run("b", 7, lr=2)
    write_run("cut", 500, seed=9, finished=False, lr=10)
    write_run("other", 1, env="Other-v0", finished=False)
    rows = [line.split() for line in deeprl.plot("runs", "runs/a0").splitlines()[1:]]
    assert rows[0][:5] == ["Env-v0", "dqn", "lr=2", "1", "7"]
    assert rows[1][1:8] == ["dqn", "lr=10", "4", "+", "1", "unfinished", "15"]
    assert rows[2][:5] == ["Other-v0", "dqn", "1", "unfinished", "-"]

    panel, _ = draw(find_groups(["runs"]), "seconds").axes
    drawn = {(line.get_linestyle(), *set(line.get_ydata())) for line in panel.lines}
    assert drawn == {("-", 7), ("-", 15), (":", 500)}
    assert panel.lines[0].get_xdata()[-1] == 10


def test_labels_name_what_was_typed_and_not_what_followed_from_it(train):
    runs = [
        train(f"algo=q_learning env=bandit steps={steps} algo/policy={policy} seed={seed}")
        for steps, policy, seed in [(20, "greedy", 1), (20, "greedy", 2), (40, "boltzmann", 3)]
    ]
    assert [(group.label, len(group.runs)) for group in find_groups(runs)] == [
        ("q_learning policy=Boltzmann steps=40", 1),
        ("q_learning policy=Greedy steps=20", 2),
    ]


def sizes(*paths):
    return [(group.label, len(group.runs)) for group in find_groups(paths)]


def test_linked_runs_count_once_and_loops_end():
    for seed in range(4):
        write_run(f"all/{seed}", seed, seed)
    Path("runs/more").mkdir()
    Path("runs/all/2").rename("runs/more/2")
    Path("runs/chosen").mkdir()
    links = {"a": "../all/0", "again": "../all/0", "b": "../all/1", "more": "../more"}
    for name, target in (links | {"self": ".", "up": "..", "dead": "gone", "knot": "knot"}).items():
        Path("runs/chosen", name).symlink_to(target)
    assert sizes("runs/chosen") == sizes("runs/chosen", "runs/all/0") == [("dqn", 3)]
    assert sizes("runs") == [("dqn", 4)]


@pytest.mark.parametrize(
    ("typed", "count"),
    [
        ("", 1),
        ("env.kwargs.problem=${{seed}}", 1),
        ("env.kwargs.problem={}", 2),
        ("env.kwargs.arms={}", 2),
    ],
)
def test_a_kwarg_is_part_of_the_seed_only_if_it_was_given_as_the_seed(train, typed, count):
    runs = [train(f"algo=random env=bandit steps=5 seed={x} {typed.format(x)}") for x in (2, 3)]
    assert len(find_groups(runs)) == count


def test_runs_are_grouped_by_the_contents_of_their_mdp_file(train):
    runs = []
    for seed, (name, reward) in enumerate([("a", 1), ("a", 1), ("copy", 1), ("a", 2)]):
        Path(name).write_text(
            f"start: s\nends: e\nstates: {{s: {{go: {{to: e, reward: {reward}}}}}}}"
        )
        runs.append(train(f"algo=value_iteration env=mdp env.path={name} seed={seed}"))
    assert sorted(group.figures("return") for group in find_groups(runs)) == [[1, 1, 1], [2]]
    assert all("path=a#" in label for label, _ in sizes(*runs))


def test_runs_scored_on_different_environments_are_kept_apart(train):
    runs = [
        train(f"algo=value_iteration env=volcano seed={seed} {held_out}")
        for seed, held_out in enumerate(["", *["eval.env.kwargs.slip=0.5"] * 2])
    ]
    assert sizes(*runs) == [("value_iteration", 1), ("value_iteration eval.env.kwargs.slip=0.5", 2)]


def test_a_format_1_run_is_grouped_with_a_new_run_of_the_same_command(train):
    old = ROOT / "tests" / "stored" / "format1" / "value_iteration"
    overrides = "algo=value_iteration env=mdp seed=77 eval.max_steps=10000"  # the cap that it had
    new = train(overrides, env={"path": old / "mdp.yaml"})
    assert sizes(old, new) == [("value_iteration", 2)]


def test_a_refinement_that_is_off_does_not_part_a_run_from_older_ones():
    write_run("old", 5)
    write_run("off", 5, loss={"cautious": False}, learner={"averaged_share": 0.0})
    write_run("on", 5, loss={"cautious": True})
    assert sorted(len(group.runs) for group in find_groups(["runs"])) == [1, 2]


def test_a_figure_from_info_is_tabulated_and_drawn():
    write_run("old", 5, algo="old")
    for seed, rate in enumerate([0.5, 1]):
        write_run(f"new{seed}", 5, seed, algo="new")
        folder = Path(f"runs/new{seed}")
        rows = [f"{step},1,5,1,{rate if step % 2 else ''}\n" for step in range(1, 101)]
        (folder / "episodes.csv").write_text(
            "".join(["step,seconds,return,length,info/won\n", *rows])
        )
        summary = json.loads((folder / "summary.json").read_text())
        (folder / "summary.json").write_text(json.dumps(summary | {"eval_info": {"won": rate}}))
    assert [x.split()[-1] for x in deeprl.plot("runs").splitlines()] == ["info/won", "0.75", "-"]
    header, new, old = deeprl.plot("runs", y="won", out="won.png").splitlines()
    assert "IQM of info/won" in header and (new.split()[3], old.split()[3]) == ("0.75", "-")
    (axes,) = draw(find_groups(["runs"]), "steps", "info/won").axes
    assert axes.get_ylabel() == "Training won" and set(axes.lines[0].get_ydata()) == {0.75}
    with pytest.raises(deeprl.UserError, match=r"no figure wins\. Choose from: return, won"):
        deeprl.plot("runs", y="wins")


def test_a_users_text_stays_text_in_a_plot():
    write_run("a", 1, algo=r"_$\oops$ <b>")
    assert main(["plot", "runs", "--out", "a.svg"]) == 0
    assert r"_$\oops$ &lt;b&gt;" in Path("a.svg").read_text("utf-8")


def test_episodes_saved_by_a_spreadsheet_read_the_same():
    write_run("a", 1.5)
    path = Path("runs/a/episodes.csv")
    clean = read_episodes(path)
    quoted = ['"' + line.replace(",", '","') + '"' for line in path.read_text().splitlines()]
    path.write_bytes("\r\n".join([*quoted, ",,,"]).encode("utf-8-sig"))
    np.testing.assert_equal(read_episodes(path), clean)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nowhere", "is not a run"),
        ("runs --out a.txt", "must end in"),
        ("runs --out a.png", "damaged"),
    ],
)
def test_bad_input_is_named(arguments, message, capsys):
    write_run("a", "oops" if message == "damaged" else 1, finished=False)
    assert main(["plot", *arguments.split()]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(("first", "later", "shown"), [(-1750, -22, False), (20, 500, True)])
def test_only_a_start_that_would_flatten_the_curves_is_left_off_the_axis(first, later, shown):
    for name, score in ("a", later), ("b", later - 28):
        write_run(name, score, algo=name)
        rows = [f"{step},1,{first if step < 20 else score},1" for step in range(1, 1001)]
        Path("runs", name, "episodes.csv").write_text(
            "\n".join(["step,seconds,return,length", *rows])
        )
    low, high = draw(find_groups(["runs"]), "steps").axes[0].get_ylim()
    assert low < later - 28 < later < high and (low < first) == shown
    assert shown or high - low < 100
