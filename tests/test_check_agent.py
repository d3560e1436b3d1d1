import random
from collections import defaultdict, deque
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from deeprl.agents import AutoAgent, QLearning
from deeprl.networks import MLP
from deeprl.testing import AgentCheckError, check_agent
from tests.helpers import ALGORITHMS, ROOT

SMALL = "algo.encoder.widths=[32] algo.batch_size=32 algo.update_every=32 algo.lr=0.003"
OVERRIDES = {
    "dqn_nature": f"{SMALL} algo.gradient_steps=1 env.num_envs=8",
    "pqn": "algo.update_every=256",
}


@pytest.mark.parametrize("algo", sorted(set(ALGORITHMS) - {"random"}))
def test_our_own_agents_pass(algo):
    overrides = OVERRIDES.get(algo, "").split()
    observations = "discrete" if algo.endswith("iteration") else "vector"
    steps = 20_000 if algo in ("dqn_nature", "linear_q") else 6_000
    assert len(check_agent(*overrides, algo=algo, steps=steps, observations=observations)) == 8


@pytest.mark.parametrize("overrides", ["algo=reinforce", "algo/loss=advantage"])
def test_the_examples_pass(overrides, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    steps = 1_500 if "reinforce" in overrides else 6_000
    assert check_agent(overrides, config_dir=ROOT / "examples" / "conf", steps=steps)


class Homemade(AutoAgent):
    """Q-learning from a replay, in the containers that people reach for."""

    def __init__(self, seed, gamma):
        self.q, self.gamma = defaultdict(lambda: np.zeros(2)), gamma
        self.memory, self.random = deque(maxlen=50), random.Random(seed)

    def act(self, observation, mask):
        return np.array([self.random.choice([0, 1] if mask is None else mask[0].nonzero()[0])])

    def observe(self, step):
        fields = step.observation, step.action, step.reward, step.next_observation, step.terminated
        self.memory.append([field.item() for field in fields])
        s, a, r, s_next, terminated = self.random.choice(self.memory)
        self.q[s][a] += 0.1 * (
            r + self.gamma * (not terminated) * self.q[s_next].max() - self.q[s][a]
        )

    def q_values(self, observation):
        return np.array([self.q.get(state, np.zeros(2)) for state in observation])


class Hoarder(Homemade):
    def observe(self, step):
        self.steps = [step]


@pytest.fixture
def own_config():
    Path("conf/algo").mkdir(parents=True)
    Path("conf/algo/mine.yaml").write_text(f"_target_: {__name__}.Homemade\ngamma: 0.9")
    return {"algo": "mine", "config_dir": "conf"}


def test_an_agent_with_no_network_is_stored_whole(own_config):
    assert check_agent(**own_config, steps=2_000, observations="discrete")


def test_state_that_cannot_be_stored_stops_a_run_at_once(train, own_config):
    with pytest.raises(ValueError, match=r"Hoarder\.steps"):
        train(f"env=dice steps=1e12 log.every=5 algo._target_={__name__}.Hoarder", **own_config)


class EndsAtTimeLimits(QLearning):
    def observe(self, step):
        super().observe(replace(step, terminated=step.terminated | step.truncated))


class NeverEnds(QLearning):
    def observe(self, step):
        ended = step.terminated | step.truncated
        super().observe(replace(step, terminated=ended & False, truncated=ended))


class IgnoresMasks(QLearning):
    def act(self, observation, mask):
        return super().act(observation, None)


_unsaved = random.Random(0)


class DrawsUnsaved(QLearning):
    def observe(self, step):
        super().observe(replace(step, reward=step.reward + 1e-3 * _unsaved.random()))


class ForgetsItsPolicy(QLearning):
    def load_state_dict(self, state):
        super().load_state_dict(state)
        self.policy.step = 0


@pytest.mark.parametrize(
    ("agent", "check"),
    [
        (EndsAtTimeLimits, "truncation"),
        (NeverEnds, "termination"),
        (IgnoresMasks, "masks"),
        (DrawsUnsaved, "resume"),
        (ForgetsItsPolicy, "resume"),
    ],
)
def test_each_fault_is_named(agent, check):
    with pytest.raises(AgentCheckError, match=check) as caught:
        check_agent("algo=q_learning", f"algo._target_={__name__}.{agent.__name__}", steps=5_000)
    assert check in caught.value.failures and "observations" not in caught.value.failures


@pytest.mark.parametrize(
    ("override", "check"),
    [
        ("algo=monte_carlo algo.lr_power=1 algo.policy.end=0.01", "trap"),
        (f"algo.encoder._target_={__name__}.ByMaximum", "outlier"),
    ],
)
def test_faults_that_traps_and_outliers_show_are_named(override, check):
    with pytest.raises(AgentCheckError) as caught:
        check_agent(*override.split(), steps=4_000)
    assert list(caught.value.failures) == [check]


class ByMaximum(MLP):
    def __init__(self, observation_space):
        super().__init__(observation_space, normalize=False)
        self.register_buffer("largest", torch.ones(()))

    def observe(self, observation):
        self.largest.clamp_(min=observation.max())

    def forward(self, observation):
        return super().forward(observation / self.largest)
