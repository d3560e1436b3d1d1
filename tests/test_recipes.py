"""The budget chooses the recipe, and an environment's name chooses nothing but the budget."""

import pytest

from deeprl.errors import UserError
from tests.helpers import ROOT, composed


@pytest.mark.parametrize("algo", ["dqn", "pqn"])
def test_a_smaller_budget_gets_more_updates_for_each_step(algo):
    runs = [composed(f"algo={algo} steps={x}") for x in (10_000, 10_001, 100_001)]
    assert [run.recipe for run in runs] == ["tiny", "short", "medium"]
    rates = [x.algo["epochs"] if algo == "pqn" else 1 / x.algo["update_every"] for x in runs]
    assert rates[0] > rates[1] > rates[2]


def test_warm_up_and_evaluation_shrink_to_fit():
    tiny, short = composed("steps=2000"), composed("steps=50000")
    assert (tiny.algo["warmup_steps"], short.algo["warmup_steps"]) == (200, 1_000)
    played = [run.eval.episodes * run.steps // run.eval.every for run in (tiny, short)]
    assert played == [20, 80]


@pytest.mark.parametrize("algo", ["dqn", "rainbow", "pqn"])
@pytest.mark.parametrize("env", ["cartpole", "acrobot", "mountaincar", "lunarlander"])
def test_a_named_environment_sets_only_the_steps(algo, env):
    named = composed(f"algo={algo} env={env}")
    plain = composed(f"algo={algo} env=gym env.id={named.env.id} steps={named.steps}")
    assert (named.algo, named.env.num_envs) == (plain.algo, plain.env.num_envs)


@pytest.mark.parametrize("recipe", [x.stem for x in sorted(ROOT.glob("conf/recipes/*.yaml"))])
def test_a_recipe_can_be_named_and_overrides_win_over_it(recipe):
    run = composed(f"env=pong steps=5e5 recipe={recipe} algo.lr=0.5")
    assert (run.recipe, run.algo["lr"]) == (recipe.replace("auto", "medium"), 0.5)


@pytest.mark.parametrize("algo", ["dqn", "pqn"])
def test_actions_of_several_dimensions_are_neither_held_nor_cut_at(algo):
    one, three = (composed(f"algo={algo} env=gym env.id={x}") for x in ("Pendulum-v1", "Hopper-v5"))
    assert one.algo["mistake_gap"] > 0 and one.algo["policy"]["longest"] > 1
    assert (three.algo["mistake_gap"], three.algo["policy"]["longest"]) == (None, 1)


def test_an_agent_that_takes_no_recipe_names_none():
    assert composed("algo=q_learning env=taxi").recipe is None


def test_a_users_recipe_gives_only_what_differs(tmp_path):
    (tmp_path / "recipes").mkdir()
    file = tmp_path / "recipes" / "mine.yaml"
    file.write_text("extends: tiny\nvector:\n  lr: 1e-4\n", "utf-8-sig", newline="\r\n")
    assert composed("recipe=mine", tmp_path).algo == composed("recipe=tiny algo.lr=1e-4").algo
    file.write_text("vector:\n  update_evry: 1\n")
    with pytest.raises(UserError, match=r"Did you mean vector\.update_every"):
        composed("recipe=mine", tmp_path)
    with pytest.raises(UserError, match="Did you mean mine"):
        composed("recipe=mien", tmp_path)


def test_a_resumed_run_keeps_its_recipe(train):
    run = train("steps=200 recipe=long recipe=auto")
    assert train("recipe=auto steps=300", resume=run.path, run_dir=run.path).summary["steps"] == 300
    with pytest.raises(UserError, match="would change the run"):
        train("recipe=long", resume=run.path, run_dir=run.path)
