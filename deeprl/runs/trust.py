"""Which code a stored config may name. Checked before anything that it names is imported."""

import pkgutil
from collections.abc import Collection, Iterator
from functools import cache
from importlib import import_module
from os import PathLike
from typing import Any

from deeprl.config.settings import Settings
from deeprl.envs.wrappers import wrapper_name
from deeprl.errors import UserError, suggest
from deeprl.runs.folder import RunFolder

Trust = str | Collection[str]
"""Names of packages, in a collection or separated by commas."""

_COMPONENT_PACKAGES = "agents", "learners", "losses", "networks", "policies", "replay"
_TORCH_TARGETS = {f"torch.optim.{name}" for name in ("Adagrad", "Adam", "AdamW", "RMSprop", "SGD")}
# None of these touches a file or calls what it is given.
_GYMNASIUM_WRAPPERS = {
    "gymnasium.wrappers.ClipReward",
    "gymnasium.wrappers.DelayObservation",
    "gymnasium.wrappers.DiscretizeAction",
    "gymnasium.wrappers.DiscretizeObservation",
    "gymnasium.wrappers.FilterObservation",
    "gymnasium.wrappers.FlattenObservation",
    "gymnasium.wrappers.FrameStackObservation",
    "gymnasium.wrappers.GrayscaleObservation",
    "gymnasium.wrappers.MaxAndSkipObservation",
    "gymnasium.wrappers.RescaleAction",
    "gymnasium.wrappers.RescaleObservation",
    "gymnasium.wrappers.ReshapeObservation",
    "gymnasium.wrappers.ResizeObservation",
    "gymnasium.wrappers.StickyAction",
    "gymnasium.wrappers.TimeAwareObservation",
    "gymnasium.wrappers.TimeLimit",
}


def foreign_packages(settings: Settings, *, with_env: bool = True) -> list[str]:
    """The packages that a user must trust in order to open a run with these settings."""
    return sorted({_package(name) for name in _foreign_names(settings, with_env)})


def trusted_settings(run: str | PathLike[str], trust: Trust, *, with_env: bool = True) -> Settings:
    """A stored run's settings, if the code that they name is deeprl's or is trusted."""
    settings = RunFolder(run).read_settings()
    refuse_internals(settings)
    trusted = {_package(name) for name in (trust.split(",") if isinstance(trust, str) else trust)}
    needed = foreign_packages(settings, with_env=with_env)
    if not trusted.issuperset(needed):
        names = ",".join(needed)
        raise UserError(
            f"This run names code outside deeprl's components: "
            f"{', '.join(_foreign_names(settings, with_env))}. Opening it would run that code. "
            f"If you trust it, add trust={names} to train, --trust {names} to other commands, "
            f"or trust={needed} in Python."
        )
    for target in _foreign_targets(settings, with_env):
        # A trusted package must not be a way to reach what it imports, as in my_pkg.os.system.
        try:
            home = getattr(pkgutil.resolve_name(target), "__module__", None) or "?"
        except (ImportError, AttributeError, ValueError):
            continue  # building the agent says what is missing
        if _package(home) not in trusted:
            raise UserError(f"This run names {target}, which belongs to untrusted {home}.")
    return settings


def refuse_internals(settings: Settings) -> None:
    """Trusting "deeprl" would sound harmless, yet some of its helpers call what they are given."""
    for target in _foreign_targets(settings, with_env=True):
        if _package(target) == "deeprl":
            advice = suggest(target, _components())
            raise UserError(f"{target} is not a component of deeprl.{advice}")


def _foreign_targets(settings: Settings, with_env: bool) -> list[str]:
    wrappers = map(wrapper_name, settings.env.wrappers if with_env else ())
    names = [x for x in _targets(settings.algo) if x not in _components() | _TORCH_TARGETS]
    return names + [name for name in wrappers if name not in _GYMNASIUM_WRAPPERS]


def _foreign_names(settings: Settings, with_env: bool) -> list[str]:
    names = _foreign_targets(settings, with_env)
    for id in (settings.env.id, settings.eval.env.id or "") if with_env else ():
        module, _, name = id.rpartition(":")
        if module:
            names.append(module)
        if name.startswith("GymV2"):
            names.append("shimmy")  # these ids import whatever their kwargs name
    return list(dict.fromkeys(names))


def _targets(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        if node.get("_target_") is not None:
            yield str(node["_target_"])
        node = list(node.values())
    if isinstance(node, list):
        for part in node:
            yield from _targets(part)


@cache
def _components() -> set[str]:
    packages = (import_module(f"deeprl.{name}") for name in _COMPONENT_PACKAGES)
    return {f"{package.__name__}.{name}" for package in packages for name in package.__all__}


def _package(name: str) -> str:
    return name.replace(":", ".").partition(".")[0]
