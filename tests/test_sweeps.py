import json
import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import optuna
import pytest

import deeprl
from deeprl.commands.cli import main
from deeprl.processes.cores import cores
from deeprl.runs.folder import RunFolder
from deeprl.sweeps.pool import run_jobs
from tests.helpers import ROOT, outcome

QUICK = ["device=cpu", "eval.episodes=2", "eval.every=null", "log.clip=false"]
GRID = ["algo=sarsa,q_learning", "env=dice", "steps=300", "seed=range(2)", *QUICK]
COMMAND = [sys.executable, "-m", "deeprl"]
ENV = os.environ | {"PYTHONPATH": str(ROOT)}


@pytest.fixture
def no_workers(monkeypatch):
    """Runs the jobs in this process, for tests that are not about workers, which start slowly."""

    def run_here(jobs, at_once):
        return (job() for _, job in jobs)

    for command in "sweep", "search":
        monkeypatch.setattr(f"deeprl.commands.{command}.run_jobs", run_here)


def test_a_sweep_equals_single_runs_and_finishes_only_what_is_missing(train, capsys):
    sweep = deeprl.sweep(*GRID, run_dir="my sweep")
    assert sweep.table in capsys.readouterr().out and not sweep.failures
    assert [row.split()[1:3] for row in sweep.table.splitlines()[1:]] == [
        ["q_learning", "2"],
        ["sarsa", "2"],
    ]
    kept, lost, cut, last = sweep.runs
    single = train("algo=q_learning env=dice steps=300 seed=1 eval.episodes=2")
    assert last.name == "algo=q_learning,seed=1" and outcome(last) == outcome(single.path)

    before, touched = [outcome(run) for run in sweep.runs], (kept / "summary.json").stat().st_mtime
    shutil.rmtree(lost)
    (cut / "summary.json").unlink()
    deeprl.sweep(*GRID, "device=auto", run_dir="my sweep", jobs=1)  # the device may change
    assert "2 of 4 runs to train" in capsys.readouterr().out
    assert [outcome(run) for run in sweep.runs] == before
    assert (kept / "summary.json").stat().st_mtime == touched


def test_a_run_that_is_taken_up_follows_new_logging_and_checkpoints(no_workers):
    (run, *_) = deeprl.sweep(*GRID, "threads=2", run_dir="s", jobs=1).runs
    (run / "summary.json").unlink()
    deeprl.sweep(*GRID, "checkpoint.every=null", "log.every=7", run_dir="s", jobs=1)
    settings = RunFolder(run).read_settings()
    assert (settings.checkpoint.every, settings.log.every, settings.threads) == (None, 7, 2)


def test_changed_settings_are_refused_whether_typed_or_in_a_file(no_workers):
    mine = Path("conf/algo/mine.yaml")
    mine.parent.mkdir(parents=True)
    mine.write_text("defaults: [sarsa, _self_]\nlr: 0.5")
    command = ["algo=mine", "env=dice", "steps=100", "seed=0,1", "run_dir=s", *QUICK]
    deeprl.sweep(*command, config_dir="conf", jobs=1)
    with pytest.raises(deeprl.UserError, match="steps=100 and steps=200"):
        deeprl.sweep(*command, "steps=200", config_dir="conf")
    mine.write_text("defaults: [sarsa, _self_]\nlr: 0.25")
    with pytest.raises(deeprl.UserError, match=r"algo\.lr=0\.5, not 0\.25"):
        deeprl.sweep(*command, config_dir="conf")


def test_an_edited_mdp_file_is_refused_by_a_sweep_and_by_a_search(no_workers):
    mine = Path(shutil.copy(ROOT / "examples" / "dice.yaml", "mine.yaml"))
    common = ["algo=q_learning", "env=mdp", "env.path=mine.yaml", "steps=100", *QUICK]
    sweep = partial(deeprl.sweep, *common, run_dir="sweep", jobs=1)
    search = partial(deeprl.search, *common, "algo.lr=0.1,0.2", run_dir="search", trials=1)
    for _ in range(2):
        (row,) = sweep("seed=0,1").table.splitlines()[1:]
        assert row.split()[1:3] == ["q_learning", "2"] and search().best
    mine.write_text(mine.read_text().replace("10", "20"))
    for again in partial(sweep, "seed=0,1"), partial(sweep, "seed=2,3"), search:
        with pytest.raises(deeprl.UserError, match=r"mine\.yaml was edited"):
            again()


def test_a_run_that_fails_or_crashes_stops_no_other(capsys):
    faulty = ["env=gym", "env.id=tests.probes:Faulty-v0", "env.kwargs.fault=crash,exception,none"]
    assert main(["train", "-m", "--jobs=1", "algo=random", "steps=2000", *faulty, *QUICK]) == 1
    out, err = capsys.readouterr()
    assert "status 9" in out and "the user's own bug" in out and "2 of 3 runs failed" in err
    assert [x.parent.name for x in Path("runs").glob("*/*/summary.json")] == [
        "env.kwargs.fault=none"
    ]


def test_runs_share_out_the_cores():
    image = ["env=gym", "env.id=tests.probes:Cue-v0", "env.kwargs.shape=[9,9,3]", "steps=100"]
    for run in deeprl.sweep(*image, "seed=0,1", *QUICK, jobs=2).runs:
        assert json.loads((run / "summary.json").read_text())["threads"] == min(
            8, max(1, cores() // 2)
        )


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("seed=range(1000000000)", "10,000"),
        ("seed=range(0)", "between 1"),
        ("algo.lr=interval(0.1,1)", "deeprl search"),
        ("resume=x", "repeat its command"),
        ("run_dir=taken", "holds no sweep"),
        ("hydra/launcher=nope", "hydra/launcher"),
    ],
)
def test_bad_sweeps_are_refused(overrides, message):
    Path("taken/thesis").mkdir(parents=True)
    with pytest.raises(deeprl.UserError, match=message):
        deeprl.sweep(overrides)
    assert list(Path().iterdir()) == [Path("taken")]


def test_a_signal_saves_the_runs_in_progress():
    command = ["algo=sarsa", "env=taxi", "steps=1e9", "seed=0,1,2", "run_dir=s", "--jobs=2", *QUICK]
    process = subprocess.Popen([*COMMAND, "train", "-m", *command], env=ENV, stderr=subprocess.PIPE)
    while len(list(Path("s").glob("*/episodes.csv"))) < 2 and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(signal.SIGTERM)
    assert b"run_dir=s" in process.communicate()[1] and process.returncode == 143
    assert len(list(Path("s").glob("*/checkpoint/state.safetensors"))) == 2


def test_sweeps_and_searches_leave_the_callers_process_as_it_was(no_workers):
    before = list(sys.path), dict(os.environ), optuna.logging.get_verbosity()
    small = ["algo=sarsa", "env=dice", "steps=10", "algo.lr=0.1,0.2", *QUICK]
    assert not deeprl.sweep(*small, "hydra/launcher=basic").failures
    deeprl.search(*small, trials=1)
    assert before == (sys.path, os.environ, optuna.logging.get_verbosity())


def launched(*launcher, prefix=()):
    faulty = ["env=gym", "env.id=tests.probes:Faulty-v0", "env.kwargs.fault=exception,none"]
    command = [*COMMAND, "train", "-m", "algo=random", "steps=2000", *faulty, *QUICK, "run_dir=s"]
    done = subprocess.run([*prefix, *command, *launcher], env=ENV, capture_output=True, text=True)
    assert "1 of 2 runs failed" in done.stderr and "the user's own bug" in done.stdout, done.stderr
    assert Path("s/env.kwargs.fault=none/summary.json").exists() and Path("s/.launcher").is_dir()


def test_a_sweep_through_submitit():
    launched("hydra/launcher=submitit_local")
    assert list(Path("s/.launcher/.submitit").rglob("*_result.pkl"))


# Ray contacts outside addresses, so it gets a network of its own. The ioctl switches loopback on.
_THEN_RUN = """
import fcntl, os, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))
assert [name for _, name in socket.if_nameindex()] == ["lo"]
os.execvp(sys.argv[1], sys.argv[1:])
"""
LOOPBACK_ONLY = ["unshare", "--map-root-user", "--net", sys.executable, "-c", _THEN_RUN]


def can_isolate():
    return shutil.which("unshare") and not subprocess.run([*LOOPBACK_ONLY, "true"]).returncode


@pytest.mark.skipif(not find_spec("ray") or not can_isolate(), reason="needs Ray and unshare")
def test_a_sweep_through_ray():
    launched("hydra/launcher=ray", "+hydra.launcher.ray.init.num_cpus=2", prefix=LOOPBACK_ONLY)


def test_a_missing_ray_launcher_gets_its_install_command(monkeypatch):
    monkeypatch.setattr("deeprl.config.launcher.distributions", lambda name: [])
    with pytest.raises(deeprl.UserError, match="pip install --no-deps hydra-ray-launcher"):
        deeprl.sweep(*GRID, "hydra/launcher=ray", run_dir="s")


SEARCH = [
    "algo=q_learning",
    "env=cartpole",
    "steps=2000",
    "algo.lr=tag(log,interval(1e-3,1.0))",
    "algo.bins=range(2,9,2)",
    "algo.lr_power=0,0.5",
    "eval.every=250",
    "eval.episodes=3",
    "log.clip=false",
    "run_dir=s",
]


def test_a_search_prunes_and_resumes(no_workers, monkeypatch):
    with pytest.raises(deeprl.UserError, match="No trial"):
        deeprl.search(*SEARCH, "env=cartpol", trials=1)
    first = deeprl.search(*SEARCH, trials=6, jobs=1)
    early = [(trial.params, trial.state) for trial in first.study.trials]
    cut = first.study.ask(first.study.trials[0].distributions)  # as a kill would leave it
    monkeypatch.setattr("deeprl.commands.search.run_jobs", run_jobs)  # the rest goes to a worker
    second = deeprl.search(*SEARCH, trials=12, jobs=1)
    trials = second.study.trials
    assert [(trial.params, trial.state) for trial in trials[:6]] == early
    assert len(trials) == 13 and trials[7].params == cut.params

    pruned = [trial.number for trial in trials if trial.state.name == "PRUNED"]
    assert json.loads(Path(f"s/trial-{pruned[0]}/summary.json").read_text())["steps"] < 2000
    best = deeprl.train(*second.best, run_dir="best")
    assert best.summary["eval_return_mean"] == second.study.best_value
    with pytest.raises(deeprl.UserError, match="settings changed"):
        deeprl.search(*SEARCH, "algo.gamma=0.9,0.99")
