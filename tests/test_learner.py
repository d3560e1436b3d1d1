import math
from functools import partial

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete
from torch import nn
from torch.utils._pytree import tree_leaves

from deeprl.agents import QAgent
from deeprl.config.compose import compose
from deeprl.config.overrides import parse
from deeprl.envs import make_envs
from deeprl.learners import Adam, Learner
from deeprl.loop import interact
from deeprl.losses import TDLoss
from deeprl.networks import MLP, Fourier, LinearHead, QNetwork
from deeprl.policies import EpsilonGreedy, Greedy
from deeprl.replay import ReplayBuffer
from deeprl.runs.assembly import training_agent, training_envs
from deeprl.types import Batch, Step, Task


def table(*rows):
    return nn.Embedding.from_pretrained(torch.tensor(rows), freeze=False)


def one_transition(**fields):
    values = {"observation": 0, "action": 1, "reward": 1.0, "discount": 0.5, "next_observation": 1}
    return Batch(**{name: torch.tensor([value]) for name, value in (values | fields).items()})


@pytest.mark.parametrize(
    ("double", "mask", "next_value"),
    [(False, [1, 1, 1], 8), (False, [1, 1, 0], 6), (True, [1, 1, 1], 4), (True, [0, 1, 1], 6)],
)
def test_target_takes_the_best_allowed_action(double, mask, next_value):
    online, target = table([0.0, 2, 0], [9.0, 5, 1]), table([0.0, 0, 0], [4.0, 6, 8])
    terms = TDLoss(double)(online, target, one_transition(next_mask=list(map(bool, mask))))
    error = 2 - (1 + 0.5 * next_value)
    assert (terms.error.item(), terms.loss.item()) == (error, error**2 / 2)


def test_huber_loss_is_linear_beyond_one():
    q = table([0.0, 5.0], [0.0, 0.0])
    assert TDLoss(huber=True)(q, q, one_transition()).loss.item() == 3.5


def test_learner_applies_weights_and_clips():
    for options, weight, expected in ({}, 0.25, 4.9), ({"max_grad_norm": 2.0}, 1.0, 4.8):
        q = table([0.0, 5.0], [0.0, 0.0])
        learner = Learner(q, TDLoss(), torch.optim.SGD, lr=0.1, **options)
        learner.update(one_transition(weight=weight))
        assert q.weight[0, 1].item() == pytest.approx(expected)
        assert learner.monitor.metrics()["grad_norm"] == pytest.approx(4 * weight)


def test_one_linear_q_step_matches_a_calculation_by_hand():
    # φ(x) = (1, cos πx), so φ(1/3) = (1, 1/2) and φ(1) = (1, -1).
    task = Task(Box(0, 1, (1,)), Discrete(2))
    head = partial(LinearHead, bias=False)
    network = QNetwork(Fourier(task.observation_space, order=1), task.action_space, head)
    network.head.weight.data = torch.tensor([[1.0, 2.0], [3.0, -1.0]])
    learner = Learner(network, TDLoss(), torch.optim.SGD, lr=0.1)
    agent = QAgent(task, network, Greedy(), learner, gamma=0.9)
    no = np.array([False])
    agent.observe(Step(np.array([[1 / 3]]), np.array([0]), np.ones(1), np.ones((1, 1)), no, no))
    # Q(s, 0) = 2 and max Q(s', ·) = 4, so δ = 2 − (1 + 3.6) = −2.6 and w₀ gains 0.26 φ(s).
    assert network.head.weight.flatten().tolist() == pytest.approx([1.26, 2.13, 3, -1])


def test_linear_q_configured_as_the_textbook_follows_the_formula():
    overrides = (
        "algo=linear_q env=mountaincar env.num_envs=1 algo/optimizer=sgd algo/replay=none "
        "algo.learner.target_period=null algo.learner.final_lr_share=1 algo.scale_rewards=false "
        "algo.warmup_steps=0 algo.lr=0.01 algo.encoder.order=2 device=cpu"
    )
    settings = compose(parse(overrides.split()))
    envs = training_envs(settings)
    agent = training_agent(settings, envs)

    def phi(state):
        x, v = (state[0] + 1.2) / 1.8, (state[1] + 0.07) / 0.14
        return np.array([math.cos(math.pi * (i * x + j * v)) for i in range(3) for j in range(3)])

    w = np.zeros((3, 9))
    for step in interact(agent, envs, 450):
        now, then, a = phi(step.observation[0]), phi(step.next_observation[0]), step.action[0]
        w[a] -= 0.01 * (w[a] @ now - (step.reward[0] + 0.99 * max(w @ then))) * now
    assert abs(w).max() > 0.5
    np.testing.assert_allclose(agent.q_values(step.observation)[0], w @ now, rtol=1e-4)


@pytest.mark.parametrize("num_envs", [1, 7, 32])
def test_periods_count_environment_steps(num_envs):
    envs = make_envs("CartPole-v1", num_envs)
    task = envs.task
    network = QNetwork(MLP(task.observation_space, [4]), task.action_space)
    learner = Learner(network, TDLoss(), target_period=501)
    agent = QAgent(
        task, network, EpsilonGreedy(), learner, ReplayBuffer(task, 500), update_every=10
    )
    syncs = []
    learner.target.head.bias.zero_()
    for _ in interact(agent, envs, 2_100):
        if learner.target.head.bias.any():  # only a copy can make it nonzero
            syncs.append(agent.steps - num_envs)
            learner.target.head.bias.zero_()
    assert len(syncs) == 5
    assert all(0 <= step - 501 * k < 10 + num_envs for k, step in enumerate(syncs))
    assert (
        learner.descent.optimizer.state_dict()["state_steps"][0] == (agent.steps - num_envs) // 10
    )


def test_adam_equals_torchs():
    ours, theirs = (torch.linspace(-1, 1, 7).requires_grad_() for _ in range(2))
    options = {"lr": 0.1, "betas": (0.8, 0.9), "eps": 1e-3, "weight_decay": 0.1}
    for x, kind in (ours, Adam), (theirs, torch.optim.AdamW):
        optimizer = kind([x], **options)
        for _ in range(5):
            x.grad = x.detach() ** 3 + 1
            optimizer.step()
    torch.testing.assert_close(ours, theirs)


def test_bairds_counterexample_diverges():
    features = torch.zeros(7, 8)
    features[:6, :6], features[:6, 7], features[6, 6:] = 2 * torch.eye(6), 1, torch.tensor([1, 2])
    weights = nn.Linear(8, 1, bias=False)
    weights.weight.data = torch.tensor([[1.0, 1, 1, 1, 1, 1, 10, 1]])
    learner = Learner(weights, TDLoss(), torch.optim.SGD, lr=0.01)
    zeros = torch.zeros(7)
    batch = Batch(features, zeros.long(), zeros, zeros + 0.99, features[6].expand(7, 8))
    for _ in range(1_000):
        learner.update(batch)
    assert weights.weight.max() > 200


def test_a_soft_target_moves_a_share_of_the_way_for_each_period_passed():
    network = table([0.0, 0.0])
    learner = Learner(network, TDLoss(), target_period=10, target_mix=0.25)
    learner.advance(0)
    network.weight.data += 1
    seen = []
    for step in 9, 10, 30:
        learner.advance(step)
        seen.append(learner.target.weight[0, 0].item())
    assert seen == pytest.approx([0, 0.25, 1 - 0.75**3])


@pytest.mark.parametrize("optimizer", [Adam, partial(torch.optim.SGD, momentum=0.9)])
def test_the_moments_of_a_dead_unit_reach_zero(optimizer):
    learner = Learner(table([0.0, 5.0], [0.0, 0.0]), TDLoss(), optimizer)
    learner.update(one_transition(action=1))
    for step in range(1_100):  # from here on, action 1 gets no gradient
        learner.advance(step)
        learner.update(one_transition(action=0))
    moments = [
        x for x in tree_leaves(learner.descent.optimizer.state_dict()) if np.shape(x) == (2, 2)
    ]
    assert moments[0][0, 1] == 0 and moments[0][0, 0] != 0
