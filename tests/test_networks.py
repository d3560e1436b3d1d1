import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Tuple
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn import functional as F

from deeprl.acceleration import Linear
from deeprl.errors import UserError
from deeprl.networks import (
    RBF,
    CompactCNN,
    DuelingHead,
    Fourier,
    NatureCNN,
    OneHot,
    Polynomial,
    TileCoding,
)

SQUARE = Box(0, 1, (2,))


def test_nature_cnn_equals_the_papers_network():
    torch.manual_seed(0)
    encoder = NatureCNN(Box(0, 255, (4, 84, 84), np.uint8))
    images = torch.randint(256, (3, 4, 84, 84), dtype=torch.uint8)
    first = encoder.convolutions[0]
    kernel = F.pixel_shuffle(first.weight, 4)
    assert kernel.shape == (32, 4, 8, 8)
    x = encoder.convolutions[1:](F.conv2d(images / 255, kernel, first.bias, stride=4))
    expected = encoder.dense(x.permute(0, 2, 3, 1).flatten(1)).relu()
    torch.testing.assert_close(encoder(images), expected)
    assert sum(p.numel() for p in encoder.parameters()) == 1_684_128


@settings(max_examples=40)
@given(
    sides=st.tuples(st.integers(8, 130), st.integers(8, 130)),
    channels=st.integers(1, 4),
    kind=st.sampled_from([CompactCNN, NatureCNN]),
    dtype=st.sampled_from([np.uint8, np.float32, np.int16]),
)
def test_channel_order_makes_no_difference_and_no_pixel_is_lost(sides, channels, kind, dtype):
    images = np.random.default_rng(0).integers(200, size=(2, channels, *sides)).astype(dtype)
    features = []
    for batch in images, images.transpose(0, 2, 3, 1):
        torch.manual_seed(0)
        encoder = kind(Box(0, 255, batch.shape[1:], dtype), width=8)
        encoder.observe(torch.tensor(batch))
        features.append(encoder(torch.tensor(batch)))
    torch.testing.assert_close(*features)
    places = encoder.input.sources.unique().numel()
    assert places == images[0].size


def test_bfloat16_is_close_to_float32():
    space, images = Box(0, 255, (4, 84, 84), np.uint8), torch.randint(256, (8, 4, 84, 84)).byte()
    fast, exact = CompactCNN(space, precision="bfloat16"), CompactCNN(space)
    fast.observe(images)
    exact.load_state_dict(fast.state_dict())
    torch.testing.assert_close(fast(images), exact(images), atol=0.06, rtol=0)


def test_dueling_head_follows_its_formula():
    head, x = DuelingHead(5, 3), torch.randn(4, 5)
    value, advantage = head.value_and_advantages(x).split([1, 3], dim=1)
    torch.testing.assert_close(head(x), value + advantage - advantage.mean(1, keepdim=True))


def test_one_hot_gives_each_state_its_own_feature():
    encoder = OneHot(Tuple([Discrete(2, start=-1), MultiDiscrete([1, 3])]))
    first = torch.tensor([-1, -1, -1, 0, 0, 0])
    second = torch.tensor([[0, 0], [0, 1], [0, 2]] * 2)
    assert torch.equal(encoder((first, second)), torch.eye(6))


def test_polynomial_and_rbf_features():
    x = torch.tensor([[0.75, 0.0]])  # centred, (0.5, -1)
    assert sorted(Polynomial(SQUARE, order=1)(x)[0].tolist()) == [-1, -0.5, 0.5, 1]
    squared_distances = np.array([0.5625, 1.5625, 0.0625, 1.0625])
    np.testing.assert_allclose(RBF(SQUARE, 2, 1.0)(x)[0], np.exp(-squared_distances / 2), 1e-6)


def test_tiles_are_shared_in_proportion_to_nearness():
    tiles = TileCoding(Box(0, 1, (1,)), tilings=10, tiles=10)
    phi = tiles(torch.tensor([[0.505], [0.535], [0.7], [0.0], [1.0]]))
    assert phi.sum(1).tolist() == [10] * 5
    assert (phi @ phi[0]).tolist() == [10, 7, 0, 0, 0]


def test_fourier_features_fit_their_budget_and_follow_unbounded_ranges():
    assert Fourier(Box(0, 1, (4,))).features == 4**4
    assert Fourier(Box(0, 1, (8,))).features == 1 + 8 * 3 + 28 * 9
    encoder = Fourier(Box(-np.inf, np.inf, (1,)), order=1)
    encoder.observe(torch.tensor([[10.0], [30.0]]))
    assert encoder(torch.tensor([[-20.0], [20.0], [99.0]]))[:, 1].tolist() == pytest.approx(
        [1, 0, -1], abs=1e-6
    )
    with pytest.raises(UserError, match="features"):
        TileCoding(Box(0, 1, (128,)))


@pytest.mark.parametrize("bias", [False, True])
def test_a_large_layer_and_its_gradients_equal_torchs(bias):
    torch.manual_seed(0)
    layer, x = Linear(256, 200, bias), torch.randn(256, 64).T.requires_grad_()
    results = []
    for y in layer(x), torch.nn.functional.linear(x, layer.weight, layer.bias):
        inputs = x, *layer.parameters()
        first = torch.autograd.grad(y.square().sum(), inputs, retain_graph=True)
        (slope,) = torch.autograd.grad(y.square().sum(), x, create_graph=True)
        results.append([y, *first, *torch.autograd.grad(slope.sum(), inputs)])
    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-3)
