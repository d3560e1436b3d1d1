"""The docs' commands and examples work as written. `make docs` checks their links."""

import os
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

import deeprl
from deeprl.commands.cli import main
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GUIDE = ROOT / "docs" / "your-environment.md"
# Just past the warm-up, so that every agent learns a little.
SHORT_STEPS = 1_500


def blocks(page):
    """Each example's language, the name of the file that it is (if any), and its code."""
    pattern = r"```(sh|python)\n(?:# (\w+\.py)\n)?(.*?)```"
    found = re.findall(pattern, page.read_text("utf-8"), re.S)
    # Set-up is what CI itself does, and Pong takes minutes.
    return [block for block in found if not re.search(r"^(make|pip) |env=pong", block[2], re.M)]


def shorter_steps(overrides):
    resumes = any(override.startswith("resume") for override in overrides)
    return 2 * SHORT_STEPS if resumes else SHORT_STEPS


def run_commands(script):
    for line in script.replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "cd":
            os.chdir(*arguments)
            continue
        if arguments[0] in ("train", "search"):
            arguments += [f"steps={shorter_steps(arguments)}", "eval.episodes=2", "log.clip=false"]
        assert (program, main(arguments)) == ("deeprl", 0), line


@pytest.fixture
def run_page(tmp_path, capsys, monkeypatch):
    """Runs a page's examples in order, as its reader would, and returns what each printed."""
    shutil.copytree(ROOT / "examples", "examples")
    for page in PAGES:
        for _, file, code in blocks(page):
            if file:
                Path(file).write_text(code, "utf-8")
    monkeypatch.syspath_prepend(tmp_path)

    def run(page):
        names, printed = {}, []
        for language, file, code in blocks(page):
            if file:
                continue
            os.chdir(tmp_path)
            if language == "sh":
                run_commands(code)
            else:
                exec(code, names)
            printed.append(capsys.readouterr().out)
            expected = "final score|IQM|best: trial" if language == "sh" else "."
            assert re.search(expected, printed[-1]), code
        return printed

    return run


@pytest.mark.filterwarnings("ignore:.*Overriding environment")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page) and page != GUIDE], ids=lambda page: page.stem
)
def test_examples_run(page, run_page, monkeypatch):
    def train_briefly(*overrides, train=deeprl.train, **settings):
        return train(*overrides, **settings | {"steps": shorter_steps([*overrides, *settings])})

    monkeypatch.setattr(deeprl, "train", train_briefly)
    run_page(page)


def test_the_guide_deploys_an_agent_that_heats_only_a_cold_room(run_page):
    assert run_page(GUIDE)[-1] == "[2 0]\n"


@pytest.mark.parametrize("page", ["how-dqn-works", "extending"])
def test_excerpts_are_the_real_code(page):
    files = [*ROOT.glob("deeprl/**/*.py"), *ROOT.glob("examples/*.py")]
    source = {line.strip() for file in files for line in file.read_text("utf-8").splitlines()}
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    quoted = "".join(re.findall(r"```py\n(.*?)```", text, re.S)).splitlines()
    assert quoted and set(map(str.strip, quoted)) <= source


def test_the_config_reference_matches_conf():
    page = runpy.run_path(str(ROOT / "docs" / "write_reference.py"))
    assert page["PAGE"].read_text("utf-8") == page["reference"](), "Run docs/write_reference.py"


def test_the_inventorys_least_cost_is_the_published_one():
    example = runpy.run_path(str(ROOT / "examples" / "inventory.py"))
    assert example["least_cost"]() == pytest.approx(4.40, abs=0.005)  # Zipkin 2008
    assert example["cost_of"](lambda states: [0] * len(states)) == pytest.approx(4 * 5)


@pytest.mark.filterwarnings("ignore:.*Overriding environment")
def test_the_learnt_dialogue_manager_beats_the_script(capsys):
    runpy.run_path(str(ROOT / "examples" / "dialogue.py"), run_name="__main__")
    scores = dict(re.findall(r"^(scripted|learnt): (\S+)", capsys.readouterr().out, re.M))
    assert float(scores["learnt"]) > float(scores["scripted"]) + 10
