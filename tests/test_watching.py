from io import BytesIO
from pathlib import Path

import av
import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

import deeprl
from deeprl.errors import UserError
from deeprl.reports.videos.episodes import RenderedEpisodes
from deeprl.runs.assembly import acting_agent
from deeprl.runs.evaluation import evaluation_policy
from tests.helpers import briefly, events, outcome


def test_a_gif_shows_the_whole_episode_to_its_last_state(train):
    run = train("algo=value_iteration env=volcano env.kwargs.slip=0")
    played = deeprl.play(run, out="new/é.gif")
    gif = Image.open("new/é.gif")
    assert (played.returns, gif.n_frames) == ([20], played.lengths[0] + 1)
    gif.seek(gif.n_frames - 1)
    red, _, blue = gif.convert("RGB").getpixel((gif.width - 5, 5))
    assert blue > 150 > red


def test_an_mp4_with_q_values_has_every_step_at_the_environments_rate(train):
    run = train("steps=200 algo.warmup_steps=100")
    played = deeprl.play(run, out="a.mp4", q_values=True, episodes=2, max_steps=12)
    with av.open("a.mp4") as video:
        frames = list(video.decode(video=0))
        assert video.streams.video[0].average_rate == 50
    assert len(frames) == 12 + len(played.returns) and frames[0].width > 600


def test_atari_is_filmed_in_colour_and_in_step_with_what_the_agent_sees():
    settings = briefly("env=atari env.id=ALE/Breakout-v5")
    task = deeprl.envs.make_envs(settings.env.id).task
    act = evaluation_policy(acting_agent(settings, task, "cpu"), epsilon=1.0, seed=3)
    video = RenderedEpisodes(act, settings, seed=3)
    *shots, _ = video.shots(episodes=1)
    assert video.action_names == ["NOOP", "FIRE", "RIGHT", "LEFT"] and len(shots) > 100
    for shot in shots:
        assert shot.picture.shape == (210, 160, 3) and np.ptp(shot.picture, axis=2).max() > 100
        paddle = np.median(shot.picture[190, 8:152, 0].nonzero()[0]) + 8  # the ball may pass by
        seen = np.median(shot.observation[0, -1, 76, 5:79].nonzero()[0]) + 5
        assert abs(paddle - seen * 160 / 84) < 8


def test_a_window_opens_if_there_is_a_display(train, monkeypatch):
    run = train("algo=random steps=10")
    for name in "DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("sys.platform", "linux")
    with pytest.raises(UserError, match="--out"):
        deeprl.play(run)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    assert len(deeprl.play(run, q_values=True).returns) == 1


@pytest.mark.parametrize(
    ("env", "options", "message"),
    [
        ("dice", {"out": "a.gif"}, "cannot draw itself"),
        ("cartpole", {"out": "a.avi"}, r"\.gif or \.mp4"),
        ("cartpole", {"out": "a.gif", "episodes": 0}, "episodes=0"),
    ],
)
def test_what_cannot_be_filmed_is_refused(train, env, options, message):
    with pytest.raises(UserError, match=message):
        deeprl.play(train(f"algo=random env={env} steps=10"), **options)
    assert not Path(options["out"]).exists()


def test_a_clip_goes_to_tensorboard_and_changes_nothing_else(train):
    plain, filmed = (train(f"steps=1500 log.clip={on}") for on in (False, True))
    (clip,) = events(filmed.path).Images("video/clip")
    assert Image.open(BytesIO(clip.encoded_image_string)).n_frames > 1
    assert outcome(plain.path) == outcome(filmed.path)


def test_an_environment_that_fails_to_draw_costs_no_run(train, capsys):
    class Broken(gym.Wrapper):
        def render(self):
            raise RuntimeError("no GL here")

    def make(render_mode=None):
        return Broken(gym.make("CartPole-v1", render_mode=render_mode))

    assert train("algo=random steps=10 log.clip=true log.quiet=false", env=make).summary["steps"]
    assert "no GL here" in capsys.readouterr().out
