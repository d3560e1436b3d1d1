"""The agent that is evaluated and stored has averaged weights."""

import numpy as np
import pytest
import torch
from torch import nn

import deeprl
from deeprl.learners.average import WeightAverage
from tests.helpers import episodes, trained_briefly


@pytest.mark.parametrize("stride", [1, 16])
@pytest.mark.parametrize("share", [0.0, 0.15, 1.0])
def test_the_average_lags_by_its_share_of_the_steps(share, stride):
    network = nn.Linear(1, 1, bias=False)
    average = WeightAverage(network, share)
    for step in range(stride, 8_001, stride):
        nn.init.constant_(network.weight, step)
        average.advance(step)
    mean = average(torch.ones(1)).item()
    assert mean == pytest.approx(8_000 / (1 + share), rel=0.01)
    assert (average.network_state()["weight"].item(), network.weight.item()) == (mean, 8_000)


def test_tied_weights_are_stored_alike():
    layer = nn.Linear(1, 1)
    average = WeightAverage(nn.Sequential(layer, layer), 1.0)
    average.advance(1)
    nn.init.constant_(layer.weight, 9)
    state = average.network_state()
    assert state["0.weight"] == state["1.weight"] != 9


def test_loaded_weights_replace_the_average():
    agent, other = trained_briefly("seed=1"), trained_briefly("seed=2")
    observations = np.eye(4, dtype=np.float32)
    agent.load_weights(other.weights())
    np.testing.assert_array_equal(agent.q_values(observations), other.q_values(observations))


def test_averaging_changes_the_stored_agent_and_not_the_training(train):
    runs = [train(f"steps=1000 algo.learner.averaged_share={x}") for x in (0, 0.5)]
    assert episodes(runs[0].path) == episodes(runs[1].path)
    last, averaged = (deeprl.load(run).q_values(np.zeros(4)) for run in runs)
    assert not np.allclose(last, averaged)
    assert deeprl.evaluate(runs[1]).returns == pytest.approx(runs[1].summary["eval_returns"])
