import json
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import deeprl
from deeprl.cli import main
from deeprl.comparing.groups import find_groups
from deeprl.comparing.plotting import draw, smoothed
from deeprl.comparing.statistics import estimate
from deeprl.runs.records import read_episodes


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
