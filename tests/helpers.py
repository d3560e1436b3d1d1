import csv
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

ROOT = Path(__file__).resolve().parent.parent
ALGORITHMS = sorted(path.stem for path in (ROOT / "conf" / "algo").glob("*.yaml"))


def events(folder):
    # Without purging, so that rows written twice would show.
    return EventAccumulator(str(folder), {"scalars": 0}, purge_orphaned_data=False).Reload()


def curves(folder):
    """Every scalar in TensorBoard that does not depend on the clock."""
    log = events(folder)
    tags = [tag for tag in log.Tags()["scalars"] if not tag.startswith("time/")]
    return {tag: [(event.step, event.value) for event in log.Scalars(tag)] for tag in tags}


def episodes(folder):
    with Path(folder, "episodes.csv").open() as file:
        rows = csv.DictReader(file)
        return [(int(row["step"]), float(row["return"]), int(row["length"])) for row in rows]


def outcome(folder):
    """All that two equal runs must share."""
    agents = [Path(folder, f"{name}.safetensors").read_bytes() for name in ("agent", "best")]
    return episodes(folder), curves(folder), agents
