"""What the caller passes arrives unchanged, and its process is left as it was."""

import gc
import logging
import os
import random
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import deeprl
from deeprl.agents import RandomAgent
from deeprl.commands.cli import main
from deeprl.config.compose import compose
from deeprl.config.overrides import from_keywords, parse, swept_values
from deeprl.runs.global_random import global_state
from tests.helpers import ROOT, outcome
from tests.probes import OneState

RECEIVED = []


def recording(**kwargs):
    RECEIVED.append(kwargs)
    return OneState(terminates=True)


gym.register("Recording-v0", recording)
KWARGS = {
    "rewards": {1: 2.0, -2: {}},
    "nothing": {},
    "shape": (3, (4,), [5], ()),
    "odd": {"a.b": 1, "1": 2, (0, 1): 3, True: 4, None: 5, "null": 6, 0.5: 7, "_tuple_": [8]},
    "text": ["${seed}", "???", "null", "1e3", "", " é, 'x' \\", "\\${x}"],
    "nested": {"goal": {"at": (1, 2)}, "none": None, "far": float("inf"), "tiny": 1e-9},
    "file": Path("my maps/a.txt"),
    "grid": np.array([[0.1, 2], [3, 4]], np.float32),
}


def test_kwargs_from_python_arrive_unchanged(train):
    RECEIVED.clear()
    env = {"id": "Recording-v0", "kwargs": KWARGS | {"size": np.int64(3)}}
    run = train("algo=random env=gym steps=4", env=env)
    deeprl.evaluate(run)
    deeprl.train(resume=run, steps=8, env=env)
    assert {repr(kwargs) for kwargs in RECEIVED} == {repr(KWARGS | {"size": 3})}


ATOMS = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text("a1 .,:'\"\\${}?é\n", max_size=5)
)


@settings(max_examples=6, phases=[Phase.generate])
@given(
    st.lists(
        st.recursive(
            ATOMS, lambda x: st.lists(x) | st.tuples(x, x) | st.dictionaries(ATOMS, x), max_leaves=6
        ),
        min_size=6,
        max_size=6,
    )
)
def test_any_plain_value_survives_the_config(values):
    kwargs = {f"key{i}": value for i, value in enumerate(values)}
    lines = from_keywords({"env": {"id": "Recording-v0", "kwargs": kwargs}})
    composed = compose(parse(["algo=random", "env=gym", *lines]))
    assert repr(composed.env.shaping["kwargs"]) == repr(kwargs)


@pytest.mark.parametrize(
    ("kwargs", "message"),
    [
        ({"a": {1, 2}}, "cannot be stored"),
        ({"a": [print]}, "cannot be stored"),
        ({"a.b": 1}, "names of arguments"),
        ({1: 1}, "names of arguments"),
    ],
)
def test_kwargs_that_cannot_be_stored_are_refused(train, kwargs, message):
    with pytest.raises(deeprl.UserError, match=message):
        train("algo=random env=gym", env={"id": "Recording-v0", "kwargs": kwargs})


def test_a_wrappers_arguments_arrive_unchanged(train):
    wrapper = {"_target_": "gymnasium.wrappers.ReshapeObservation", "shape": (2, 2)}
    run = train("algo=random steps=4", env={"wrappers": [wrapper]})
    assert run.agent.task.observation_space.shape == (2, 2)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Zürich,Bern", ["Zürich", "Bern"]),
        ("Côte d'Azur, 東京 (JP),3", ["Côte d'Azur", "東京 (JP)", 3]),
        ("'Zürich, CH',Genève", ["Zürich, CH", "Genève"]),
        ("choice(Zürich,Bern)", ["Zürich", "Bern"]),
        ("[Zürich,1],{to:Genève}", [["Zürich", 1], {"to": "Genève"}]),
    ],
)
def test_commas_part_values_with_accents_too(text, values):
    (swept,) = parse([f"env.kwargs.city={text}"], sweeping=True)
    runs = parse([f"env.kwargs.city={value}" for value in swept_values(swept)])
    assert [override.value() for override in runs] == values


@contextmanager
def float64():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def torch_modes():
    enabled = torch.is_grad_enabled(), torch.is_inference_mode_enabled()
    return *enabled, torch.is_autocast_enabled("cpu"), torch.get_default_dtype()


@pytest.mark.parametrize(
    "mode", [torch.no_grad, torch.inference_mode, lambda: torch.autocast("cpu"), float64]
)
def test_the_callers_torch_modes_change_nothing(train, mode):
    overrides = "algo=rainbow steps=200 algo.warmup_steps=64 algo.update_every=32"
    expected = train(overrides)
    q_values = expected.agent.q_values(np.ones(4))
    with mode():
        before = torch_modes()
        run = train(overrides, callbacks=[lambda _: torch.set_grad_enabled(False)])
        assert deeprl.evaluate(run).returns == expected.summary["eval_returns"]
        np.testing.assert_array_equal(deeprl.load(run).q_values(np.ones(4)), q_values)
        deeprl.play(run, out="a.gif", max_steps=2, q_values=True)
        assert torch_modes() == before
    assert outcome(run.path) == outcome(expected.path)


def test_export_ignores_the_callers_torch_modes(train):
    run = train("steps=100 algo.warmup_steps=0 algo.update_every=50")
    deeprl.export(run, "expected.onnx")
    with float64(), torch.inference_mode(), torch.autocast("cpu"):
        deeprl.export(run, "a.onnx")
    assert Path("a.onnx").read_bytes() == Path("expected.onnx").read_bytes()


class DrawsFromGlobals(RandomAgent):
    def act(self, observation, mask):
        draw = random.gauss(0, 1) + np.random.normal() + torch.randn(()).item()
        return np.full(len(observation), int(draw > 0))


def test_global_generators_belong_to_the_run_and_the_callers_are_left_alone(train):
    overrides = f"algo=random algo._target_={__name__}.DrawsFromGlobals env.num_envs=1 log.every=51"
    before = global_state("cpu")
    whole = train(f"{overrides} steps=300")
    assert deeprl.evaluate(whole, trust="tests").returns == whole.summary["eval_returns"]
    np.testing.assert_equal(global_state("cpu") | {"torch": 0}, before | {"torch": 0})
    assert torch.equal(torch.get_rng_state(), before["torch"])

    def draw(_=None):
        return random.random(), np.random.rand(), torch.rand(())

    draw()
    part = train(f"{overrides} steps=153 eval.every=50", callbacks=[draw])
    draw()
    deeprl.train(resume=part, steps=300, trust="tests")
    assert outcome(part.path)[0] == outcome(whole.path)[0]


def fail_in_a_callback(run):
    with pytest.raises(ZeroDivisionError):
        deeprl.train(resume=run, steps=200, callbacks=[lambda _: 1 / 0])


def process_state():
    # Torch itself sets one variable and starts one thread when its exporter is first used.
    threads = {thread for thread in threading.enumerate() if thread.name != "tqdm_monitor"}
    return {
        "working directory": Path.cwd(),
        "variables": dict(os.environ, TORCHINDUCTOR_CACHE_DIR=""),
        "module path": list(sys.path),
        "handlers": [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        "collector": (gc.isenabled(), gc.get_threshold()),
        "threads": (torch.get_num_threads(), threads),
        "streams": (sys.stdout, sys.stderr),
        "logging": (logging.root.level, list(logging.root.handlers)),
    }


@pytest.mark.parametrize(
    "call",
    [
        lambda run: deeprl.train(algo="random", steps=10, threads=2, env={"workers": 1}),
        lambda run: deeprl.train(resume=run, steps=200, threads=2),
        fail_in_a_callback,
        lambda run: deeprl.evaluate(run, "env.kwargs.max_episode_steps=5"),
        lambda run: deeprl.play(run, out="a.gif", max_steps=2),
        lambda run: deeprl.plot(run, out="a.png"),
        lambda run: deeprl.export(run, "a.onnx"),
        lambda run: deeprl.sweep("algo=random", "steps=10", "log.clip=false", "seed=1,2", jobs=1),
    ],
    ids=["train", "resume", "failure", "evaluate", "play", "plot", "export", "sweep"],
)
def test_the_python_interface_leaves_the_process_as_it_found_it(train, call):
    run = train("steps=100 algo.warmup_steps=0 algo.update_every=50")
    before, frozen = process_state(), gc.get_freeze_count()
    call(run)
    assert process_state() == before
    assert gc.get_freeze_count() <= frozen


def test_the_callers_kind_of_numpy_generator_stays(train):
    usual, own = np.random.get_bit_generator(), np.random.PCG64(1)
    np.random.set_bit_generator(own)
    try:
        train("algo=random steps=10")
        assert np.random.get_bit_generator() is own and own.state == np.random.PCG64(1).state
    finally:
        np.random.set_bit_generator(usual)


@pytest.mark.parametrize("depth", [150, 5_000])
@pytest.mark.parametrize("place", ["override", "file", "python"])
def test_deep_nesting_gets_a_message(place, depth, capsys):
    nested, words = "[" * depth + "]" * depth, ["train", "algo=random", "steps=1"]
    Path("conf/env").mkdir(parents=True)
    Path("conf/env/deep.yaml").write_text(f"id: Recording-v0\nkwargs:\n  a: {nested}\n")
    if place == "python":
        value = []
        for _ in range(depth):
            value = [value]
        with pytest.raises(deeprl.UserError, match="nested too deep"):
            deeprl.train("env=gym", env={"id": "Recording-v0", "kwargs": {"a": value}})
        return
    override = ["env=gym", "env.id=Recording-v0", f"env.kwargs.a={nested}"]
    assert (
        main(words + (["--config-dir", "conf", "env=deep"] if place == "file" else override)) == 1
    )
    assert "nested too deep" in capsys.readouterr().err


def command(*words, **options):
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "cp1252"}
    arguments = [sys.executable, "-m", "deeprl", *words]
    return subprocess.run(arguments, env=environment, stderr=subprocess.PIPE, **options)


@pytest.mark.parametrize("words", ["list", "--help", "train algo=random steps=50 run_dir=λ"])
def test_a_closed_pipe_neither_stops_a_command_nor_gets_a_traceback(words):
    reader, writer = os.pipe()
    os.close(reader)
    result = command(*words.split(), stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, b"")
    assert Path("λ/summary.json").exists() == ("train" in words)


def test_a_terminal_without_greek_letters_gets_the_whole_list():
    result = command("list", stdout=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (0, b"")
    assert b"algo=pqn" in result.stdout and b"examples:" in result.stdout
