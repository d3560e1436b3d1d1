"""`deeprl play` and `deeprl.play`."""

import os
from collections.abc import Collection, Iterator
from contextlib import closing, nullcontext
from math import ceil
from pathlib import Path
from typing import Any

from PIL import Image

from deeprl.acceleration.hardware import torch_threads
from deeprl.commands.evaluate import OtherEnv, opened_run
from deeprl.config.settings import checked
from deeprl.errors import UserError
from deeprl.reports.scores import Evaluation
from deeprl.reports.videos.episodes import RenderedEpisodes
from deeprl.reports.videos.frames import QPanel, enlarged
from deeprl.reports.videos.output import GIF_RATE, as_gif, as_mp4, has_display, offscreen, show
from deeprl.runs.evaluation import evaluation_policy, final_evaluation_seed
from deeprl.runs.files import write_output
from deeprl.types import Count

_ENCODERS = {".gif": as_gif, ".mp4": as_mp4}
# A GIF is put together in memory, and some episodes never end.
_DEFAULT_MAX_STEPS = {".gif": 2_000, ".mp4": 30_000}


def play(
    run: str | os.PathLike[str],
    *overrides: str,
    out: str | os.PathLike[str] | None = None,
    q_values: bool = False,
    episodes: int = 1,
    max_steps: int | None = None,
    seed: int | None = None,
    best: bool = False,
    trust: str | Collection[str] = (),
    env: OtherEnv = None,
) -> Evaluation:
    """Show a stored agent in a window or write a video of it, and return the finished episodes.

    Args:
        run: The run's folder, or the result of `train`.
        overrides: `env.id=ID` and `env.kwargs.KEY=VALUE`, to play in another environment.
        out: A .gif or .mp4 file to write. Without it, a window opens.
        q_values: Draw the Q-values beside each frame.
        episodes: The number of episodes.
        max_steps: The most steps to play. The default is 2,000 for a GIF and 30,000 for an MP4.
        seed: The seed from which the episodes follow. The default is the run's.
        best: Play the agent with the best evaluation, and not the final one.
        trust: The packages outside deeprl that the run may import.
        env: Another environment, as for `evaluate`.
    """
    kind = "" if out is None else Path(out).suffix.lower()
    if out is not None and kind not in _ENCODERS:
        raise UserError(f"{out} must end in .gif or .mp4.")
    if out is None and not has_display():
        raise UserError("There is no display to open a window on. Add --out agent.gif.")
    episodes = checked(episodes, Count, "episodes")
    limit = _DEFAULT_MAX_STEPS.get(kind)
    limit = limit if max_steps is None else checked(max_steps, Count, "max_steps")

    def frames() -> Iterator[Image.Image]:
        panel = QPanel(video.envs.task.choices, video.action_names)
        for shot in video.shots(episodes, every):
            if shot.action is not None and limit is not None and video.envs.steps >= limit:
                return
            if q_values and shot.action is not None:
                mask = None if shot.mask is None else shot.mask[0]
                panel.update(trained.agent.q_values(shot.observation)[0], mask, shot.action[0])
            yield panel.beside(enlarged(shot.picture)) if q_values else enlarged(shot.picture)

    drawing = nullcontext() if out is None else offscreen()
    with opened_run(run, overrides, env, trust, best=best) as (settings, trained):
        seed = final_evaluation_seed(settings.seed if seed is None else seed)
        act = evaluation_policy(trained.agent, settings.eval.epsilon, seed)
        with torch_threads(1), drawing, closing(RenderedEpisodes(act, settings, seed)) as video:
            every = ceil(video.rate / GIF_RATE) if kind == ".gif" else 1
            if out is None:
                show(frames(), video.rate, f"{settings.algo['name']} on {settings.env.id}")
            else:
                write_output(Path(out), _ENCODERS[kind](frames(), video.rate / every))
    return Evaluation.of(video.episodes)


def main(*overrides: str, run: str, **options: Any) -> None:
    played = play(run, *overrides, **options)
    for score, length in zip(played.returns, played.lengths, strict=True):
        print(f"return {score:.5g} in {length:,} steps")
    if options["out"]:
        cut = len(played.returns) < options["episodes"]
        print(f"wrote {options['out']}{', which ends in mid-episode at --max-steps' * cut}")
