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


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_trains_on_a_module_in_the_working_directory(tmp_path, source):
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

    (tmp_path / "mine.py").write_text(MODULE)
    env = os.environ | {"PYTHONPATH": str(site)}
    code = "from deeprl.config.composing import CONF; print(CONF)"
    assert run(sys.executable, "-c", code, env=env).strip() == str(site / "deeprl" / "conf")
    assert "final score" in run(site / "bin" / "deeprl", *TRAIN, env=env)


def test_the_script_and_the_module_are_the_same_command():
    script = run(sys.executable, ROOT / "scripts" / "train.py", "--help")
    assert script == run(sys.executable, "-m", "deeprl", "train", "--help", cwd=ROOT)
    assert "resume=" in script
