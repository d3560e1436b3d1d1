"""The meta device stands in for a GPU in CI. `-m cuda` runs the rest, where there is one."""

import numpy as np
import pytest
import torch
from torch.utils._pytree import tree_leaves

import deeprl
from deeprl.acceleration.recording import Recording
from deeprl.runs.assembly import training_agent, training_envs
from tests.helpers import NETWORK_CASES, briefly, outcome, trained_briefly

META = torch.device("meta")


def on_cuda(test):
    absent = not torch.cuda.is_available()
    return pytest.mark.cuda(pytest.mark.skipif(absent, reason="no CUDA device")(test))


@pytest.fixture(autouse=True, scope="module")
def fused_adam_on_meta():
    """torch has no meta kernel for it. All it needs is every tensor on one device."""

    def check(*arguments, **options):
        assert all(x.is_meta for x in tree_leaves((arguments, options)) if torch.is_tensor(x))

    library = torch.library.Library("aten", "IMPL")
    library.impl("_fused_adamw_.tensor_lr", check, "Meta")
    yield


def meta_agent(overrides):
    """With some steps to learn from."""
    settings = briefly(f"{overrides} device=meta graphs=false")
    envs = training_envs(settings)
    agent = training_agent(settings, envs)
    actions = np.zeros((envs.task.num_envs, *envs.task.choices.shape[:-1]), np.int64)
    for _ in range(3):
        agent.actor.look_at(envs.observation)
        agent.experience.add(envs.step(actions if envs.mask is None else envs.mask.argmax(-1)))
    agent.steps = 96
    return agent


@pytest.mark.parametrize("overrides", [x for x in NETWORK_CASES if "replay=none" not in x])
def test_acting_and_updating_stay_on_the_device_and_never_wait_for_it(overrides):
    """The meta device has no values, so reading one or mixing in a CPU tensor fails."""
    agent = meta_agent(overrides.replace("bfloat16", "float32"))
    agent.update()
    for name in "act", "update":
        recording = Recording(META)
        recording.of(agent.graphs[name])
        assert recording.flaw is None and len(recording.operations) > 1


def test_a_replay_that_does_not_fit_the_device_stays_on_the_host(monkeypatch):
    monkeypatch.setattr("deeprl.replay.buffer.fits_on", lambda device, size: False)
    agent, findings = meta_agent("env=taxi"), []
    # Feedback is copied to the host, and the meta device has nothing to copy.
    monkeypatch.setattr(agent.experience.source, "feedback", lambda _, *x: findings.extend(x))
    agent.update()
    assert agent.experience.source.device.type == "cpu"
    assert findings and all(finding.is_meta for finding in findings)
    assert agent.learner.monitor.latest.loss.is_meta


def test_batches_delivered_from_the_host_teach_the_same(monkeypatch):
    direct = trained_briefly("algo=rainbow env=taxi")
    monkeypatch.setattr("deeprl.experience.connection._shares_device", lambda *_: False)
    delivered = trained_briefly("algo=rainbow env=taxi")
    assert delivered.graphs["update"].recorded and delivered.experience._inbox.tensors
    torch.testing.assert_close(delivered.network.state_dict(), direct.network.state_dict())


@on_cuda
@pytest.mark.parametrize("overrides", NETWORK_CASES)
def test_cuda_graphs_equal_eager_updates(overrides):
    """Equal weights need the same noise, learning rate and β at every replay."""
    # Atomic adds round in any order, and a large ε keeps Adam from magnifying that.
    common = f"{overrides} device=cuda precision=float32 algo.optimizer.eps=1e-3"
    eager, replayed = (trained_briefly(f"{common} graphs={on}") for on in ("false", "true"))
    assert replayed.graphs["update"].recorded and replayed.graphs["act"].recorded
    torch.testing.assert_close(
        replayed.network.state_dict(), eager.network.state_dict(), rtol=1e-2, atol=1e-3
    )


@on_cuda
def test_noise_and_schedules_move_between_replays():
    agent = trained_briefly("algo=rainbow device=cuda graphs=true algo.learner.final_lr_share=0")
    assert not torch.equal(agent.graphs["act"]().clone(), agent.graphs["act"]())
    for step, moves in (100, True), (10**9, False):  # the learning rate ends at 0
        before = agent.network.encoder.layers[0].weight.clone()
        agent.learner.advance(step)
        agent.graphs["update"]()
        assert torch.equal(before, agent.network.encoder.layers[0].weight) != moves


@on_cuda
def test_a_replay_on_the_host_feeds_a_gpu(train, monkeypatch):
    monkeypatch.setattr("deeprl.replay.buffer.fits_on", lambda device, size: False)
    run = train("algo/replay=prioritized device=cuda graphs=true")
    assert run.summary["eval_return_mean"] > 200


@on_cuda
@pytest.mark.parametrize("overrides", ["algo=rainbow", "algo=iqn env=taxi", "algo=pqn", "env=pong"])
def test_a_gpu_run_resumes_and_loads_on_a_cpu(train, overrides):
    few = "env.num_envs=8 algo.update_every=128"
    run = train(f"{overrides} {few} device=cuda graphs=true steps=3200 eval.episodes=1")
    assert run.summary["device"] == "cuda"
    on_cpu, on_gpu = deeprl.load(run), deeprl.load(run, device="cuda")
    observation = on_cpu.task.observation_space.sample()
    np.testing.assert_allclose(
        on_cpu.q_values(observation), on_gpu.q_values(observation), 0.02, 0.02
    )
    assert deeprl.train(resume=run, steps=4480).summary["steps"] == 4480
    assert deeprl.train(resume=run, steps=5760, device="cpu").summary["steps"] == 5760


@on_cuda
@pytest.mark.parametrize(
    "overrides",
    [
        *(f"algo={name}" for name in ("dqn", "iqn", "pqn", "rainbow")),
        "algo.encoder._target_=tests.probes.WithDropout",
        "env=pong env.num_envs=4 algo.update_every=16",
    ],
)
def test_a_gpu_run_resumes_exactly(train, overrides):
    def interrupt(progress):
        if progress.step > 1_500:
            raise KeyError

    common = f"{overrides} device=cuda graphs=true steps=3200 eval.episodes=1"
    with pytest.raises(KeyError):
        train(common, run_dir="stopped", callbacks=[interrupt])
    before = torch.cuda.get_rng_state()
    assert outcome(deeprl.train(resume="stopped", trust="tests").path) == outcome(
        train(common).path
    )
    assert torch.equal(torch.cuda.get_rng_state(), before)


@on_cuda
@pytest.mark.parametrize("graphs", [False, True])
def test_cartpole_is_learnt_on_a_gpu(train, graphs):
    assert train("device=cuda", graphs=graphs).summary["eval_return_mean"] > 400
