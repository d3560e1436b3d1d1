"""Whatever stops a run, it keeps what it has learnt and goes on as if nothing had happened."""

import itertools
import os
import random
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

import deeprl
from deeprl.agents import RandomAgent
from deeprl.errors import NotFiniteError
from deeprl.runs import interrupts, training
from deeprl.runs.checkpoints import Checkpoints
from deeprl.runs.interrupts import Interrupted
from tests.helpers import ROOT, outcome

FRAGILE = "env=gym env.id=tests.fragile:Fragile-v0 steps=800 log.every=100 eval.every=400"
SMALL = "env.num_envs=4 algo.warmup_steps=100 algo.update_every=20 algo.batch_size=4"


def saved_step(run="run"):
    return Checkpoints(Path(run, "checkpoint")).load()["envs"]["steps"]


def resumed(run="run", **settings):
    return deeprl.train(resume=run, trust="tests", **settings).path


@pytest.mark.parametrize(
    ("overrides", "fault", "step"),
    [
        (f"algo=dqn {SMALL}", "raise step 150", 596),
        (f"algo=rainbow {SMALL} env.kwargs.max_episode_steps=8", "raise reset 20", None),
        (f"algo=pqn {SMALL}", "raise step 153", 608),
        (f"algo=dqn {SMALL} env.workers=1", "die step 150", 596),
        ("algo=sarsa env.kwargs.inner=Taxi-v4", "raise step 700", 699),
        ("algo=monte_carlo env.kwargs.inner=Taxi-v4", "raise step 700", 699),
        ("algo=linear_sarsa", "raise step 700", 699),
    ],
)
def test_a_failed_environment_loses_no_step(train, overrides, fault, step):
    overrides = f"{FRAGILE} eval.every=null {overrides}"
    expected = outcome(train(overrides).path)
    Path("fault").write_text(fault)
    with pytest.raises(Exception, match=r"Saved at step \d+. To continue:\n.*resume=run trust=te"):
        train(overrides, run_dir="run")
    assert step in (None, saved_step())
    assert outcome(resumed()) == expected


@pytest.mark.parametrize("step", [400, 800])
def test_a_failed_evaluation_loses_no_step(train, step):
    def arm(progress):
        if progress.step == step:
            Path("fault").write_text("raise step 3")

    expected = outcome(train(f"{FRAGILE} algo=sarsa").path)
    with pytest.raises(ConnectionError):
        train(f"{FRAGILE} algo=sarsa", run_dir="run", callbacks=[arm])
    assert saved_step() == step
    assert outcome(resumed()) == expected


@pytest.mark.parametrize("failing_call", [2, 4, 8, 9])  # logs and evaluations, the last ones too
def test_a_failed_callback_loses_no_step_and_is_called_again(train, failing_call):
    def add(progress):
        progress.scalars["mine/draw"] = random.random()

    calls = itertools.count()
    expected = outcome(train(f"{FRAGILE} algo=sarsa", callbacks=[add]).path)
    assert len({value for _, value in expected[1]["mine/draw"]}) >= 8
    with pytest.raises(ZeroDivisionError):
        failing = [add, lambda _: 1 / (next(calls) - failing_call)]
        train(f"{FRAGILE} algo=sarsa", run_dir="run", callbacks=failing)
    assert saved_step() == {2: 300, 4: 400}.get(failing_call, 800)
    assert outcome(resumed(callbacks=[add])) == expected


@pytest.mark.parametrize("workers", [0, 1])
def test_a_signal_ends_a_run_whose_environment_hangs(train, monkeypatch, workers):
    monkeypatch.setattr(training, "_SECONDS_TO_ANSWER", 0.05)
    monkeypatch.setattr(training, "_SECONDS_TO_CLOSE", 6 * workers or 0.05)
    monkeypatch.setattr(interrupts, "_SECONDS_BETWEEN_REMINDERS", 0.05)
    monkeypatch.setenv("TRAINER", str(os.getpid()))
    overrides = f"{FRAGILE} algo=sarsa env.workers={workers}"
    expected = outcome(train(f"{FRAGILE} algo=sarsa").path)
    Path("fault").write_text("hang step 700")
    with pytest.raises(Interrupted, match="Saved at step 699"):
        train(overrides, run_dir="run")
    assert outcome(resumed()) == expected


class Diverging(RandomAgent):
    """Checks nothing itself."""

    def __init__(self, task, seed=0):
        super().__init__(task, seed)
        self.seen = 0

    def observe(self, step):
        self.seen += 1

    def q_values(self, observation):
        return super().q_values(observation) + (np.nan if self.seen >= 250 else 0)

    def act(self, observation, mask):
        return np.zeros(1, np.int64)

    def weights(self):
        return {"seen": self.seen}

    def load_weights(self, weights):
        self.seen = weights["seen"]


@pytest.mark.parametrize("fault", ["", "raise step 280"])
def test_a_diverged_agent_never_replaces_a_checkpoint(train, fault):
    Path("fault").write_text(fault)
    overrides = f"algo=random algo._target_={__name__}.Diverging env.num_envs=1"
    with pytest.raises(ConnectionError if fault else NotFiniteError):
        train(f"{FRAGILE} {overrides} checkpoint.every=100", run_dir="run")
    assert saved_step() == 200


def test_checkpoints_come_by_the_clock_and_change_nothing(train, monkeypatch):
    overrides = f"{FRAGILE} algo=rainbow {SMALL}"
    expected, saves = outcome(train(overrides).path), []
    clock = itertools.count(step=5)  # a simulator that takes five seconds a step
    monkeypatch.setattr(training, "monotonic", lambda: next(clock))
    run = train(overrides, run_dir="run", callbacks=[lambda x: saves.append(x.step - saved_step())])
    assert max(saves) <= 4 * 120 / 5
    assert outcome(run.path) == expected


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("extension", [True, False])
def test_a_run_whose_checkpoint_is_gone_is_refused_and_left_alone(train, extension):
    stop = [lambda progress: progress.step == 300 and signal.raise_signal(signal.SIGINT)]
    with pytest.raises(Interrupted):
        steps = 200 if extension else 800
        train(f"{FRAGILE} algo=sarsa steps={steps}", run_dir="run", callbacks=stop)
        resumed(steps=800, callbacks=stop)
    shutil.rmtree("run/checkpoint")
    before = contents("run")
    with pytest.raises(deeprl.UserError, match="no checkpoint any more"):
        resumed()
    assert contents("run") == before


def test_a_format_1_run_that_never_had_a_checkpoint_starts_over():
    kept = shutil.ignore_patterns("checkpoint", "agent.*", "summary.json")
    source = ROOT / "tests" / "stored" / "format1" / "monte_carlo"
    assert resumed(shutil.copytree(source, "run", ignore=kept)).joinpath("summary.json").exists()
