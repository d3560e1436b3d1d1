"""A Gymnasium VectorEnv in place of one environment."""

from contextlib import closing

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv

import deeprl
from deeprl.agents import RandomAgent
from deeprl.envs import make_envs
from deeprl.envs.functions import id_of
from deeprl.errors import UserError
from tests.helpers import play
from tests.probes import Cue, SameArray
from tests.test_envs import assert_same_steps, random_steps
from tests.test_foreign_envs import MaskByMethod, MaskInStep


def cartpoles(kind, mode=None):
    if kind == "native":
        return gym.make_vec("CartPole-v1", 4)
    vector = gym.make_vec("CartPole-v1", 4, kind, vector_kwargs={"autoreset_mode": mode})
    return gym.wrappers.vector.RecordEpisodeStatistics(vector)


KINDS = [("native",), ("async", AutoresetMode.NEXT_STEP), *(("sync", x) for x in AutoresetMode)]


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_every_transition_is_a_real_one_and_episodes_are_rebuilt(kind):
    with closing(cartpoles(*kind)) as vector:
        envs, rebuilt = make_envs(id_of(vector)), make_envs(id_of(lambda: cartpoles(*kind)), seed=1)
        envs._journals.reseed_after = rebuilt._journals.reseed_after = 50
        steps = random_steps(envs, 600)
        for step in steps:
            before, after = step.observation, step.next_observation
            assert step.reward.tolist() == [1] * 4
            np.testing.assert_allclose(after[:, 0] - before[:, 0], 0.02 * before[:, 1], atol=1e-6)
            assert ((after[:, 1] > before[:, 1]) == step.action).all()
            assert ((abs(after[:, 2]) > 0.2094) == step.terminated).all()
        episodes = [episode for step in steps for episode in step.finished]
        assert len(episodes) > 15 and all(x.score == x.length > 7 for x in episodes)
        with closing(rebuilt):
            assert rebuilt.load_state_dict(envs.state_dict())
            assert_same_steps(envs, rebuilt, 200)
        envs.close()
        assert not vector.closed


@pytest.mark.parametrize("kind", KINDS[::2], ids=str)
def test_evaluation_stops_episodes_at_its_cap(kind):
    envs = make_envs(id_of(cartpoles(*kind)), fallback_time_limit=15)
    returns, lengths = play(RandomAgent(envs.task), envs, 40, epsilon=1)[:2]
    assert returns == lengths and max(lengths) == 15 > min(lengths)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_last_observations_and_infos_survive_the_reset(mode):
    class Telling(SameArray):
        def step(self, action):
            return *super().step(action)[:4], {"count": self.count.item(), "name": "x"}

    steps = random_steps(make_envs(id_of(SyncVectorEnv([Telling] * 2, autoreset_mode=mode))), 8)
    assert [step.next_observation[1].item() for step in steps] == [1, 2, 3, 1]
    assert steps[2].truncated.all() and steps[2].finished[1] == (1, 0, 3, {"count": 3})


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("env", [MaskByMethod, MaskInStep])
def test_masks_are_honoured(mode, env):
    steps = random_steps(make_envs(id_of(SyncVectorEnv([env] * 2, autoreset_mode=mode))), 200)
    assert {episode.score for step in steps for episode in step.finished} == {0, 1}


@pytest.mark.parametrize(
    "make",
    [
        lambda: SyncVectorEnv([Cue] * 8, autoreset_mode=AutoresetMode.SAME_STEP),
        lambda: lambda: SyncVectorEnv([Cue] * 8, autoreset_mode=AutoresetMode.DISABLED),
        lambda: AsyncVectorEnv([Cue] * 2),
    ],
)
def test_a_vector_trains_and_is_evaluated(train, make):
    env = make()
    run = train("steps=1000 algo.warmup_steps=100 eval.every=500 log.clip=true", env=env)
    assert run.settings.env.num_envs == getattr(env, "num_envs", 8)
    assert run.summary["eval_return_mean"] == deeprl.evaluate(run, episodes=20).mean == 1


@pytest.mark.parametrize(
    ("overrides", "message"), [("env.num_envs=2", "has 4"), ("env.frame_stack=2", "cannot reach")]
)
def test_settings_that_a_vector_cannot_follow_are_refused(train, overrides, message):
    with pytest.raises(UserError, match=message):
        train(overrides, env=lambda: cartpoles("native"))
