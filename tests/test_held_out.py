"""Evaluating on another environment, during training and afterwards."""

import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import deeprl
from deeprl.commands.cli import main
from tests.helpers import outcome


class Prize(gym.Env):
    """One step, which pays `prize` and `extras["tip"]`."""

    def __init__(self, prize=1, extras=None, actions=2, sensors=1, high=1):
        self.pay = prize + (extras or {}).get("tip", 0)
        self.observation_space = gym.spaces.Box(0, high, (sensors,))
        self.action_space = gym.spaces.Discrete(actions)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(self.observation_space.shape, np.float32), {}

    def step(self, action):
        return self.reset()[0], self.pay, True, False, {}


gym.register("Prize-v0", Prize)
gym.register("BigPrize-v0", Prize, kwargs={"prize": 100})
PRIZE = "algo=q_learning steps=20 env=gym env.id=Prize-v0 env.kwargs.extras.tip=0.5"


@pytest.mark.parametrize(
    ("overrides", "settings", "score"),
    [
        ("eval.env.kwargs.prize=7 eval.env.kwargs.high=9", {}, 7.5),
        ("eval.env.kwargs.extras.other=3", {}, 1.5),
        ("eval.env.id=BigPrize-v0", {}, 100),
        ("", {"eval_env": "BigPrize-v0"}, 100),
        ("", {"eval": {"env": {"kwargs": {"prize": 2}}}}, 2.5),
        ("", {"eval_env": lambda: Prize(3)}, 3),
    ],
)
def test_the_reported_score_is_the_held_out_environments(train, overrides, settings, score):
    run = train(f"{PRIZE} eval.every=10 {overrides}", **settings)
    assert set(run.episodes["return"]) == {1.5}
    assert run.history["eval/return"].value.tolist() == [score] * 2
    assert run.summary["eval_return_mean"] == deeprl.evaluate(run).mean == score
    assert deeprl.evaluate(run, env="Prize-v0", episodes=1).mean == (
        score if "kwargs" in overrides or "eval" in settings else 1.5
    )
    assert (
        deeprl.train(*overrides.split(), resume=run, steps=40).summary["eval_return_mean"] == score
    )


def test_evaluating_a_variant_leaves_no_trace(train, capsys):
    run = train(PRIZE)
    before, ids = outcome(run.path), set(gym.registry)
    assert deeprl.evaluate(run, env="BigPrize-v0").mean == 100
    assert deeprl.evaluate(run, env=lambda: Prize(4)).mean == 4
    assert deeprl.evaluate(run, env={"kwargs": {"prize": 5}}).mean == 5.5
    assert deeprl.evaluate(run, "env.kwargs.prize=6", env=Prize).mean == 6
    assert main(["evaluate", str(run.path), "--episodes", "2", "env.kwargs.prize=7"]) == 0
    assert capsys.readouterr().out.startswith("7.5 ± 0 over 2 episodes")
    assert deeprl.evaluate(run).mean == 1.5
    assert (outcome(run.path), set(gym.registry)) == (before, ids)


def test_another_function_is_used_for_one_call_only(train):
    run = train("algo=q_learning steps=20 env.kwargs.prize=2", env=Prize)
    assert deeprl.evaluate(run, env=lambda: Prize(9)).mean == 9
    assert deeprl.evaluate(run, env=lambda prize: Prize(10 * prize)).mean == 20
    assert deeprl.evaluate(run).mean == 2
    assert set(deeprl.train(resume=run, steps=40).episodes["return"]) == {2}
    deeprl.train(resume=run, steps=60, env=lambda prize: Prize(8))
    assert deeprl.evaluate(run).mean == 2


def test_a_held_out_function_is_asked_for_again(train):
    run = train(PRIZE, eval_env=lambda: Prize(3))
    del gym.registry[run.settings.eval.env.id]  # as in a new process
    with pytest.raises(deeprl.UserError, match="eval_env="):
        deeprl.train(resume=run, steps=40)
    assert deeprl.evaluate(run, env=lambda: Prize(3)).mean == 3
    more = deeprl.train(resume=run, steps=40, eval_env=lambda: Prize(3))
    assert more.summary["eval_return_mean"] == 3


def test_a_new_held_out_environment_starts_a_new_search_for_the_best(train):
    run = deeprl.train("eval.env.kwargs.prize=-9", resume=train(PRIZE), steps=40)
    assert deeprl.runs.agent_file.read_agent(run.path / "best.safetensors")["score"] == -8.5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("kwargs.sensors=2", "whose observations are"),
        ("kwargs.actions=3", "whose actions are"),
        ("kwargs.prise=3", "Did you mean prize"),
        ("id=Prise-v0", "Did you mean Prize-v0"),
    ],
)
def test_a_variant_that_does_not_fit_is_refused_at_once(train, change, message):
    with pytest.raises(deeprl.UserError, match=message):
        train(f"{PRIZE} eval.env.{change}", run_dir="never")
    assert not Path("never").exists()
    with pytest.raises(deeprl.UserError, match=message):
        deeprl.evaluate(train(PRIZE), f"env.{change}")


def test_only_the_environment_can_be_changed_afterwards(train):
    with pytest.raises(deeprl.UserError, match=r"takes env\.id=ID"):
        deeprl.evaluate(train(PRIZE), "algo.lr=1")


def test_a_held_out_environments_module_needs_trust(train):
    run = train(f"{PRIZE} eval.env.id={__name__}:BigPrize-v0")
    for call in lambda: deeprl.evaluate(run), lambda: deeprl.train(resume=run, steps=40):
        with pytest.raises(deeprl.UserError, match="trust=tests"):
            call()
    assert deeprl.evaluate(run, trust="tests").mean == 100
    assert deeprl.load(run).act([0]) in (0, 1)


def test_a_held_out_mdp_file_travels_with_the_run(train):
    text = "start: s\nends: [end]\nstates:\n  s: {go: {to: end, reward: %d}}\n"
    for reward in 1, 2, 3:
        Path(f"{reward}.yaml").write_text(text % reward)
    run = train("algo=value_iteration env=mdp env.path=1.yaml eval.env.kwargs.path=2.yaml")
    Path("2.yaml").unlink()
    shutil.move(run.path, "moved")
    assert deeprl.evaluate("moved").mean == 2
    assert deeprl.evaluate("moved", "env.path=3.yaml").mean == 3


def test_an_mdp_file_that_numbers_its_actions_otherwise_is_refused(train):
    actions = ["good: {to: end, reward: 1}", "bad: {to: end}"]
    for name, order in ("a", 1), ("b", -1):
        state = ", ".join(actions[::order])
        Path(f"{name}.yaml").write_text(f"start: s\nends: [end]\nstates:\n  s: {{{state}}}\n")
    overrides = "algo=value_iteration env=mdp env.path=a.yaml"
    with pytest.raises(deeprl.UserError, match="in the same order"):
        train(f"{overrides} eval.env.kwargs.path=b.yaml")
    with pytest.raises(deeprl.UserError, match="in the same order"):
        deeprl.evaluate(train(overrides), "env.path=b.yaml")


def test_play_shows_a_variant(train, capsys):
    run = train("algo=random steps=10")
    assert main(["play", str(run.path), "env.kwargs.max_episode_steps=2", "--out", "a.gif"]) == 0
    assert "return 2 in 2 steps" in capsys.readouterr().out
