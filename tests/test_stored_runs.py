"""Stored runs are whole, say when they are not, and run no stranger's code."""

import errno
import os
import shutil
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import yaml

import deeprl
from deeprl.commands.cli import main
from deeprl.parts.ring import Ring
from deeprl.runs.checkpoints import Checkpoints
from deeprl.runs.files import FORMAT_VERSION
from tests.helpers import ROOT, outcome

STORED = ROOT / "tests" / "stored"
TINY = "steps=1500 algo.encoder.widths=[8]"


def edit_config(run, change):
    path = Path(run, "config.yaml")
    config = yaml.safe_load(path.read_text())
    change(config)
    path.write_text(yaml.safe_dump(config))


def test_each_format_version_has_stored_runs():
    versions = {path.name for path in STORED.iterdir() if path.is_dir()}
    assert versions == {f"format{version + 1}" for version in range(FORMAT_VERSION)}


@pytest.mark.parametrize("source", sorted(STORED.glob("format*/*")), ids=lambda path: path.name)
def test_a_stored_run_loads_scores_and_extends(source):
    run = shutil.copytree(source, "run")
    summary = yaml.safe_load(Path(run, "summary.json").read_text())
    assert deeprl.evaluate(run).returns == pytest.approx(summary["eval_returns"])
    more = summary["steps"] + 320
    assert deeprl.train(resume=run, steps=more).summary["steps"] == more


def test_a_newer_format_is_named(train):
    run = train(TINY)
    edit_config(run, lambda config: config.update(format_version=FORMAT_VERSION + 1))
    with pytest.raises(deeprl.UserError, match="Upgrade deeprl"):
        deeprl.load(run)


@pytest.mark.parametrize("damage", ["cut", "flipped", "empty"])
@pytest.mark.parametrize(
    "pattern", ["agent.safetensors", "config.yaml", "checkpoint/state.*", "checkpoint/ring0*"]
)
def test_a_damaged_file_is_named(train, pattern, damage):
    run = train(TINY)
    path = next(run.path.glob(pattern))
    data = bytearray(path.read_bytes())
    data[-40] ^= 0x80
    path.write_bytes({"cut": data[: len(data) // 2], "flipped": data, "empty": b""}[damage])
    with pytest.raises(deeprl.UserError, match=f"{path.name} is damaged"):
        deeprl.load(run)
        deeprl.train(resume=run, steps=3000)


def test_a_log_that_lost_rows_is_named(train):
    run = train(TINY)
    os.truncate(run.path / "episodes.csv", 100)
    with pytest.raises(deeprl.UserError, match=r"episodes\.csv is damaged"):
        deeprl.train(resume=run, steps=3000)


def test_a_full_disk_at_any_write_keeps_the_last_checkpoint(train, monkeypatch):
    overrides = f"{TINY} checkpoint.every=500 algo.replay.capacity=300"
    expected, fsync = outcome(train(overrides).path), os.fsync
    for failing in range(7, 16):
        calls = iter(range(100))

        def maybe_full(descriptor, calls=calls, failing=failing):
            if next(calls) >= failing:
                raise OSError(errno.ENOSPC, "No space left on device")
            fsync(descriptor)

        with monkeypatch.context() as patch, pytest.raises(deeprl.UserError, match="No space"):
            patch.setattr(os, "fsync", maybe_full)
            train(overrides, run_dir=f"full{failing}")
        assert outcome(deeprl.train(resume=f"full{failing}").path) == expected


def test_checkpoints_write_only_new_rows_and_copy_little(tmp_path):
    rows = np.random.default_rng(0).integers(4, size=(1_000, 10_000), dtype=np.uint8)
    ring, checkpoints = Ring(20_000, rows), Checkpoints(tmp_path)
    for _ in range(19):
        ring.append(rows)
    tracemalloc.start()
    checkpoints.save({"ring": ring})
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 0.4 * 19 * rows.nbytes
    before = {path: path.stat().st_mtime_ns for path in tmp_path.glob("ring*")}
    for _ in range(3):
        ring.append(rows)
    checkpoints.save({"ring": ring})
    after = {path: path.stat().st_mtime_ns for path in tmp_path.glob("ring*")}
    assert all(before[path] == after[path] for path in before.keys() & after.keys())
    assert sum(path.stat().st_size for path in after.keys() - before.keys()) < 1.5 * rows.nbytes
    assert len(before.keys() - after.keys()) == 1


@pytest.fixture
def strangers_module(tmp_path, monkeypatch):
    """An importable module that leaves a mark when it is imported."""
    source = "import os\nopen('imported', 'w').close()\nfrom deeprl.losses import TDLoss\n"
    (tmp_path / "stranger.py").write_text(f"{source}class Loss(TDLoss): pass\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield Path("imported")
    sys.modules.pop("stranger", None)


@pytest.mark.parametrize("target", ["stranger.Loss", "os.getcwd", "torch.load"])
def test_a_run_cannot_name_code_of_its_own_choosing(train, strangers_module, target, capsys):
    run = train(TINY)
    edit_config(run, lambda config: config["algo"].update(loss={"_target_": target}))
    with pytest.raises(deeprl.UserError, match="If you trust it"):
        deeprl.load(run)
    for command in ["evaluate", str(run.path)], ["train", f"resume={run.path}", "steps=3000"]:
        assert main(command) == 1
        assert f"--trust {target.partition('.')[0]}" in capsys.readouterr().err
    assert not strangers_module.exists()


@pytest.mark.parametrize("target", ["deeprl.config.building.locate", "deeprl.losses.td.torch"])
def test_deeprls_internals_are_no_components(train, target):
    run = train(TINY)
    edit_config(run, lambda config: config["algo"].update(loss={"_target_": target}))
    with pytest.raises(deeprl.UserError, match="not a component"):
        deeprl.load(run, trust="deeprl")


def test_trust_opens_one_package_and_no_more(train, strangers_module):
    run = train(TINY)
    edit_config(run, lambda config: config["algo"].update(loss={"_target_": "stranger.Loss"}))
    assert main(["evaluate", str(run.path), "--trust", "stranger"]) == 0
    edit_config(run, lambda config: config["algo"].update(loss={"_target_": "stranger.os.getcwd"}))
    with pytest.raises(deeprl.UserError, match="untrusted"):
        deeprl.load(run, trust="stranger")


def test_an_environment_module_needs_trust_but_not_for_load(train, strangers_module):
    run = train(TINY)
    edit_config(run, lambda config: config["env"].update(id="stranger:CartPole-v1"))
    assert deeprl.load(run).act([0, 0, 0, 0]) in (0, 1)
    with pytest.raises(deeprl.UserError, match="trust=stranger"):
        deeprl.evaluate(run)
    assert not strangers_module.exists()
    assert deeprl.evaluate(run, trust=["stranger"]).mean == run.summary["eval_return_mean"]


def test_a_stored_config_is_data(train, monkeypatch):
    run = train(TINY)
    monkeypatch.setenv("SECRET", "0.5")
    edit_config(run, lambda config: config["algo"].update(lr="${oc.env:SECRET}"))
    with pytest.raises(deeprl.UserError, match=r"algo.lr='\$\{oc.env:SECRET\}'"):
        deeprl.load(run)
    (run.path / "config.yaml").write_text("!!python/object/apply:os.mkdir [made]")
    with pytest.raises(deeprl.UserError, match="damaged"):
        deeprl.load(run)
    assert not Path("made").exists()
