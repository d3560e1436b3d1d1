from contextlib import closing

import gymnasium as gym
import numpy as np
import pytest

from deeprl.agents import RandomAgent
from deeprl.envs import make_envs
from deeprl.errors import UserError
from deeprl.loop import interact
from deeprl.runs.migrations import format_1
from deeprl.seeding import derive_seed
from tests.helpers import play


def random_steps(envs, steps, agent=None):
    return list(interact(agent or RandomAgent(envs.task), envs, envs.steps + steps))


def assert_same_steps(envs, others, steps):
    for ours, theirs in zip(random_steps(envs, steps), random_steps(others, steps), strict=True):
        assert np.array_equal(ours.next_observation, theirs.next_observation)
        assert ours.finished == theirs.finished


def test_an_array_that_is_handed_out_again_is_copied():
    steps = random_steps(make_envs("SameArray-v0"), 4)
    pairs = [(step.observation.item(), step.next_observation.item()) for step in steps]
    assert pairs == [(0, 1), (1, 2), (2, 3), (0, 1)]


def test_no_step_leads_from_one_episode_into_the_next():
    steps = random_steps(make_envs("CartPole-v1", 4), 2_000)
    assert sum(len(step.finished) for step in steps) > 50
    for step in steps:
        assert step.reward.tolist() == [1] * 4
        moved = step.next_observation[:, 0] - step.observation[:, 0]
        np.testing.assert_allclose(moved, 0.02 * step.observation[:, 1], atol=1e-6)


def test_neighbouring_seeds_share_no_environment_seed():
    seeds = [make_envs("CartPole-v1", 32, seed).state_dict()["seeds"] for seed in range(3)]
    assert len(set(np.ravel(seeds))) == 96


def test_scores_are_raw_and_of_whole_games_whatever_the_learner_sees():
    steps = random_steps(make_envs("ALE/SpaceInvaders-v5", life_loss_terminates=True), 1_000)
    end = next(time for time, step in enumerate(steps) if step.finished)
    game, (episode,) = steps[: end + 1], steps[end].finished
    assert sum(step.terminated.item() for step in game) == 3
    assert {step.reward.item() for step in game} == {0, 1}
    raw = random_steps(make_envs("ALE/SpaceInvaders-v5", clip_rewards=False), end + 1)
    assert episode.score == sum(step.reward.item() for step in raw) > 20
    assert episode.length == len(game)


def test_breakout_serves_in_several_ways_and_after_each_lost_life():
    envs = make_envs("BreakoutNoFrameskip-v4", 6)
    steps = [envs.step(np.zeros(6, int)) for _ in range(200)]
    below_bricks = np.array([step.next_observation[:, -1, 45:72, 5:79] for step in steps[:10]])
    first_columns = {np.nonzero(below_bricks[:, slot])[2][0] // 8 for slot in range(6)}
    assert len(first_columns) > 1
    assert any(step.finished for step in steps)  # all five balls were served, with no FIRE of ours


def test_an_id_decides_whether_actions_stick():
    def frames(id, **kwargs):
        return [step.next_observation for step in random_steps(make_envs(id, kwargs=kwargs), 100)]

    plain = frames("PongNoFrameskip-v4")
    assert np.array_equal(plain, frames("ALE/Pong-v5", repeat_action_probability=0.0))
    assert not np.array_equal(plain, frames("ALE/Pong-v5"))


def test_an_atari_action_out_of_range_is_refused():
    with pytest.raises(UserError, match=r"0\.\.5"):
        make_envs("ALE/Pong-v5").step(np.array([6]))


@pytest.mark.parametrize(
    "id", ["Taxi-v4", "Blackjack-v1", "CartPole-v1", "LunarLander-v3", "ALE/Breakout-v5"]
)
def test_episodes_in_progress_are_rebuilt(id):
    envs, rebuilt = make_envs(id, 3, seed=1), make_envs(id, 3, seed=2, threads=2)
    envs._journals.reseed_after = rebuilt._journals.reseed_after = 150
    first_seeds = envs.state_dict()["seeds"]
    random_steps(envs, 1_300)
    assert not set(first_seeds) & set(envs.state_dict()["seeds"])
    assert rebuilt.load_state_dict(envs.state_dict())
    assert_same_steps(envs, rebuilt, 600)


def test_an_episode_that_never_ends_is_forgotten_and_starts_anew(monkeypatch):
    monkeypatch.setattr("deeprl.envs.engines.journals._FEWEST_KEPT", 100)
    envs = make_envs("OneState-v0", kwargs={"max_episode_steps": -1})
    random_steps(envs, 5_000)
    assert len(envs._journals.slots[0].actions) <= 1_100 and envs.state_dict()["actions"] is None
    assert not envs.load_state_dict(envs.state_dict())
    assert envs.steps == 5_000


def test_a_long_episode_with_an_end_is_still_rebuilt(monkeypatch):
    monkeypatch.setattr("deeprl.envs.engines.journals._FEWEST_KEPT", 100)
    envs = make_envs("OneState-v0", kwargs={"max_episode_steps": 3_000})
    random_steps(envs, 2_900)
    assert envs.load_state_dict(envs.state_dict())


@pytest.mark.parametrize("workers", [0, 1])
def test_an_episode_carries_the_numbers_of_its_last_info(workers):
    class Telling(gym.Wrapper):
        def step(self, action):
            *result, info = self.env.step(action)
            numbers = {"is_success": np.True_, "cost": np.array([2.5]), "laps": 3}
            return *result, info | numbers | {"name": "x", "path": np.zeros(2), "more": {"a": 1}}

    options = {"kwargs": {"max_episode_steps": 2}, "wrappers": [Telling], "workers": workers}
    with closing(make_envs("Taxi-v4", **options)) as envs:
        (episode,) = random_steps(envs, 2)[-1].finished
    assert episode.info == {"prob": 1, "is_success": 1, "cost": 2.5, "laps": 3}


def test_parallel_evaluation_does_not_favour_short_episodes():
    envs = make_envs("CartPole-v1", 2)
    short, long = envs._copies.envs
    short._max_episode_steps, long._max_episode_steps = 1, 5
    _, lengths = play(RandomAgent(envs.task), envs, episodes=6)
    assert sorted(lengths) == [1, 1, 1, 5, 5, 5]


def test_the_state_of_format_1s_workers_is_taken_up():
    seeds = 7, derive_seed(7, 1)
    shares = [make_envs("Taxi-v4", count, seed) for count, seed in zip((2, 1), seeds, strict=True)]
    for share in shares:
        random_steps(share, 30 * share.task.num_envs)
    parts = [state | {"random": state["randoms"][0]} for state in (x.state_dict() for x in shares)]
    checkpoint = {"envs": {"steps": 90, "workers": parts}}
    format_1.env_state(checkpoint)
    with closing(make_envs("Taxi-v4", 3, workers=2)) as envs:
        assert envs.load_state_dict(checkpoint["envs"])
        assert envs.observation.tolist() == [x for share in shares for x in share.observation]


@pytest.mark.parametrize(
    ("id", "pinned"),
    [("CartPole-v1", {"action_bins": None}), ("my:Env-v0", {"action_bins": 3, "masks": "reset"})],
)
def test_format_1s_bins_and_masks_are_kept_where_they_matter(id, pinned):
    config = {"env": {"id": id, "action_bins": 3}}
    format_1.env_settings(config)
    assert config["env"] == {"id": id} | pinned
