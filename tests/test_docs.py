"""The docs' commands and examples work as written."""

import os
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from deeprl.commands.cli import main
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(block, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, block in enumerate(
            re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)
        )
        # Set-up is what CI itself does, and Pong takes minutes.
        if not re.search(r"make |pip |env=pong", block)
    ]


@pytest.mark.parametrize("block", blocks("sh"))
def test_commands(block, capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    shutil.copytree(ROOT / "examples", "examples")
    for line in block.replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "cd":
            os.chdir(*arguments)
        else:
            assert (program, main(arguments)) == ("deeprl", 0)
    assert re.search("final score|IQM|best: trial", capsys.readouterr().out)


@pytest.mark.parametrize("block", blocks("python"))
def test_python_examples(block, capsys):
    exec(block, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not Path(page.parent, target).exists()] == []


def test_the_config_reference_matches_conf():
    page = runpy.run_path(str(ROOT / "docs" / "write_reference.py"))
    assert page["PAGE"].read_text("utf-8") == page["reference"](), "Run docs/write_reference.py"


@pytest.mark.filterwarnings("ignore:.*Overriding environment")
def test_the_learnt_dialogue_manager_beats_the_script(capsys):
    runpy.run_path(str(ROOT / "examples" / "dialogue.py"), run_name="__main__")
    scores = dict(re.findall(r"^(scripted|learnt): (\S+)", capsys.readouterr().out, re.M))
    assert float(scores["learnt"]) > float(scores["scripted"]) + 10
