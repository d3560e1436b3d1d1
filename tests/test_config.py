"""Composing configs, and refusing bad input."""

import os
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from deeprl.commands.cli import main
from deeprl.errors import NotFiniteError
from deeprl.processes import cores
from deeprl.runs.checkpoints import Checkpoints
from tests.helpers import composed


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("algo=dqm", "Did you mean dqn"),
        ("env=cartpol", "Did you mean cartpole"),
        ("env=gym", "env.id is required"),
        ("env=gym env.id=CartPol-v1", "Did you mean CartPole-v1"),
        ("env=atari env.id=ALE/Brekout-v5", "Did you mean ALE/Breakout-v5"),
        ("env=atari env.id=Pong-v4", "random number of frames"),
        ("env=gym env.id=nowhere:Env-v0", "module nowhere"),
        ("algo=sarsa env=gym env.id=Pendulum-v1", "needs Discrete actions"),
        ("env=gym env.id=Dials-v0 env.kwargs.actions=unbounded", "have no bounds"),
        ("algo/head=categorical", "or algo/loss=categorical"),
        ("algo=c51 algo/head=quantile", "Use algo/head=categorical"),
        ("algo=iqn algo/head=dueling", "trains quantile values"),
        ("algo=rainbow algo/targets=munchausen", "algo.loss.double=false"),
        ("algo=double_dqn algo.learner.target_period=null", "two networks"),
        ("algo.learner.target_mix=0.1 algo.learner.target_period=null", "soft update needs"),
        ("algo=pqn algo/replay=prioritized", "no algo/replay"),
        ("algo=pqn algo/loss=td", "nothing to bootstrap"),
        ("algo=pqn steps=100", "before the first update"),
        ("algo/loss=returns", "algo=pqn"),
        ("algo=c51 algo.head.low=1e6", "below its high"),
        ("env.wrappers=[gymnasium.wrappers.Nope]", "cannot be imported"),
        ("env.wrappers=[gymnasium.wrappers.NormalizeObservation]", "statistics"),
        ("env.wrappers=[gymnasium.wrappers.TimeLimit]", "max_episode_steps"),
        ("env=pong env.wrappers=[gymnasium.wrappers.TimeAwareObservation]", "threaded emulator"),
        ("hydra/launcher=ray", "Add -m"),
        ("device=mps", "Apple"),
        ("env=frozenlake env.kwargs.is_slipery=false", "Did you mean is_slippery"),
        ("env=frozenlake env.kwargs.map_name=9x9", "cannot start with env.kwargs"),
        ("env=volcano env.kwargs.slip=high", "cannot start with env.kwargs"),
        ("env=gym env.id=./mine:Env-v0", "must name a module"),
        ("env=gym env.id=Ant-v3", "cannot start"),
        ("env=gym env.id=Mislabelled-v0", "declares observations"),
        ("algo/optimizer=sgd algo.optimizer.momentum=-1", "momentum"),
        ("env=mdp env.path=absent.yaml", "absent.yaml cannot be read"),
        ("stpes=10", "Did you mean steps"),
        ("algo.gama=0.9", "Did you mean algo.gamma"),
        ("+algo.gama=0.9", "Did you mean gamma"),
        ("+algo.replay.nstep=3", "Did you mean n_step"),
        ("+eval.episods=3", "Did you mean episodes"),
        ("algo/encodr=mlp", "Did you mean algo/encoder"),
        ("algo/encoder=mpl", "Did you mean mlp"),
        ("cartpole", "key=value"),
        ("algo.gamma=1.5", r"algo.gamma=1.5 .* <= 1"),
        ("algo.lr=nan", "algo.lr=nan"),
        ("algo.lr=0,001", "several values"),
        ("~algo._target_", "algo has no _target_"),
        ("~algo.loss._target_", "algo.loss must be a component"),
        ("algo.batch_size=0", "algo.batch_size=0"),
        ("algo.encoder.widths=[64,-1]", "algo.encoder.widths"),
        ("steps=many", "steps='many'"),
        ("steps=-5", "steps=-5"),
        ("seed=1.5", "seed=1.5"),
        ("env.num_envs=0", "env.num_envs=0"),
        ("eval.epsilon=2", "eval.epsilon=2"),
        ("steps=500 algo.warmup_steps=1000", "before warm-up"),
        ("device=gpu", "auto, cpu, cuda or cuda:N"),
        ("device=cuda:63", "is not here"),
        ("env=pong env.num_envs=1 algo.replay.capacity=1e9", "Lower algo.replay.capacity"),
        ("algo=value_iteration env=blackjack", "transition table.*These can:.* q_learning"),
        (
            "algo=linear_q env=gym env.id=OneState-v0 env.kwargs.image=true",
            "These can: c51, double_dqn, dqn",
        ),
        ("algo=sarsa env=dice env.num_envs=4", "env.num_envs=1"),
        ("algo/policy=ucb", "only tabular"),
        ("algo=value_iteration env=gridworld env.kwargs.layout=jumps algo.gamma=1", "unbounded"),
        ("resume=nowhere", "not a run folder"),
        ("init_from=nowhere", "not a run folder"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(overrides, message, capsys):
    assert main(["train", *overrides.split()]) == 1
    out, err = capsys.readouterr()
    assert re.fullmatch(f"error: .*{message}.*\n", err)
    assert not out
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("membership", "file"),
    [
        ("0::/", "memory.max"),
        ("0::/job/step", "job/memory.max"),
        ("4:memory:/a", "memory/a/memory.limit_in_bytes"),
    ],
)
def test_a_containers_memory_limit_counts(monkeypatch, tmp_path, capsys, membership, file):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text("100000000\n")
    (tmp_path / "own").write_text(membership)
    monkeypatch.setattr(cores, "_CGROUPS", tmp_path)
    monkeypatch.setattr(cores, "_OWN_CGROUPS", tmp_path / "own")
    assert main(["train", "env=pong", "env.num_envs=1", "device=cpu"]) == 1
    assert "memory is 100.0 MB" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/job/step", {"job/cpu.max": "250000 100000", "job/step/cpu.max": "max 100000"}, 3),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_a_containers_cpu_quota_counts(monkeypatch, tmp_path, membership, files, expected):
    for name, text in (files | {"own": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(cores, "_CGROUPS", tmp_path)
    monkeypatch.setattr(cores, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr("psutil.cpu_count", lambda logical: 64)
    monkeypatch.setattr("psutil.Process.cpu_affinity", lambda _: range(64), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert cores.cores() == expected


def test_free_disk_is_checked_first(monkeypatch, capsys):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=1_000))
    assert main(["train"]) == 1
    assert "has 1.0 kB free" in capsys.readouterr().err
    assert not Path("runs").exists()


@pytest.mark.parametrize("fault", ["observation", "reward"])
def test_a_value_that_is_not_finite_stops_the_run_and_saves_the_step_before(train, fault):
    overrides = f"algo=sarsa env=gym env.id=Faulty-v0 env.kwargs.fault={fault} checkpoint.every=1e3"
    with pytest.raises(NotFiniteError, match=f"{fault}.* at step 1,499"):
        train(overrides, run_dir="run")
    assert Checkpoints(Path("run/checkpoint")).load()["envs"]["steps"] == 1_499


def test_a_diverging_loss_stops_the_run(train):
    with pytest.raises(NotFiniteError, match=r"at step 1,\d+\. Try a lower algo.lr"):
        train("algo=linear_q algo/optimizer=sgd algo.lr=1e6 algo.learner.target_period=null")


def test_an_exception_from_the_users_environment_is_not_swallowed():
    with pytest.raises(KeyError, match="own bug"):
        main(["train", "algo=random", "env=gym", "env.id=Faulty-v0", "env.kwargs.fault=exception"])


def test_presets_follow_the_spaces():
    ids = "Acrobot-v1", "Taxi-v4", "ALE/Pong-v5", "CarRacing-v3 env.kwargs.continuous=false"
    found = [composed(f"env=gym env.id={id} steps=1e7") for id in ids]
    assert [settings.suite for settings in found] == ["vector", "discrete", "atari", "image"]
    assert found[2].algo["replay"]["capacity"] == 1_000_000
    assert found[3].algo["replay"]["capacity"] * 96 * 96 * 3 < 7.2e9


def test_pong_has_no_recipe_of_its_own():
    assert composed("env=pong").algo == composed("env=atari env.id=ALE/Seaquest-v5").algo


def test_replay_is_prioritised_on_atari_unless_another_is_chosen():
    cases = "env=pong", "env=pong algo/replay=uniform", "env=cartpole"
    samplers = [composed(x).algo["replay"]["sampler"]["_target_"].split(".")[-1] for x in cases]
    assert samplers == ["PrioritizedSampler", "UniformSampler", "UniformSampler"]


def test_every_refinement_can_be_switched_off(train):
    run = train(
        "steps=1500 algo.replay.n_step=1 algo/head=linear algo.encoder.layer_norm=false "
        "algo.encoder.normalize=false algo.scale_rewards=false algo.learner.final_lr_share=1 "
        "algo.loss.double=true algo/optimizer=rmsprop algo/policy=boltzmann"
    )
    assert not re.search("Dueling|LayerNorm|Standardized", str(run.agent.agent.network))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_users_files_inherit_presets_and_win(tmp_path, encoding):
    folder = tmp_path / "mes réglages"
    files = {
        "algo/mine.yaml": "defaults: [dqn, _self_]\n# café\nlr: 1e-4\n",
        "algo/head/dueling.yaml": "_target_: deeprl.networks.LinearHead\n_partial_: true\n",
        "env/ice.yaml": "id: FrozenLake-v1\nnum_envs: 3\nkwargs: {is_slippery: false}\n",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding, newline="\r\n")
    mine = composed("algo=mine", folder).algo
    assert (mine["lr"], mine["replay"]) == (1e-4, composed("algo=dqn").algo["replay"])
    assert mine["head"]["_target_"].endswith("LinearHead")
    env = composed("env=ice env.kwargs.map_name=8x8", folder).env
    assert (env.num_envs, env.kwargs) == (3, {"is_slippery": False, "map_name": "8x8"})


def test_every_change_to_a_config_folder_takes_effect_at_once(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        os.utime(path, (0, 0))  # neither its time nor its size gives an edit away
        return path

    def lr():
        return composed("algo=mine", tmp_path).algo["lr"]

    write("algo/mine.yaml", "defaults: [dqn, optional extra: more, _self_]\n")
    usual = lr()
    for rate in 0.1, 0.2, 0.1:
        extra = write("algo/extra/more.yaml", f"# @package algo\nlr: {rate}\n")
        assert lr() == rate
    extra.unlink()
    assert lr() == usual


def test_overrides_do_not_reach_the_next_run():
    before = composed("algo=dqn")
    composed("algo=dqn algo.encoder.widths=[3] ~algo.learner.target_mix env.num_envs=3")
    assert composed("algo=dqn") == before


def test_a_new_target_sheds_the_old_ones_arguments(train):
    run = train("steps=1100 algo.optimizer._target_=torch.optim.Adagrad")
    assert isinstance(run.agent.agent.learner.descent.optimizer, torch.optim.Adagrad)


def test_the_atari_recipe_grows_with_the_budget():
    short, long = (composed(f"env=breakout steps={x}").algo for x in (3e5, 1e7))
    assert (short["replay"]["capacity"], long["replay"]["capacity"]) == (60_000, 1_000_000)
    assert (short["replay"]["first_capacity"], long["replay"]["first_capacity"]) == (4_000, None)
    assert (short["encoder"]["filters"], long["encoder"]["filters"]) == ([16, 32, 32], [64] * 3)
    assert long["policy"]["decay_steps"] == 300_000 and long["lr"] < short["lr"]
    assert [x["batch_size"] / x["update_every"] for x in (short, long)] == [8, 4]
