import csv
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from deeprl.config.compose import compose
from deeprl.config.overrides import parse
from deeprl.loop import interact
from deeprl.runs.assembly import training_agent, training_envs
from deeprl.runs.evaluation import evaluation_policy, play_episodes

ROOT = Path(__file__).resolve().parent.parent
ALGORITHMS = sorted(path.stem for path in (ROOT / "conf" / "algo").glob("*.yaml"))

# Between them, every loss, head, sampler and kind of encoder and of action.
NETWORK_CASES = [
    *(f"algo={x}" for x in ("dqn", "double_dqn", "c51", "qr_dqn", "iqn", "munchausen", "rainbow")),
    "algo=pqn env=taxi",
    "algo=dqn_nature algo.gradient_steps=2 algo.batch_size=64",
    "algo.replay.n_step=8 algo.replay.final_n_step=1",
    "algo=linear_q",
    "algo=linear_q env=mountaincar algo/encoder=tiles algo/replay=none "
    "algo.batch_size=null algo.update_every=null",
    "algo=iqn env=taxi algo/replay=prioritized algo/targets=munchausen algo.learner.target_mix=0.5",
    "algo=rainbow env=gym env.id=Dials-v0",
    "env=gym env.id=Cockpit-v0",
    "env=gym env.id=Cue-v0 env.kwargs.shape=[9,9,3] algo/encoder=impala_cnn",
    "algo=rainbow env=pong precision=bfloat16",
    "algo=dqn_nature env=pong",
]


def composed(overrides, config_dir=None):
    return compose(parse(overrides.split()), config_dir)


def briefly(overrides):
    """The settings of a run of a dozen small updates."""
    small = "steps=256 env.num_envs=4 algo.warmup_steps=64 algo.update_every=16 algo.batch_size=8"
    common = f"device=cpu precision=float32 graphs=true {small}"
    return composed(f"{common} {overrides}")


def trained_briefly(overrides):
    settings = briefly(overrides)
    envs = training_envs(settings)
    agent = training_agent(settings, envs)
    for _ in interact(agent, envs, settings.steps):
        pass
    return agent


def play(agent, envs, episodes, epsilon=0.0):
    """The returns and lengths of an evaluation's episodes."""
    played = play_episodes(evaluation_policy(agent, epsilon, seed=0), envs, episodes)
    return [x.score for x in played], [x.length for x in played]


def events(folder):
    # Without purging, so that rows written twice would show.
    return EventAccumulator(str(folder), {"scalars": 0}, purge_orphaned_data=False).Reload()


def curves(folder):
    """Every scalar in TensorBoard that does not depend on the clock."""
    log = events(folder)
    tags = [tag for tag in log.Tags()["scalars"] if not tag.startswith("time/")]
    return {tag: [(event.step, event.value) for event in log.Scalars(tag)] for tag in tags}


def episodes(folder):
    with Path(folder, "episodes.csv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file)
        return [(int(row["step"]), float(row["return"]), int(row["length"])) for row in rows]


def outcome(folder):
    """All that two equal runs must share."""
    agents = [Path(folder, f"{name}.safetensors").read_bytes() for name in ("agent", "best")]
    return episodes(folder), curves(folder), agents
