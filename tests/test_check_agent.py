import random
from dataclasses import replace

import pytest

from deeprl.agents import QLearning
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
    assert len(check_agent(*overrides, algo=algo, steps=6_000, observations=observations)) == 6


@pytest.mark.parametrize("overrides", ["algo=reinforce", "algo/loss=advantage"])
def test_the_examples_pass(overrides, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    steps = 1_500 if "reinforce" in overrides else 6_000
    assert check_agent(overrides, config_dir=ROOT / "examples" / "conf", steps=steps)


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


class DrawsGlobally(QLearning):
    def observe(self, step):
        super().observe(replace(step, reward=step.reward + 1e-3 * random.random()))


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
        (DrawsGlobally, "resume"),
        (ForgetsItsPolicy, "resume"),
    ],
)
def test_each_fault_is_named(agent, check):
    with pytest.raises(AgentCheckError, match=check) as caught:
        check_agent("algo=q_learning", f"algo._target_={__name__}.{agent.__name__}", steps=5_000)
    assert check in caught.value.failures and "observations" not in caught.value.failures
