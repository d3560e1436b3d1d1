"""What a run shows, and what it leaves behind."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image

import deeprl
from deeprl.commands.cli import main
from tests.helpers import ROOT, curves, episodes, events, outcome


def test_a_run_folder_is_complete(train):
    run = train("steps=4000 eval.every=1000")
    names = {path.name for path in run.path.iterdir()}
    assert {"config.yaml", "agent.safetensors", "best.safetensors", "checkpoint"} <= names
    summary = json.loads((run.path / "summary.json").read_text())
    assert (summary["format_version"], summary["steps"], summary["eval_episodes"]) == (3, 4000, 3)
    assert summary["eval_return_std"] == pytest.approx(np.std(summary["eval_returns"]))
    assert summary["train_seconds"] > 0
    assert summary["versions"]["torch"] == torch.__version__
    assert all(score == length for _, score, length in episodes(run.path))

    log = events(run.path)
    learning = {f"train/{name}" for name in ("loss", "q", "td_error", "grad_norm", "epsilon", "lr")}
    playing = {"episode/return", "episode/length", "eval/return", "time/steps_per_second"}
    assert learning | playing <= set(log.Tags()["scalars"])
    assert b"n_step" in log.Tensors("config/text_summary")[0].tensor_proto.string_val[0]
    assert b"algo.lr" in log.PluginTagToContent("hparams")["_hparams_/session_start_info"]
    assert [step for step, _ in curves(run.path)["eval/return"]] == [1024, 2016, 3008, 4000]


def test_evaluate_repeats_the_reported_score(train, capsys):
    run = train("steps=3000")
    assert deeprl.evaluate(run).returns == run.summary["eval_returns"]
    assert deeprl.evaluate(run, seed=1).returns != run.summary["eval_returns"]
    assert main(["evaluate", str(run.path), "--episodes", "25", "--best"]) == 0
    assert "over 25 episodes" in capsys.readouterr().out


def test_one_seed_gives_one_result_however_often_it_is_evaluated(train):
    torch.manual_seed(5)
    before = torch.get_rng_state()
    first, again = (outcome(train("steps=3000").path) for _ in range(2))
    assert first == again
    assert torch.equal(before, torch.get_rng_state())
    watched = outcome(train("steps=3000 eval.every=500 checkpoint.every=700").path)
    assert (watched[0], watched[2][0]) == (first[0], first[2][0])
    assert episodes(train("steps=3000 seed=1").path)[:20] != first[0][:20]


def test_evaluation_stops_an_endless_episode_and_says_so(train, capsys):
    run = train("algo=q_learning env=cliffwalking steps=5 eval.max_steps=50 log.quiet=false")
    assert run.summary["eval_episodes_capped"] == 3
    assert "3 of them stopped at eval.max_steps=50" in capsys.readouterr().out


def test_output_is_plain_lines_off_a_terminal(train, capsys):
    train("steps=3000 log.quiet=false", run_dir="my runs/[bold]été")
    out = capsys.readouterr().out
    for text in (
        "DuelingHead",
        "budget/dqn/cartpole",
        "cpu, float32",
        "replay will take",
        "[bold]été",
    ):
        assert text in out
    assert re.search(r"step 3,008/3,000 +[\d,]+ steps/s +return \S+ +0:00:00 left\n", out)
    assert "\x1b" not in out


def test_a_terminal_gets_a_bar(train, capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    train("steps=3000 log.quiet=false")
    assert re.search("━.*steps/s", capsys.readouterr().out)


def test_default_folders_never_collide():
    paths = {deeprl.train(algo="random", steps=10, log={"quiet": True}).path for _ in range(3)}
    assert len(paths) == 3
    assert all(str(path).startswith("runs/random-CartPole-v1-seed0-") for path in paths)


def test_load_imports_neither_the_environment_nor_hydra(train):
    run = train("env=gym env.id=tests.probes:Offset-v0 steps=3000")
    code = (
        f"import sys, deeprl; print(deeprl.load({str(run.path)!r}).act(-1));"
        "assert not {'tests.probes', 'hydra'} & set(sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "-1\n"


@pytest.mark.parametrize("bad", [[0, 0, 0], [0, 0, 0, np.nan], "text", np.zeros((2, 2, 4))])
def test_a_loaded_agent_refuses_what_is_no_observation(train, bad):
    with pytest.raises(deeprl.UserError, match="Expected one observation"):
        train("algo=random steps=10").agent.act(bad)


def test_init_from_starts_with_the_other_runs_weights(train):
    source = train("algo=q_learning env=cliffwalking steps=20000")
    run = train("algo=sarsa env=cliffwalking steps=1 algo.lr=0", init_from=source)
    assert run.summary["eval_return_mean"] == -13


@pytest.mark.parametrize(
    ("source", "new", "message"),
    [
        ("algo=sarsa steps=9", "algo=dqn", "does not fit"),
        ("algo=sarsa steps=9", "algo=sarsa algo.bins=3", "algo.bins"),
        ("algo=sarsa env=frozenlake steps=9", "algo=sarsa env=cliffwalking", "Discrete"),
        ("steps=1100", "algo.scale_rewards=false", "scale_rewards"),
        ("algo=value_iteration env=dice", "algo=value_iteration env=dice", "takes no init_from"),
    ],
)
def test_init_from_refuses_weights_that_would_mean_something_else(train, source, new, message):
    with pytest.raises(deeprl.UserError, match=message):
        train(new, init_from=train(source))


def test_a_list_of_tuple_observations_is_a_batch(train):
    agent = train("algo=q_learning env=blackjack steps=20000").agent
    assert agent.act([(20, 10, 0), (8, 10, 0), (21, 2, 1)]).tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("overrides", "name"),
    [
        ("algo=value_iteration env=volcano", "values"),
        ("algo=q_learning env=frozenlake steps=100", "values"),
        ("algo=dqn env=cliffwalking steps=1200 eval.max_steps=5", "values"),
        ("algo=monte_carlo env=blackjack steps=100", "policy"),
        ("algo=linear_sarsa env=mountaincar steps=300", "cost_to_go"),
        ("algo=q_learning env=bandit", "regret"),
    ],
)
def test_pictures_reach_the_folder_and_tensorboard(train, overrides, name):
    run = train(overrides)
    picture = Image.open(run.path / f"{name}.png")
    assert len(picture.getcolors(2**24)) > 20
    (logged,) = events(run.path).Images(name)
    assert (logged.width, logged.height) == picture.size


def test_a_small_mdp_prints_its_table(train, capsys):
    train("algo=policy_iteration env=dice log.quiet=false")
    assert re.search(r"\n in +12 +stay", capsys.readouterr().out)


def test_a_faulty_transition_table_stops_only_planners(train):
    assert train("algo=sarsa env=gym env.id=WrongTable-v0 steps=50").summary["steps"] == 50
    with pytest.raises(deeprl.UserError, match=r"sum to 0\.5"):
        train("algo=value_iteration env=gym env.id=WrongTable-v0")
