import numpy as np
import pytest
import torch

import deeprl
from deeprl.config.composing import Composer
from deeprl.config.overrides import parse
from deeprl.runs.assembly import training_agent, training_envs
from deeprl.trees import tree_map

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
CASES = ["env=cartpole", "env=taxi algo.loss.double=true", "algo=linear_q", "env=pong"]


@pytest.mark.parametrize("overrides", [*CASES, "algo=dqn_nature env=pong"])
def test_an_update_stays_on_its_device(overrides):
    """The meta device has no values, so reading one or mixing in a CPU tensor fails."""
    settings = Composer().compose(parse(f"{overrides} device=meta precision=float32".split()))
    settings.algo["optimizer"] = {"_target_": "torch.optim.SGD", "_partial_": True}
    envs = training_envs(settings)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch, "Generator", lambda device, make=torch.Generator: make())
        agent = training_agent(settings, envs)
    agent.replay.add(envs.step(agent.act(envs.observation, envs.mask)))
    batch = agent.replay.sample(4)
    assert set(tree_map(lambda x: getattr(x, "is_meta", True), tuple(batch))) == {True}
    assert agent.learner.update(batch).loss.is_meta


@needs_cuda
@pytest.mark.cuda
@pytest.mark.parametrize("overrides", CASES)
def test_a_gpu_run_loads_and_resumes_on_a_cpu(train, overrides):
    run = train(f"{overrides} device=auto steps=3200 eval.episodes=1")
    assert run.summary["device"] == "cuda"
    on_cpu, on_gpu = deeprl.load(run), deeprl.load(run, device="cuda")
    observation = on_cpu.task.observation_space.sample()
    np.testing.assert_allclose(
        on_cpu.q_values(observation), on_gpu.q_values(observation), 0.02, 0.02
    )
    assert deeprl.train(resume=run, steps=3520, device="cpu").summary["steps"] == 3520


@needs_cuda
@pytest.mark.cuda
def test_cartpole_is_learnt_on_a_gpu(train):
    assert train("device=cuda").summary["eval_return_mean"] > 400
