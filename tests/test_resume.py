"""A run that is stopped and resumed ends just as one that was not."""

import os
import shlex
import shutil
import signal
from pathlib import Path

import pytest
import torch
import yaml

import deeprl
from benchmarks.kills import EXCEPTION, killed_run_matches
from deeprl.commands.cli import main
from deeprl.losses.bootstrapping import greedy_targets
from deeprl.parts.draws import Draws
from deeprl.runs.files import locked
from deeprl.runs.interrupts import Interrupted
from deeprl.runs.monitor import Monitor
from tests.helpers import ALGORITHMS, curves, episodes, outcome

CHORES = "log.every=100 eval.every=900 checkpoint.every=700 eval.episodes=2"


class PowerCut(BaseException):
    pass


def power_cut():
    raise PowerCut


@pytest.fixture
def at_step(monkeypatch):
    """Arranges for something to happen once, when a run first logs at or after a step."""
    plan, log = [], Monitor.log

    def logging(monitor):
        log(monitor)
        if plan and monitor._run.envs.steps >= plan[0][0]:
            plan.pop(0)[1]()

    monkeypatch.setattr(Monitor, "log", logging)
    return lambda step, event: plan.append((step, event))


def assert_resumes_exactly(train, at_step, overrides, stops=(1_200, 1_700)):
    expected = outcome(train(overrides).path)
    at_step(stops[0], lambda: signal.raise_signal(signal.SIGINT))
    at_step(stops[1], power_cut)
    with pytest.raises(Interrupted):
        train(overrides, run_dir="stopped")
    with pytest.raises(PowerCut):
        deeprl.train(resume="stopped", trust="tests")
    assert outcome(deeprl.train(resume="stopped", trust="tests").path) == expected


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_every_algorithm_resumes_exactly(train, at_step, algo):
    fewer_updates = "algo.gradient_steps=1" * (algo == "dqn_nature")
    overrides = f"algo={algo} env=taxi steps=2000 {CHORES} {fewer_updates}"
    assert_resumes_exactly(train, at_step, overrides)


@pytest.mark.parametrize(
    "overrides",
    [
        "env=cartpole algo.replay.capacity=500",
        "env=cartpole algo/optimizer=rmsprop algo/replay=none",
        "env=cartpole algo=linear_sarsa",
        "env=cartpole algo=iqn algo/replay=prioritized algo/targets=munchausen "
        "algo.replay.capacity=500 algo.network.noise=0.1 algo.learner.target_mix=0.5",
        "env=gym env.id=Pendulum-v1 env.num_envs=5 env.workers=2 env.frame_stack=3",
        "env=gym env.id=Dials-v0 env.kwargs.masked=true algo=pqn env.num_envs=7",
        "env=cartpole algo.encoder._target_=tests.probes.WithDropout",
        "env=minatar env.num_envs=4 algo.update_every=64",
        "env=lunarlander env.num_envs=4 env.kwargs.max_episode_steps=150",
        "env=blackjack algo=model_based_mc",
        "env=blackjack algo=monte_carlo",
        "env=bandit algo=sarsa algo/policy=ucb",
        "env=gym env.id=Cue-v0 env.kwargs.shape=[9,9,3] algo/optimizer=rmsprop "
        "algo.update_every=64",
        "env=atari env.id=ALE/Breakout-v5 env.num_envs=2 algo.update_every=100 "
        "algo.replay.capacity=600 env.kwargs.max_num_frames_per_episode=600",
    ],
)
def test_every_family_resumes_exactly(train, at_step, overrides):
    assert_resumes_exactly(train, at_step, f"{overrides} steps=2000 {CHORES}")


class CentredTargets:
    """Subtracts a running mean from rewards."""

    def __init__(self):
        self.mean, self.draws = torch.zeros(()), Draws()

    def __call__(self, online, target, batch, next_q):
        self.mean.lerp_(batch.reward.mean(), 0.1)
        backup = greedy_targets(online, target, batch, next_q)
        noise = self.draws.normal(len(batch.reward), like=batch.reward)
        return backup._replace(reward=batch.reward - self.mean + 0.01 * noise)

    def state_dict(self):
        return {"mean": self.mean}

    def load_state_dict(self, state):
        self.mean.copy_(state["mean"])


class UnstorableTargets(CentredTargets):
    def state_dict(self):
        return {"seen": set()}


def test_state_that_cannot_be_stored_stops_a_run_at_its_first_log(train):
    with pytest.raises(deeprl.UserError, match="cannot hold a set"):
        train(f"+algo.loss.targets._target_={__name__}.UnstorableTargets", run_dir="run")
    assert not Path("run/best.safetensors").exists() and len(episodes(Path("run"))) < 200


def test_targets_with_state_resume_exactly(train, at_step):
    targets = f"+algo.loss.targets._target_={__name__}.CentredTargets"
    assert_resumes_exactly(train, at_step, f"{targets} steps=2000 {CHORES}")


@pytest.mark.parametrize(
    ("overrides", "seed", "way"),
    [
        ("env=cartpole steps=20000 recipe=fast", 0, signal.SIGKILL),
        ("algo=sarsa env=taxi steps=6e4", 1, signal.SIGKILL),
        ("algo=sarsa env=taxi steps=2e4", 2, EXCEPTION),
    ],
)
def test_a_real_kill_loses_nothing(tmp_path, overrides, seed, way):
    assert killed_run_matches(overrides, tmp_path, seed, kills=1, ways=[way]) == [True]


def test_a_run_lost_before_its_first_periodic_checkpoint_starts_over(train, at_step):
    expected = outcome(train("steps=2000").path)
    at_step(1_500, power_cut)
    with pytest.raises(PowerCut):
        train("steps=2000", run_dir="lost")
    with pytest.raises(deeprl.UserError, match="unfinished"):
        deeprl.load("lost")
    assert outcome(deeprl.train(resume="lost").path) == expected


def test_a_run_does_not_depend_on_the_one_it_started_from(train, at_step):
    source = train("steps=1500")
    expected = outcome(train("steps=2000", init_from=source).path)
    at_step(1_500, power_cut)
    with pytest.raises(PowerCut):
        train("steps=2000", init_from=source, run_dir="lost")
    shutil.rmtree(source)
    assert outcome(deeprl.train(resume="lost").path) == expected


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_prints_a_command_that_works(at_step, capsys, number):
    at_step(500, lambda: os.kill(os.getpid(), number))
    overrides = ["algo=sarsa", "env=gym", "env.id=tests.probes:Offset-v0", "steps=1000"]
    assert main(["train", *overrides, "run_dir=mon été, n°1"]) == 128 + number
    command = shlex.split(capsys.readouterr().err.splitlines()[-1])
    assert command == ["deeprl", "train", "resume=mon été, n°1", "trust=tests"]
    assert main(command[1:]) == 0
    assert len(episodes("mon été, n°1")) == 1_000


def test_an_environment_that_does_not_replay_gets_a_clean_cut(train, at_step, capsys):
    at_step(1_200, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(Interrupted):
        train("env=gym env.id=Unrepeatable-v0 env.num_envs=1 steps=1500", run_dir="run")
    deeprl.train(resume="run")
    assert capsys.readouterr().err.count("could not be rebuilt") == 1
    assert {length for _, _, length in episodes("run")} == {70}


def test_extending_keeps_history_and_exploration_and_stretches_the_learning_rate(train):
    run = train("steps=3200 algo.lr=0.01 algo.update_every=32 algo.learner.final_lr_share=0")
    before, rows = curves(run.path), episodes(run.path)
    assert deeprl.train(resume=run).summary == run.summary
    assert (
        deeprl.train("algo=dqn", "algo/head=dueling", resume=run, steps=6400).summary["steps"]
        == 6400
    )
    after = curves(run.path)
    assert all(after[tag][: len(curve)] == curve for tag, curve in before.items())
    assert episodes(run.path)[: len(rows)] == rows
    assert dict(after["train/epsilon"])[4800] == before["train/epsilon"][-1][1]
    assert dict(after["train/lr"])[4800] == pytest.approx(0.01 / 4, rel=0.03)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("algo.lr=0.5", "init_from="),
        ("algo=dqn", "init_from="),
        ("env=acrobot", "init_from="),
        ("seed=4", "init_from="),
        ("algo/policy=greedy", "init_from="),
        ("steps=50", "below the 100"),
        ("step=500", "Did you mean steps"),
    ],
)
def test_a_change_to_what_is_learnt_is_refused(train, override, message):
    run = train("algo=sarsa steps=100")
    config = (run.path / "config.yaml").read_text()
    with pytest.raises(deeprl.UserError, match=message):
        deeprl.train(override, resume=run)
    assert (run.path / "config.yaml").read_text() == config
    assert (run.path / "summary.json").exists()


@pytest.mark.parametrize(
    "override", ["algo=dqn", "algo/head=linear", "~algo/head=dueling", "~algo.loss.double=true"]
)
def test_a_variant_is_not_resumed_as_its_parent(train, override):
    run = train("algo=double_dqn steps=100 algo.warmup_steps=0 algo.update_every=50")
    with pytest.raises(deeprl.UserError, match="would change the run"):
        deeprl.train(override, resume=run, steps=200)


def test_a_swapped_part_is_not_resumed_as_the_one_it_replaced(train):
    Path("conf/algo/policy").mkdir(parents=True)
    Path("conf/algo/policy/mine.yaml").write_text("defaults: [epsilon_greedy, _self_]\nend: 0.5\n")
    run = train("algo=sarsa algo/policy=mine steps=10", config_dir="conf")
    for override in "algo/policy=epsilon_greedy", "algo=sarsa":
        with pytest.raises(deeprl.UserError, match="would change the run"):
            deeprl.train(override, resume=run, steps=20)
    assert (
        deeprl.train("algo=sarsa", "algo/policy=mine", resume=run, steps=20).summary["steps"] == 20
    )


def test_hardware_choices_are_stored(train):
    config = yaml.safe_load(
        (train("algo=random steps=10 threads=auto").path / "config.yaml").read_text()
    )
    assert (config["precision"], config["threads"]) == ("float32", 1)


def test_a_folder_is_never_overwritten_nor_shared(train):
    run = train("algo=random steps=10")
    with pytest.raises(deeprl.UserError, match="never overwritten"):
        train(run_dir=run.path)
    with locked(run.path), pytest.raises(deeprl.UserError, match="Another process"):
        deeprl.train(resume=run, steps=20)


def test_replay_can_be_dropped_when_a_run_completes(train):
    run = train("steps=2000 checkpoint.keep_replay=false")
    assert not Path(run.path, "checkpoint").exists()
    assert deeprl.evaluate(run).mean == run.summary["eval_return_mean"]
    with pytest.raises(deeprl.UserError, match="init_from"):
        deeprl.train(resume=run, steps=4000)
