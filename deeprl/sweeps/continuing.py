"""Taking up a run that an earlier pass of the same sweep left."""

import re
from typing import TYPE_CHECKING, Any

import msgspec

from deeprl.config.composing import Composer
from deeprl.config.overrides import parse, take
from deeprl.envs import MDP_FILE_ID
from deeprl.errors import UserError
from deeprl.runs.folder import RunFolder
from deeprl.runs.trust import foreign_packages
from deeprl.settings import Settings, flatten

if TYPE_CHECKING:
    from deeprl.sweeps.jobs import Job

_FREE = re.compile(r"(run_dir|files|overrides|threads|graphs|log\..*|checkpoint\..*)$")


def resume_arguments(job: "Job") -> dict[str, Any]:
    """For `deeprl.train`, once it is sure that the stored run is the one that the job asks for."""
    overrides = parse(job.overrides)
    take(overrides, "trust")
    wanted = Composer(job.config_dir).compose(overrides)
    now, then = _comparable(wanted), _comparable(RunFolder(job.folder).read_settings())
    for key in sorted(now | then):
        if now.get(key) not in (then.get(key), "auto"):
            raise UserError(
                f"The settings changed: {job.folder} has {key}={then.get(key)}, "
                f"not {now.get(key)}. Choose another run_dir."
            )
    # The stored run names only what the user's own command names now.
    return {"resume": job.folder, "trust": foreign_packages(wanted), "log.quiet": True}


def _comparable(settings: Settings) -> dict[str, Any]:
    flat = flatten(msgspec.to_builtins(settings))
    if settings.env.id == MDP_FILE_ID:
        del flat["env.kwargs.path"]  # a run reads its own copy
    return {key: value for key, value in flat.items() if not _FREE.match(key)}
