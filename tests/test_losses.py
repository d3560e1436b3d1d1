"""Each loss against its paper's formula, worked out one sample at a time in NumPy."""

from functools import partial

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete, MultiDiscrete
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from deeprl.learners import Learner
from deeprl.losses import CategoricalLoss, Munchausen, QuantileLoss, ReturnLoss, TDLoss
from deeprl.losses.categorical import project
from deeprl.networks import (
    MLP,
    CategoricalHead,
    ImplicitQuantileHead,
    LinearHead,
    NoisyLinear,
    QNetwork,
    QuantileHead,
)
from deeprl.targets import lambda_returns
from deeprl.types import Batch

SAMPLES, ACTIONS, ATOMS = 6, 3, 5
Z = np.linspace(-2, 2, ATOMS)
ALPHA, TAU, CLIP = 0.9, 0.3, 0.2
seeds = st.integers(0, 10**6)
rules = pytest.mark.parametrize("rule", ["greedy", "double", "munchausen"])
few = settings(max_examples=15)


class Fixed:
    """A network whose observation is a row number: s is i, and s' is SAMPLES + i."""

    def __init__(self, q, atoms=None, meaning=None):
        self.q, self.atoms, self.meaning = q, atoms, meaning

    def __call__(self, rows):
        return torch.tensor(self.q)[rows]

    def distribution(self, rows):
        return torch.tensor(self.atoms)[rows].movedim(-1, 0), torch.tensor(self.meaning)

    def values_and_quantiles(self, rows):
        return self(rows), *self.distribution(rows)


def make_batch(random, dimensions=()):
    action = random.integers(ACTIONS, size=(SAMPLES, *dimensions))
    mask, next_mask = random.random((2, *action.shape, ACTIONS)) < 0.6
    np.put_along_axis(mask, action[..., None], True, -1)
    next_mask[..., 1] = True
    rows, discount = np.arange(SAMPLES), random.choice([0, 0.5, 0.9], SAMPLES)
    return Batch(
        rows, action, random.normal(size=SAMPLES), discount, rows + SAMPLES, mask, next_mask
    )


def tensors(batch):
    return Batch(*(None if field is None else torch.tensor(field) for field in batch))


def options(rule):
    return (
        {"targets": Munchausen(ALPHA, TAU, CLIP)}
        if rule == "munchausen"
        else {"double": rule == "double"}
    )


def backup(rule, online, target, batch, i):
    """The reward, and for each next action its weight and what is added to its value."""

    def policy(q, mask):
        return softmax(np.where(mask, q / TAU, -np.inf))

    if rule != "munchausen":
        chooser = online if rule == "double" else target
        best = np.where(batch.next_mask[i], chooser.q[SAMPLES + i], -np.inf).argmax()
        return batch.reward[i], np.eye(ACTIONS)[best], np.zeros(ACTIONS)

    def bonus(q):
        return ALPHA * np.clip(TAU * np.log(softmax(q / TAU)), -CLIP, 0)

    pi = policy(target.q[SAMPLES + i], batch.next_mask[i])
    return batch.reward[i] + bonus(target.q[i])[batch.action[i]], pi, -bonus(target.q[SAMPLES + i])


@pytest.mark.parametrize("cautious", [False, True])
@rules
@few
@given(seeds)
def test_td_loss(rule, cautious, seed):
    random = np.random.default_rng(seed)
    batch = make_batch(random)
    online, target = map(Fixed, random.normal(size=(2, 2 * SAMPLES, ACTIONS)))
    terms = TDLoss(**options(rule), cautious=cautious)(online, target, tensors(batch))
    judges = (online, target) if cautious else (target,)
    for i in range(SAMPLES):
        reward, pi, soft = backup(rule, online, target, batch, i)
        y = reward + batch.discount[i] * min(pi @ (x.q[SAMPLES + i] + soft) for x in judges)
        error = online.q[i, batch.action[i]] - y
        assert (terms.error[i], terms.loss[i]) == pytest.approx((error, error**2 / 2))


@rules
@few
@given(seeds)
def test_categorical_loss(rule, seed):
    """Equation 7 of Bellemare et al. 2017."""
    random = np.random.default_rng(seed)
    batch = make_batch(random)
    both = random.dirichlet(np.ones(ATOMS), size=(2, 2 * SAMPLES, ACTIONS))
    online, target = (Fixed(p @ Z, p, Z) for p in both)
    terms = CategoricalLoss(**options(rule))(online, target, tensors(batch))
    for i in range(SAMPLES):
        reward, pi, soft = backup(rule, online, target, batch, i)
        moved = np.clip(reward + batch.discount[i] * (Z + pi @ soft), Z[0], Z[-1])
        next_p = pi @ target.atoms[SAMPLES + i]
        m = np.array([np.clip(1 - abs(moved - z) / (Z[1] - Z[0]), 0, 1) @ next_p for z in Z])
        p = online.atoms[i, batch.action[i]]
        kl = sum(m_k * np.log(m_k / p_k) for m_k, p_k in zip(m, p, strict=True) if m_k > 0)
        assert (terms.loss[i], terms.priority[i]) == pytest.approx((kl, kl))
        y = reward + batch.discount[i] * (next_p @ Z + pi @ soft)
        assert terms.error[i] == pytest.approx(p @ Z - y)


def test_projection_keeps_mass_that_lands_on_an_atom_or_beyond_the_last():
    z, p = torch.tensor(Z), torch.full((ATOMS, 1), 0.2, dtype=torch.float64)
    assert project(z[:, None] + 1, p, z).flatten().tolist() == pytest.approx(
        [0, 0.2, 0.2, 0.2, 0.4]
    )


@rules
@pytest.mark.parametrize("implicit", [False, True])
@few
@given(seeds)
def test_quantile_loss(rule, implicit, seed):
    """Equation 10 of QR-DQN's paper, and equation 3 of IQN's."""
    random, kappa = np.random.default_rng(seed), 0.7
    batch = make_batch(random)
    taus = (
        random.random((ATOMS, SAMPLES)) if implicit else (np.arange(ATOMS)[:, None] + 0.5) / ATOMS
    )
    both = random.normal(size=(2, 2 * SAMPLES, ACTIONS, ATOMS))
    online, target = (Fixed(theta.mean(-1), theta, taus) for theta in both)
    terms = QuantileLoss(kappa=kappa, **options(rule))(online, target, tensors(batch))
    for i in range(SAMPLES):
        reward, pi, soft = backup(rule, online, target, batch, i)
        ys = reward + batch.discount[i] * pi @ (target.atoms[SAMPLES + i] + soft[:, None])
        total = 0
        for theta, tau in zip(online.atoms[i, batch.action[i]], taus[:, i * implicit], strict=True):
            for u in ys - theta:
                huber = u**2 / 2 if abs(u) <= kappa else kappa * (abs(u) - kappa / 2)
                total += abs(tau - (u < 0)) * huber / kappa / ATOMS
        assert terms.loss[i] == pytest.approx(total)


@few
@given(seeds)
def test_factored_actions_are_worth_the_mean_of_their_parts(seed):
    """Equation 2 of Seyde et al. 2023, with the maximum taken over all joint actions."""
    random = np.random.default_rng(seed)
    batch = make_batch(random, dimensions=(2,))
    online, target = map(Fixed, random.normal(size=(2, 2 * SAMPLES, 2, ACTIONS)))
    terms = TDLoss()(online, target, tensors(batch))
    for i in range(SAMPLES):
        first, second = np.where(batch.next_mask[i], target.q[SAMPLES + i], -np.inf)
        y = batch.reward[i] + batch.discount[i] * np.max(first[:, None] + second) / 2
        assert terms.error[i] == pytest.approx(online.q[i, [0, 1], batch.action[i]].mean() - y)


@few
@given(seeds, st.sampled_from([0, 0.6, 1]))
def test_lambda_returns_are_the_weighted_mean_of_n_step_returns(seed, lam):
    """Equation 12.3 of Sutton & Barto."""
    random, length = np.random.default_rng(seed), 7
    reward, value = random.normal(size=(2, length))
    terminated, truncated = random.random((2, length)) < 0.2
    ended, discount = terminated | truncated, 0.9 * ~terminated
    ours = lambda_returns(*map(torch.tensor, (reward, discount, ended, value)), lam)
    for t in range(length):
        last = next(k for k in range(t, length) if ended[k] or k == length - 1)
        n_step = [
            sum(0.9 ** (j - t) * reward[j] for j in range(t, k + 1))
            + 0.9 ** (k - t) * discount[k] * value[k]
            for k in range(t, last + 1)
        ]
        weights = [(1 - lam) * lam**n for n in range(last - t)] + [lam ** (last - t)]
        assert ours[t] == pytest.approx(np.dot(weights, n_step))


@pytest.mark.parametrize("space", [Discrete(ACTIONS), MultiDiscrete([ACTIONS] * 2)], ids=str)
@pytest.mark.parametrize(
    ("head", "loss"),
    [
        (LinearHead, TDLoss()),
        (LinearHead, ReturnLoss()),
        (CategoricalHead, CategoricalLoss(targets=Munchausen())),
        (QuantileHead, QuantileLoss(double=True)),
        (ImplicitQuantileHead, QuantileLoss(targets=Munchausen())),
    ],
)
def test_importance_weights_reach_every_loss(head, loss, space):
    def gradient(weights):
        torch.manual_seed(0)
        network = QNetwork(MLP(Discrete(2 * SAMPLES), [8]), space, head)
        batch = tensors(make_batch(np.random.default_rng(0), space.shape))
        batch = batch._replace(reward=batch.reward.float(), discount=batch.discount.float())
        Learner(network, loss, target_period=1).update(batch._replace(weight=torch.tensor(weights)))
        return torch.cat([parameter.grad.flatten() for parameter in network.parameters()])

    first, rest = gradient([1.0] + [0.0] * 5), gradient([0.0] + [1.0] * 5)
    assert first.any() and rest.any()
    torch.testing.assert_close(gradient([0.5] + [0.25] * 5), 0.5 * first + 0.25 * rest)


@pytest.mark.parametrize("dueling", [False, True])
def test_q_is_the_mean_of_the_distribution(dueling):
    features = torch.randn(4, 8, generator=torch.Generator().manual_seed(0))
    categorical, quantile, implicit = (
        kind(8, ACTIONS, dueling=dueling, init_scale=1.0)
        for kind in (CategoricalHead, QuantileHead, partial(ImplicitQuantileHead, samples=4096))
    )
    p, z = categorical.distribution(features)
    torch.testing.assert_close(categorical(features), torch.einsum("nba,n->ba", p, z))
    torch.testing.assert_close(quantile(features), quantile.distribution(features)[0].mean(0))
    sampled = implicit.distribution(features)[0].mean(0)
    torch.testing.assert_close(implicit(features), sampled, atol=0.01, rtol=0)


def test_a_noisy_layer_is_a_linear_layer_with_factorised_noise_on_its_weights():
    layer, x = NoisyLinear(torch.nn.Linear(4, 3), noise=0.5), torch.randn(2, 4)
    start = layer.draws.state_dict()
    y = layer(x)
    assert not torch.equal(y, layer(x))
    layer.draws.load_state_dict(start)
    e = layer.draws.normal(7, like=x).numpy()
    f = np.sign(e) * np.sqrt(abs(e))
    weight = layer.mean.weight.detach().numpy() + 0.25 * np.outer(f[4:], f[:4])
    bias = layer.mean.bias.detach().numpy() + 0.25 * f[4:]
    np.testing.assert_allclose(y.detach(), x.numpy() @ weight.T + bias, atol=1e-5)
    assert torch.equal(layer.eval()(x), layer.mean(x))


def test_a_loss_that_reduces_by_itself_is_refused():
    def reduced(online, target, batch):
        terms = TDLoss()(online, target, batch)
        return terms._replace(loss=terms.loss.mean())

    network = QNetwork(MLP(Box(0, 1, (1,))), Discrete(2))
    x, zeros = torch.zeros(3, 1), torch.zeros(3)
    with pytest.raises(ValueError, match="one loss for each of the 3"):
        Learner(network, reduced).update(Batch(x, zeros.long(), zeros, zeros, x))
