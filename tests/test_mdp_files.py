from pathlib import Path

import pytest

import deeprl
from deeprl.errors import UserError
from deeprl.planning import read_mdp, value_iteration
from tests.helpers import ROOT

TYPED = """\
# Names that YAML would read as other things.
gamma: 1/2
start: {no: 50%, 1: .5}
ends: null
states:
  no:
    on: {to: 1, reward: 1e1}
  1:
    off:
    - {to: null, p: 1 / 3, reward: +3}
    - to: "null"
      p: 2/3
      reward: -6
    on: {to: null, reward: -8}
"""


def read(text, encoding="utf-8", newline="\n"):
    Path("mon été.yaml").write_text(text, encoding, newline=newline)
    return read_mdp("mon été.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_as_people_type_it(encoding, newline):
    mdp = read(TYPED, encoding, newline)
    assert (mdp.states, mdp.actions) == (["no", "1", "null"], ["on", "off"])
    assert value_iteration(mdp).values == pytest.approx([8.5, -3, 0])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("p: 2/3", "p: 0.66", "'off' in state '1' has probabilities that sum to 0.993"),
        ("p: 2/3", "p: -1", "'off' in state '1' has a negative"),
        ("to: 1,", "to: 2,", "'on' in state 'no' leads to the unknown state '2'"),
        ("reward: 1e1", "reward: inf", "'on' in state 'no' has a reward that is not finite"),
        ("reward: 1e1", "rewad: 1", "line 7: 'rewad' is not a key. Did you mean reward"),
        ("reward: -6", "reward: 6,5", "line 13: '6,5' is not a number"),
        ("    off:", "    on:", "line 14: 'on' is given twice"),
        ("ends: null", "ends: [null, no]", "'no' is an end state but has actions"),
        ("50%", "40%", "start probabilities sum to 0.9"),
        ("gamma: 1/2", "gamma: 2", "gamma must lie between"),
        ("states:", "states: [", "line"),
    ],
)
def test_a_mistake_is_named(old, new, message):
    with pytest.raises(UserError, match=f"mon été.yaml: .*{message}"):
        read(TYPED.replace(old, new))


@pytest.mark.parametrize(
    "algo", ["value_iteration", "q_learning steps=20000", "model_based_mc steps=5000"]
)
def test_agents_use_the_files_gamma_and_actions(train, algo):
    read(TYPED)
    run = train(f"algo={algo} env=mdp", **{"env.path": "mon été.yaml"})
    assert run.settings.algo["gamma"] == 0.5
    assert run.agent.act([0, 1], mask=[[1, 0], [1, 1]]).tolist() == [0, 1]
    assert run.agent.q_values(0)[0] == pytest.approx(8.5, abs=0.4)


def test_a_run_keeps_its_own_copy_of_the_file(train):
    read(TYPED)
    run = train("algo=q_learning env=mdp steps=500", **{"env.path": "mon été.yaml"})
    Path("mon été.yaml").unlink()
    moved = run.path.rename("moved")
    assert deeprl.evaluate(moved).returns == run.summary["eval_returns"]
    assert deeprl.train(resume=moved, steps=600).summary["steps"] == 600


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ("{a: ", "}"), ("- ", "")])
def test_deep_nesting_is_named(opening, closing):
    with pytest.raises(UserError, match=r"nested too deep|nesting depth"):
        read(f"states:\n  {opening * 5_000}x{closing * 5_000}")


def test_the_random_agent_prints_what_random_play_is_worth(train, capsys):
    train("algo=random env=mdp steps=10 log.quiet=false", env={"path": ROOT / "examples/dice.yaml"})
    assert ["in", "10.5", "(random)"] in map(str.split, capsys.readouterr().out.splitlines())
