"""A replayed update is the update itself, and what cannot be replayed is not."""

import random

import numpy as np
import pytest
import torch

from deeprl.acceleration import Graph
from deeprl.losses import TDLoss
from deeprl.replay import UniformSampler
from tests.helpers import NETWORK_CASES, outcome, trained_briefly
from tests.probes import WithDropout

CPU = torch.device("cpu")


@pytest.mark.parametrize("overrides", NETWORK_CASES)
def test_graphs_give_the_same_bits_as_eager_calls(overrides):
    eager, replayed = (trained_briefly(f"{overrides} graphs={on}") for on in ("false", "true"))
    assert replayed.graphs["update"].recorded and replayed.graphs["act"].recorded
    torch.testing.assert_close(
        replayed.network.state_dict(), eager.network.state_dict(), rtol=0, atol=0
    )
    assert replayed.metrics() == eager.metrics()


class OptedIn(WithDropout):
    recordable = True


def test_a_users_layer_that_opts_in_is_replayed_with_its_dropout():
    overrides = f"algo.encoder._target_={__name__}.OptedIn"
    agent = trained_briefly(overrides)
    assert agent.graphs["update"].recorded
    assert not torch.equal(agent.graphs["act"]().clone(), agent.graphs["act"]())


def test_a_replay_reads_tensors_afresh_and_draws_new_noise():
    x, generator, calls = torch.zeros(3), torch.Generator().manual_seed(0), []

    def function():
        calls.append(1)
        return (x + torch.rand(3, generator=generator)).unsqueeze_(0).t()

    graph, reference = Graph(function, CPU), torch.Generator().manual_seed(0)
    for step in range(10):
        x.fill_(step)
        assert torch.equal(graph()[:, 0], step + torch.rand(3, generator=reference))
    assert len(calls) == 3


@pytest.mark.parametrize(
    "function",
    [
        lambda x: torch.add(x, x.flip(0), alpha=3),
        lambda x: 1 - x / 2,
        lambda x: x.div(2, rounding_mode="floor"),
        lambda x: torch.stack(x.max(1)),
        lambda x: torch.stack(torch.var_mean(x, 0, correction=0)),
        lambda x: x.clamp(max=3) + x.clamp(min=x.mean()),
        lambda x: x.T.contiguous().to(torch.int16),
        lambda x: torch.ones_like(x).add_(x) + x.new_zeros(3).add_(x[0]),
        lambda x: x.sum(0, dtype=torch.float64),
        lambda x: torch.nn.functional.softplus(x, beta=2, threshold=3),
        lambda x: x.sort(1, descending=True).indices,
        lambda x: torch.linalg.vector_norm(x, 1, dim=1),
    ],
)
def test_a_replay_keeps_every_argument_of_an_operation(function):
    x, generator = torch.zeros(2, 3), torch.Generator().manual_seed(0)
    graph = Graph(lambda: function(x), CPU)
    for _ in range(6):
        x.uniform_(-9, 9, generator=generator)
        torch.testing.assert_close(graph(), function(x), rtol=0, atol=0)
    assert graph.recorded


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x * x.sum().item(),
        lambda x: x + 1 if x.sum() > 12 else x - 1,
        lambda x: x * sum(x.tolist()),
        lambda x: x * float(np.asarray(x).sum()),
        lambda x: torch.from_numpy(x.numpy() * 2),
        lambda x: x[x > 5].sum(),
        lambda x: torch.tensor([1.0, 2.0]).add_(x),
        lambda x: x + random.random() * 1e-9,
        lambda x: torch.rrelu(x, training=True),
    ],
)
def test_what_cannot_be_replayed_is_called(function):
    x = torch.ones(2)
    graph = Graph(lambda: function(x), CPU)
    for step in range(1, 10):
        x.fill_(step)
        torch.testing.assert_close(graph(), function(x))
    assert graph.refusal


class CountingLoss(TDLoss):
    """Its first twenty calls look all alike."""

    calls = 0

    def __call__(self, online, target, batch):
        self.calls += 1
        terms = super().__call__(online, target, batch)
        return terms._replace(loss=terms.loss * (self.calls < 20))


class LateSampler(UniformSampler):
    """Something outside the update changes how it samples."""

    newest_only = False

    def track(self, oldest, count):
        self.newest_only = count > 1_500

    def sample(self, size, oldest, count):
        return super().sample(size, count - 32 if self.newest_only else oldest, count)


class Tally:
    mean = 0.0


class NestedLoss(TDLoss):
    def __init__(self):
        super().__init__()
        self.helpers = {"error": [Tally()]}

    def __call__(self, online, target, batch):
        terms, tally = super().__call__(online, target, batch), self.helpers["error"][0]
        tally.mean = 0.9 * tally.mean + terms.error.abs().mean()
        return terms._replace(loss=terms.loss / tally.mean)


class CoinLoss(TDLoss):
    def __call__(self, online, target, batch):
        terms = super().__call__(online, target, batch)
        return terms._replace(loss=terms.loss * (random.random() > 0.1))


class RebindingLoss(TDLoss):
    def __call__(self, online, target, batch):
        for weight in online.parameters():
            weight.data = weight.data.clamp(-0.5, 0.5)
        return super().__call__(online, target, batch)


calls = 0


class GlobalLoss(TDLoss):
    def __init__(self):
        super().__init__()
        globals()["calls"] = 0

    def __call__(self, online, target, batch):
        global calls
        calls += 1
        terms = super().__call__(online, target, batch)
        return terms._replace(loss=terms.loss * (calls < 20))


@pytest.mark.parametrize(
    "override",
    [
        *(
            f"algo.loss._target_={__name__}.{x}Loss"
            for x in ("Nested", "Coin", "Rebinding", "Global")
        ),
        f"algo.loss._target_={__name__}.CountingLoss",
        f"algo.replay.sampler._target_={__name__}.LateSampler",
    ],
)
def test_a_users_python_state_is_never_frozen(train, override, capsys):
    runs = [train(f"{override} steps=2500 graphs={on} log.quiet=false") for on in (True, False)]
    assert outcome(runs[0].path) == outcome(runs[1].path)
    assert capsys.readouterr().out.count("does not set recordable = True") == 1


def test_a_users_hook_on_one_of_our_layers_runs_every_time():
    layer, x, calls = torch.nn.Linear(1, 1), torch.zeros(1), []
    layer.register_forward_hook(lambda *_: calls.append(1))
    graph = Graph(lambda: layer(x), CPU, [layer])
    for _ in range(10):
        graph()
    assert len(calls) == 10
