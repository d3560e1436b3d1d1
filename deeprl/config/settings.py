"""A run's resolved config, typed and checked. `conf/config.yaml` explains each key."""

import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from deeprl.config.plain import from_plain, merged
from deeprl.errors import UserError, suggest
from deeprl.types import Count, Positive, Share, Steps

BOOKKEEPING = {"run_dir", "files", "overrides", "format_version", "env.kwargs.numbered_by_name"}
"""These keys record where a run lies and how it was made. They are no choices of the user's."""


def is_harmless(key: str) -> bool:
    """Whether a key or an override changes only how a run is logged, saved or sped up."""
    return re.split("[.=]", key)[0] in ("log", "checkpoint", "device", "threads", "graphs")


class Section(Struct, kw_only=True, forbid_unknown_fields=True):
    pass


class Variant(Section):
    """How one environment differs from another."""

    id: str | None = None
    kwargs: dict[str, Any] = msgspec.field(default_factory=dict)


class EnvSettings(Section):
    name: str
    id: str
    kwargs: dict[str, Any]
    num_envs: Annotated[int, Meta(ge=1, le=65_536)]
    clip_rewards: bool
    life_loss_terminates: bool
    fire_to_serve: bool = False
    path: str | None = None
    wrappers: list[str | dict[str, Any]] = msgspec.field(default_factory=list)
    frame_stack: Annotated[int, Meta(ge=1, le=1024)] | None = None
    action_bins: Annotated[int, Meta(ge=2, le=1024)] | None = None
    masks: Literal["auto", "always", "reset"] = "auto"
    single_copy: bool | Literal["auto"] = "auto"
    workers: Annotated[int, Meta(ge=0, le=1024)] | Literal["auto"] = 0

    @property
    def shaping(self) -> dict[str, Any]:
        """The arguments of `make_envs` that decide what the agent sees and does."""
        unchanged = "frame_stack", "action_bins", "masks", "single_copy"
        return {name: getattr(self, name) for name in unchanged} | {
            "kwargs": _arguments(self.kwargs),
            "wrappers": [x if isinstance(x, str) else _arguments(x) for x in self.wrappers],
        }

    def varied(self, variant: Variant) -> "EnvSettings":
        """Another id takes none of the kwargs, which may mean something else to it."""
        if variant.id is None or self.has_id(variant.id):
            return replace(self, kwargs=merged(self.kwargs, variant.kwargs))
        return replace(self, id=variant.id, kwargs=variant.kwargs)

    def has_id(self, id: str) -> bool:
        return id.rpartition(":")[2] == self.id.rpartition(":")[2]


def _arguments(stored: dict[str, Any]) -> dict[str, Any]:
    return {name: from_plain(value) for name, value in stored.items()}


class EvalSettings(Section):
    episodes: Count
    every: Count | None
    epsilon: Share
    max_steps: Count
    env: Variant = msgspec.field(default_factory=Variant)


class CheckpointSettings(Section):
    every: Count | None
    keep_replay: bool
    seconds: Positive = 120


class LogSettings(Section):
    every: Count
    quiet: bool
    clip: bool = True


class Settings(Section, kw_only=True):
    algo: dict[str, Any]
    env: EnvSettings
    suite: Literal["vector", "discrete", "image", "mixed", "atari"]
    steps: Steps
    recipe: str | None = None
    """The one whose values are in these settings, if the algorithm takes any."""
    seed: Annotated[int, Meta(ge=0)]
    device: str
    precision: Literal["auto", "float32", "bfloat16"]
    threads: Annotated[int, Meta(ge=1, le=1024)] | Literal["auto"]
    graphs: bool | Literal["auto"] = "auto"
    run_dir: str | None
    init_from: str | None
    eval: EvalSettings
    checkpoint: CheckpointSettings
    log: LogSettings
    files: list[str]
    """The config files that were composed, in order."""
    overrides: list[str] = msgspec.field(default_factory=list)
    """Those that the run was started with."""

    def for_evaluation(self) -> "Settings":
        """These settings, with the held-out environment, if there is one, as `env`."""
        return replace(
            self, env=self.env.varied(self.eval.env), eval=replace(self.eval, env=Variant())
        )


def checked[T](value: Any, kind: type[T], key: str = "") -> T:
    """`value` as a `kind`, so that 1e5 becomes an int, or an error that names `key`."""
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
        for name in re.findall(r"\.(\w+)", place):
            key, value = f"{key}.{name}".lstrip("."), value[name]
            kind = getattr(kind, "__annotations__", {}).get(name, Any)
        if unknown := re.search(r"unknown field `(.*)`", problem):
            nearest = suggest(unknown[1], getattr(kind, "__struct_fields__", ()))
            setting = f"{key}.{unknown[1]}".lstrip(".")
            raise UserError(f"There is no setting {setting}.{nearest}") from None
        subject = f"{key}={value!r:.200}" if key else "The config"
        raise UserError(f"{subject} is not valid. {problem.replace('`', '')}.") from None


def flatten(config: dict[str, Any], prefix: str = "", sections: bool = False) -> dict[str, Any]:
    """Nested dicts as one, with keys such as `algo.replay.n_step`, and perhaps `algo.replay`."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        if sections or not isinstance(value, dict):
            flat[f"{prefix}{key}"] = value
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{key}.", sections)
    return flat
