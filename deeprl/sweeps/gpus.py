"""How many of a sweep's runs its GPUs can serve at a time."""

import shutil
from collections.abc import Iterable
from contextlib import suppress

from deeprl.processes.cores import cores
from deeprl.sweeps.jobs import Job

# One learns while the other steps its environments. More would only queue, and fill the memory.
_RUNS_ON_A_GPU = 2


def runs_for_gpus(jobs: Iterable[Job]) -> int | None:
    """None if no job takes a GPU."""
    if shutil.which("nvidia-smi") is None:  # it comes with the driver, and torch is slow to import
        return None
    import torch

    from deeprl.runs.global_random import seeded_globals
    from deeprl.runs.hardware_choices import wants_gpu
    from deeprl.sweeps.stored_runs import compose_job

    kinds = {tuple(x for x in job.overrides if not x.startswith("seed=")): job for job in jobs}
    for job in kinds.values() if (gpus := torch.cuda.device_count()) else ():
        with suppress(Exception), seeded_globals(0):  # the job itself reports what fails
            if wants_gpu(settings := compose_job(job.overrides, job.config_dir)):
                return min(cores(), _RUNS_ON_A_GPU * (gpus if settings.device == "auto" else 1))
    return None
