"""What deeprl chooses on machines with GPUs, which are simulated here."""

from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from msgspec.structs import replace

import deeprl
from deeprl.acceleration import fits_on
from deeprl.runs.hardware_choices import resolve_hardware, resolve_resumed
from deeprl.sweeps.gpus import runs_for_gpus
from deeprl.sweeps.jobs import Job, grid_jobs
from tests.helpers import composed

GB = 10**9


@pytest.fixture
def gpus(monkeypatch):
    """Two GPUs of 10 GB. Add one to `broken` to take its kernels away."""
    machine, ones = SimpleNamespace(broken=set(), free=10 * GB), torch.ones

    def allocate(*shape, device="cpu", **options):
        if device in machine.broken:
            raise RuntimeError("CUDA error: no kernel image is available\nand advice on debugging")
        return ones(*shape, **options)

    monkeypatch.setattr(torch, "ones", allocate)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (machine.free, 10 * GB))
    for name in "memory_reserved", "memory_allocated":
        monkeypatch.setattr(torch.cuda, name, lambda _: 0)
    monkeypatch.setattr("shutil.which", lambda name: name)
    return machine


@pytest.mark.parametrize(
    ("overrides", "device"),
    [
        ("env=cartpole", "cpu"),
        ("algo=q_learning env=taxi", "cpu"),
        ("env=cartpole algo.encoder.widths=[512,512]", "cuda"),
        ("env=cartpole device=cuda:1", "cuda:1"),
        ("env=pong", "cuda"),
        ("env=pong device=cpu", "cpu"),
    ],
)
def test_a_gpu_is_taken_only_for_enough_work(gpus, overrides, device):
    assert resolve_hardware(composed(overrides)).device == device


def test_a_gpu_that_torch_has_no_kernels_for_is_passed_over_or_refused(gpus):
    pong = composed("env=pong")
    gpus.broken.add("cuda")
    assert resolve_hardware(pong).device == "cuda:1"
    gpus.broken.add("cuda:1")
    assert resolve_hardware(pong).device == "cpu"
    with pytest.raises(deeprl.UserError, match="no kernel image is available\nUse device=cpu"):
        deeprl.train(device="cuda")


def test_replay_gets_only_free_memory_and_its_runs_share(gpus, monkeypatch):
    assert fits_on("cuda", 7 * GB)
    gpus.free = 5 * GB
    assert fits_on("cuda", 3 * GB) and not fits_on("cuda", 7 * GB)
    monkeypatch.setenv("DEEPRL_JOBS", "8")
    assert fits_on("cuda", 1 * GB) and not fits_on("cuda", 3 * GB)


def test_a_sweep_spreads_over_the_gpus_and_does_not_crowd_them(gpus, monkeypatch):
    def at_once(*overrides, env):
        return runs_for_gpus(grid_jobs(Job(Path(), list(overrides), None), {"env": env}))

    monkeypatch.setattr("deeprl.sweeps.gpus.cores", lambda: 16)
    assert at_once(env=["cartpole"]) is None
    assert at_once(env=["cartpole", "pong"]) == 4
    assert at_once("device=cuda:1", env=["pong"]) == 2
    monkeypatch.setenv("DEEPRL_JOB", "3")
    assert resolve_hardware(composed("env=pong")).device == "cuda:1"


def test_a_run_that_moves_to_a_cpu_keeps_only_its_users_choices(gpus):
    def moved(overrides, *given):
        on_gpu = resolve_hardware(composed(overrides))
        return resolve_resumed(replace(on_gpu, device="cpu"), on_gpu.device, ["device", *given])

    assert moved("env=pong").threads == resolve_hardware(composed("env=pong device=cpu")).threads
    large = "algo.encoder.widths=[512,512]"
    assert moved(large).graphs
    assert not moved(f"{large} graphs=false").graphs and not moved(large, "graphs").graphs
