"""Numbers in an episode's last info, and episodes.csv as people save it again."""

import csv
import shutil
import signal

import gymnasium as gym
import numpy as np
import pytest

import deeprl
from deeprl.commands.cli import main
from deeprl.runs.episode_log import read_episodes
from deeprl.runs.interrupts import Interrupted
from tests.helpers import curves, episodes, outcome

ODD_KEY = '=coût, "net"\n;'


class Reporting(gym.Env):
    """Two-step episodes. State 1 is a success, and has a cost. One state in 50 has an odd key."""

    observation_space = action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.state = 0, int(self.np_random.integers(2))
        return self.state, {}

    def step(self, action):
        self.time += 1
        info = {"is_success": self.state == 1, "time": self.time, "name": "text"}
        if self.state == 1:
            info["cost"] = np.float32(2.5)
        if self.np_random.random() < 0.02:
            info[ODD_KEY] = 7
        return self.state, self.state / 2, self.time == 2, False, info


gym.register("Reporting-v0", Reporting)
REPORTING = "algo=q_learning env=gym env.id=Reporting-v0 steps=800 log.every=10 eval.episodes=20"


def train_reporting(run_dir, **settings):
    quick = "device=cpu threads=1 log.quiet=true log.clip=false eval.every=null"
    return deeprl.train(*f"{REPORTING} {quick}".split(), run_dir=run_dir, **settings)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return train_reporting(tmp_path_factory.mktemp("whole"))


@pytest.fixture(scope="module")
def half(tmp_path_factory):
    stop = [lambda progress: progress.step == 400 and signal.raise_signal(signal.SIGINT)]
    with pytest.raises(Interrupted):
        train_reporting(folder := tmp_path_factory.mktemp("half"), callbacks=stop)
    return folder


def test_info_reaches_the_csv_tensorboard_and_the_summary(whole, capsys):
    run = whole
    table, success = run.episodes, run.episodes["return"] == 1
    assert set(table) - {"step", "seconds", "return", "length"} == {
        f"info/{key}" for key in ("is_success", "time", "cost", ODD_KEY)
    }
    np.testing.assert_equal(table["info/is_success"], success)
    np.testing.assert_equal(table["info/time"], 2)
    np.testing.assert_equal(table["info/cost"], np.where(success, 2.5, np.nan))
    assert np.isnan(table[f"info/{ODD_KEY}"][:5]).all() and np.nanmax(table[f"info/{ODD_KEY}"]) == 7
    with (run.path / "episodes.csv").open(encoding="utf-8", newline="") as file:
        assert {row["info/cost"] for row in csv.DictReader(file)} == {"", "2.5"}

    np.testing.assert_allclose(run.history["info/is_success"].value, success.reshape(-1, 5).mean(1))
    assert set(run.history["info/cost"].value) == {2.5}
    info = run.summary["eval_info"]
    assert (info["is_success"], info["cost"]) == (run.summary["eval_return_mean"], 2.5)
    assert run.history["eval/info/is_success"].value == pytest.approx([info["is_success"]])
    assert deeprl.evaluate(run).info == info
    assert main(["evaluate", str(run.path)]) == 0
    assert f"is_success {info['is_success']:.4g}" in capsys.readouterr().out


@pytest.mark.parametrize("checkpoint_every", [26, 333])
def test_info_resumes_exactly(whole, checkpoint_every):
    stop = [lambda progress: progress.step == checkpoint_every // 10 * 10 + 10 and 1 / 0]
    with pytest.raises(ZeroDivisionError):
        train_reporting("run", checkpoint={"every": checkpoint_every}, callbacks=stop)
    resumed = deeprl.train(resume="run")
    assert outcome(resumed.path) == outcome(whole.path)
    assert list(resumed.episodes) == list(whole.episodes)
    np.testing.assert_equal(resumed.episodes | {"seconds": 0}, whole.episodes | {"seconds": 0})


def resaved(path, change=lambda rows: rows, encoding="utf-8", end=None, **dialect):
    with path.open(encoding="utf-8", newline="") as file:
        rows = change(list(csv.reader(file)))
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    if end is not None:
        path.write_bytes(path.read_bytes().rstrip() + end)


def with_decimal_commas(rows):
    return [rows[0], *([cell.replace(".", ",") for cell in row] for row in rows[1:])]


@pytest.mark.parametrize(
    "form",
    [
        {},  # the csv module ends lines with CRLF
        {"encoding": "utf-8-sig", "quoting": csv.QUOTE_ALL},
        {"end": b""},
        {"end": b"\r\n,,,\r\n\r\n"},
        {"end": b"\n40"},  # the start of step 402's row, which a kill cut short
        {"delimiter": ";", "change": with_decimal_commas},
        {"change": lambda rows: [row[::-1] for row in [rows[0], *rows[:0:-1]]]},
        {"change": lambda rows: [[*rows[0], "note"], *([*row, "a, b"] for row in rows[1:])]},
    ],
)
def test_resume_keeps_every_row_of_a_csv_that_was_saved_again(whole, half, form, tmp_path):
    shutil.copytree(half, "run")
    resaved(tmp_path / "run" / "episodes.csv", **form)
    resumed = deeprl.train(resume="run")
    assert (episodes("run"), curves("run")) == (episodes(whole.path), curves(whole.path))
    np.testing.assert_equal(resumed.episodes | {"seconds": 0}, whole.episodes | {"seconds": 0})


def test_a_decimal_comma_among_commas_is_not_misread(tmp_path):
    (tmp_path / "episodes.csv").write_text("step,seconds,return,length\n2,0.1,1,5,2\n")
    with pytest.raises(deeprl.UserError, match="more cells"):
        read_episodes(tmp_path / "episodes.csv")
