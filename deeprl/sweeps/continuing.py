"""Taking up a run that an earlier pass of the same sweep left."""

from typing import TYPE_CHECKING, Any

import msgspec

from deeprl.config.composing import Composer
from deeprl.config.overrides import parse, take
from deeprl.envs import MDP_FILE_ID
from deeprl.errors import UserError
from deeprl.runs.folder import RunFolder
from deeprl.runs.trust import foreign_packages
from deeprl.settings import Settings, flatten
from deeprl.sweeps.folder import FREE_SECTIONS, section_of

if TYPE_CHECKING:
    from deeprl.sweeps.jobs import Job

_UNCOMPARED = {*FREE_SECTIONS, "run_dir", "files", "overrides"}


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
    # An `auto` keeps the stored choice, on which exact results depend.
    free = {
        key: value
        for key, value in flatten(msgspec.to_builtins(wanted)).items()
        if section_of(key) in FREE_SECTIONS and value != "auto"
    }
    # The stored run names only what the user's own command names now.
    return free | {"resume": job.folder, "trust": foreign_packages(wanted), "log.quiet": True}


def _comparable(settings: Settings) -> dict[str, Any]:
    flat = flatten(msgspec.to_builtins(settings))
    if settings.env.id == MDP_FILE_ID:
        del flat["env.kwargs.path"]  # a run reads its own copy
    return {key: value for key, value in flat.items() if section_of(key) not in _UNCOMPARED}
