"""deeprl works outside the checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.helpers import ROOT

TRAIN = ["train", "algo=dqn", "env=gym", "env.id=mine:Mine-v0", "steps=2000", "run_dir=run"]
MODULE = """\
import gymnasium
gymnasium.register("Mine-v0", "gymnasium.envs.classic_control:CartPoleEnv", max_episode_steps=20)
"""


def run(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def install(tmp_path, source):
    """The folder that deeprl was installed into, and the variables that select it."""
    project, site, pip = tmp_path / "project", tmp_path / "site", [sys.executable, "-m", "pip"]
    for name in "conf", "deeprl":
        shutil.copytree(ROOT / name, project / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md":
        shutil.copy(ROOT / name, project)
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", project)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        author = "-c", "user.name=test", "-c", "user.email=test@example.com"
        for command in ["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Add"]:
            run("git", *command, cwd=project)
        requirement = f"git+{project.as_uri()}"
    run(*pip, "install", "--no-deps", "--target", site, requirement)
    shutil.rmtree(project)
    return site, os.environ | {"PYTHONPATH": str(site)}


def test_the_examples_of_extending_work_from_another_folder_against_the_wheel(tmp_path):
    site, env = install(tmp_path, "wheel")
    shutil.copytree(ROOT / "examples", "mine")

    def deeprl(command):
        return run(site / "bin" / "deeprl", *command.split(), env=env, cwd="mine")

    for name, most in ("advantage_loss", 30), ("reinforce", 80):
        assert len((ROOT / "examples" / f"{name}.py").read_text("utf-8").splitlines()) <= most
    output = deeprl("train --config-dir conf algo/loss=advantage steps=2e4 run_dir=loss")
    assert "AdvantageLoss" in output and "without a graph" not in output
    deeprl("train -m --config-dir conf algo=reinforce seed=1,2 steps=2e4 run_dir=agent")
    deeprl("train resume=agent/seed=1 steps=3e4 trust=reinforce")
    for folder, module in ("loss", "advantage_loss"), ("agent/seed=1", "reinforce"):
        assert float(deeprl(f"evaluate {folder} --trust {module}").split()[0]) > 100


def test_a_copy_from_git_trains_on_a_module_in_the_working_directory(tmp_path):
    site, env = install(tmp_path, "git")
    (tmp_path / "mine.py").write_text(MODULE)
    code = "from deeprl.config.catalog import CONF; print(CONF)"
    assert run(sys.executable, "-c", code, env=env).strip() == str(site / "deeprl" / "conf")
    assert "final score" in run(site / "bin" / "deeprl", *TRAIN, env=env)


DEV = ["'.[dev]'", "hydra-ray-launcher"]


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(("target", "wanted"), [("train", ["."]), ("test", DEV), ("lint", DEV)])
def test_make_installs_what_each_target_needs_in_a_fresh_clone(target, wanted):
    for name in "Makefile", "pyproject.toml", "constraints.txt", ".python-version":
        shutil.copy(ROOT / name, name)
    lines = run("make", "--dry-run", target).splitlines()
    assert [line.split()[-1] for line in lines if "pip install" in line] == wanted


def test_the_script_and_the_module_are_the_same_command():
    script = run(sys.executable, ROOT / "scripts" / "train.py", "--help")
    assert script == run(sys.executable, "-m", "deeprl", "train", "--help", cwd=ROOT)
    assert "resume=" in script


@pytest.mark.parametrize("command", ["list", "--help", "train --help"])
def test_the_overview_needs_no_heavy_import(command):
    code = (
        "import atexit, sys; from deeprl.commands.cli import main; "
        "atexit.register(lambda: print({'torch', 'numpy', 'hydra'} & sys.modules.keys())); "
        f"main({command.split()})"
    )
    output = run(sys.executable, "-c", code, cwd=ROOT)
    assert all(word in output for word in ("rainbow", "lunarlander", "examples:"))
    assert output.endswith("set()\n")
