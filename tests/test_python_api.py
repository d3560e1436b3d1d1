import gymnasium as gym
import numpy as np
import pytest

import deeprl
from deeprl.runs.results import find_groups
from tests.helpers import episodes, outcome


def short_cartpole(limit):
    return lambda: gym.make("CartPole-v1", max_episode_steps=limit)


def test_each_factory_is_its_own_environment(train):
    runs = [train("algo=random steps=50", env=short_cartpole(limit)) for limit in (3, 4, 3)]
    assert [deeprl.evaluate(run).mean for run in runs] == [3, 4, 3]
    assert sorted(len(group.runs) for group in find_groups(runs)) == [1, 2]


def test_a_factorys_run_goes_on_once_it_is_given_the_factory_again(train):
    run = train("algo=random steps=50 env.workers=1", env=short_cartpole(3))
    del gym.registry[run.settings.env.id]  # as in a new process
    assert deeprl.load(run).act(np.zeros(4)) in (0, 1)
    with pytest.raises(deeprl.UserError, match="env="):
        deeprl.evaluate(run)
    assert deeprl.train(resume=run, steps=90, env=short_cartpole(3)).summary["steps"] == 90


def test_a_vector_env_trains_and_is_evaluated(train):
    def vector(limit):
        return gym.vector.SyncVectorEnv([short_cartpole(limit)] * 2)

    run = train("algo=random steps=60", env=vector(3), eval_env=vector(4))
    assert (set(run.episodes["length"]), run.summary["eval_return_mean"]) == ({3}, 4)
    assert deeprl.evaluate(run, env=vector(5)).mean == 5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"env": gym.make("CartPole-v1")}, "lambda"),
        ({"env": lambda: "CartPole-v1"}, "must return"),
        ({"env": lambda env=gym.make("CartPole-v1"): env}, "same environment twice"),  # noqa: B008
        ({"env": "CartPole-v1"}, "env=gym env.id=CartPole-v1"),
        ({"callbacks": print}, "list of functions"),
    ],
)
def test_slips_are_named(train, settings, message):
    with pytest.raises(deeprl.UserError, match=message):
        train(**settings)


def test_callbacks_see_the_history_and_change_nothing(train):
    seen = []

    def watch(progress):
        progress.agent.act(np.zeros(4))
        seen.append(progress)

    overrides = "algo=rainbow steps=2000 log.every=500 eval.every=1000"
    run = train(overrides, callbacks=[watch])
    assert outcome(run.path) == outcome(train(overrides).path)
    for tag, curve in run.history.items():
        points = [(x.step, x.scalars[tag]) for x in seen if tag in x.scalars]
        np.testing.assert_allclose(np.transpose(points), curve, rtol=1e-6)
    assert [x.final for x in seen if "eval/return" in x.scalars] == [False, True]
    assert run.episodes["return"].tolist() == [score for _, score, _ in episodes(run.path)]


def test_a_callback_can_stop_a_run_that_can_then_be_finished(train):
    overrides = "steps=3000 log.every=500"
    run = train(overrides, callbacks=[lambda progress: progress.step > 1_400 and progress.stop()])
    assert run.summary["steps"] == 1_504 and not find_groups([run])[0].finished
    agents = (x.path / "agent.safetensors" for x in (deeprl.train(resume=run), train(overrides)))
    assert len({path.read_bytes() for path in agents}) == 1
