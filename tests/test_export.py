"""onnxruntime agrees with `deeprl.load`."""

from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import deeprl
from deeprl.commands.cli import main
from deeprl.envs import make_envs
from deeprl.trees import leaves
from tests.test_envs import random_steps

SHORT = "steps=400 algo.warmup_steps=100 algo.update_every=128 algo.batch_size=16 eval.episodes=1"
IMAGE = "env=gym env.id=Cue-v0 env.kwargs.shape=[12,12,3]"


@pytest.mark.parametrize(
    "overrides",
    [
        "algo=dqn_nature algo.gradient_steps=1 env=blackjack",
        "algo=rainbow env=taxi",
        "algo=iqn env=gym env.id=Dials-v0 env.kwargs.masked=true",
        "algo=qr_dqn env=gym env.id=Dials-v0 env.kwargs.actions=box",
        "algo=pqn env=gym env.id=Cockpit-v0 env.frame_stack=2",
        "env=pong env.num_envs=2 env.kwargs.max_num_frames_per_episode=200",
        f"{IMAGE} algo/encoder=impala_cnn env.kwargs.dtype=bool",
        f"{IMAGE} algo=dqn_nature",
        "algo=linear_q env=gym env.id=Offset-v0",
        *(f"algo=linear_q algo/encoder={x}" for x in ("fourier", "polynomial", "rbf")),
        "algo=linear_sarsa env=mountaincar",
    ],
)
def test_the_model_acts_as_the_agent_does(train, overrides):
    run = train(f"{'steps=400' if 'sarsa' in overrides else SHORT} {overrides}")
    deeprl.export(run, "agent.onnx")
    session = onnxruntime.InferenceSession("agent.onnx")
    assert [output.name for output in session.get_outputs()] == ["action", "q_values"]
    assert b"site-packages" not in Path("agent.onnx").read_bytes()

    for rows in 1, 5:
        envs = make_envs(run.settings.env.id, rows, **run.settings.env.shaping)
        random_steps(envs, 10 * rows)
        inputs, mask = leaves(envs.observation), None
        if envs.task.masked and not envs.task.mask_in_observation:
            inputs.append(mask := envs.mask[:, envs.task.choices.exist])
        names = [model_input.name for model_input in session.get_inputs()]
        action, q = session.run(None, dict(zip(names, inputs, strict=True)))
        np.testing.assert_allclose(q, run.agent.q_values(envs.observation), rtol=1e-3, atol=1e-4)
        np.testing.assert_array_equal(action, run.agent.act(envs.observation, mask), strict=True)


@pytest.mark.parametrize(
    ("overrides", "out", "message"),
    [
        ("algo=sarsa steps=10", "a.onnx", "Only networks"),
        ("algo=sarsa steps=10", "a.pt", "must end in .onnx"),
        (
            "algo=linear_sarsa steps=10 algo/encoder=function "
            "algo.encoder.function._target_=tests.probes.position_features",
            "a.onnx",
            "runs your Python",
        ),
    ],
)
def test_what_cannot_be_exported_is_refused(train, capsys, overrides, out, message):
    assert main(["export", str(train(overrides).path), "--out", out, "--trust", "tests"]) == 1
    assert message in capsys.readouterr().err and not Path(out).exists()
