"""Composing the settings of a new run from `conf/`."""

import inspect
import os
import re
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra._internal.core_plugins import basic_launcher, basic_sweeper  # noqa: F401  (their configs)
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.core_plugins.importlib_resources_config_source import (
    ImportlibResourcesConfigSource,
)
from hydra._internal.core_plugins.structured_config_source import StructuredConfigSource
from hydra._internal.sources_registry import SourcesRegistry
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict

from deeprl.config.building import locate
from deeprl.config.catalog import CONF, folders
from deeprl.config.explaining import explained
from deeprl.config.settings import EnvSettings, Settings, checked, flatten, parse_settings
from deeprl.envs.probe import Probe, has_process_each, probe, too_many_copies
from deeprl.errors import UnsupportedError, UserError, suggest
from deeprl.types import Steps

# Hydra registers these while it looks for plugins, which would import Ray into every run.
for _source in FileConfigSource, ImportlibResourcesConfigSource, StructuredConfigSource:
    SourcesRegistry.instance().register(_source)


def _share(share: float, *, _root_: DictConfig) -> int:
    return max(1, round(share * _root_.steps))


def _fit(size: float, *, _root_: DictConfig) -> int:
    return int(size // _root_.probe.observation_bytes)


def _beyond(steps: float, long: Any, short: Any, *, _root_: DictConfig) -> Any:
    return long if _root_.steps > steps else short


def _gamma(default: float, *, _root_: DictConfig) -> float:
    return default if _root_.probe.gamma is None else _root_.probe.gamma


OmegaConf.register_new_resolver("deeprl.share", _share, replace=True)
OmegaConf.register_new_resolver("deeprl.beyond", _beyond, replace=True)
OmegaConf.register_new_resolver("deeprl.gamma", _gamma, replace=True)
OmegaConf.register_new_resolver("deeprl.fit", _fit, replace=True)
OmegaConf.register_new_resolver("deeprl.min", lambda *numbers: min(numbers), replace=True)
OmegaConf.register_new_resolver("deeprl.max", lambda *numbers: max(numbers), replace=True)


class Composer:
    """Files in `config_dir` come before deeprl's own of the same name."""

    def __init__(self, config_dir: str | os.PathLike[str] | None = None) -> None:
        search_path = ConfigSearchPathImpl()
        for folder in folders(config_dir):
            search_path.append("main", f"file://{folder}")
        search_path.append("hydra", "pkg://hydra.conf")
        search_path.append("schema", "structured://")
        # Hydra's public compose() keeps global state, and would clash with a user's own app.
        # Its @hydra.main also crashes on Python 3.14, in an argument parser that we never reach.
        self._loader = ConfigLoaderImpl(search_path)

    def options(self, group: str) -> list[str]:
        return self._loader.get_group_options(group, ObjectType.CONFIG)

    def compose(self, overrides: list[Override]) -> Settings:
        with explained():
            self._check_choices(overrides)
            # Presets depend on the environment's spaces, so the environment is settled first.
            of_env = [o for o in overrides if re.match(r"env\b", o.key_or_group)]
            node = _resolved(self._load(of_env, ["~algo"]).env)
            env = checked({"name": ""} | node, EnvSettings, "env")
            shaping = env.shaping
            if isinstance(env.workers, int) and has_process_each(env.num_envs, env.workers):
                shaping["single_copy"] = False
            return self._compose_for(overrides, probe(env.id, **shaping))

    def _compose_for(self, overrides: list[Override], found: Probe) -> Settings:
        first = [f"suite={found.suite}"]
        try:
            config = self._load(overrides, first)
        except MissingConfigException as error:
            if str(error.missing_cfg_file).startswith("preset/"):
                raise UnsupportedError(
                    f"it has no preset for {found.suite} observations."
                ) from None
            raise
        choices = config.hydra.runtime.choices
        with open_dict(config):
            del config["hydra"]
            config.algo.name, config.env.name = choices["algo"], choices["env"]
            config.files = self._files(overrides, first)
            config.probe = found._asdict()
            config.steps = checked(config.steps, Steps, "steps")
            _settle_num_envs(config, found, overrides)
            self._drop_presets_of_swapped_parts(config)
        resolved = _resolved(config)
        del resolved["probe"]
        resolved["overrides"] = [x.input_line for x in overrides if x.key_or_group != "run_dir"]
        return parse_settings(resolved)

    def _load(self, overrides: list[Override], first: list[str]) -> DictConfig:
        try:
            lines = first + [str(override.input_line) for override in overrides]
            return self._loader.load_configuration("config", lines, RunMode.RUN)
        except HydraException as error:
            if unknown := re.match(r"Could not override '(.*?)'\.\nTo append", str(error)):
                key = unknown[1]
                rest = [override for override in overrides if override.key_or_group != key]
                known: Any = OmegaConf.to_container(self._load(rest, first))
                del known["hydra"]
                raise UserError(
                    f"There is no setting {key}.{suggest(key, flatten(known))}"
                ) from None
            if absent := re.match(r"Could not override '(algo/.*?)'. No match", str(error)):
                raise UserError(f"This algorithm has no {absent[1]} to swap.") from None
            raise

    def _check_choices(self, overrides: list[Override]) -> None:
        for override in overrides:
            group, choice = override.key_or_group, override.value()
            options = self.options(group) if "." not in group else []
            if options and not override.is_delete() and choice not in options:
                advice = suggest(str(choice), options)
                if group == "env" and re.search(r"-v\d+$", str(choice)):
                    advice = f" For a Gymnasium id, use env=gym env.id={choice}"
                raise UserError(f"There is no {group}={choice}.{advice}")
            if not options and "/" in group:
                groups = [f"algo/{name}" for name in self._loader.list_groups("algo")]
                raise UserError(f"There is no config group {group}.{suggest(group, groups)}")

    def _files(self, overrides: list[Override], first: list[str]) -> list[str]:
        lines = first + [str(override.input_line) for override in overrides]
        defaults = self._loader.compute_defaults_list("config", lines, RunMode.RUN).defaults
        paths = [str(default.config_path) for default in defaults]
        return [path for path in paths if not re.match(r"hydra/|config$", path)]

    def _drop_presets_of_swapped_parts(self, config: DictConfig) -> None:
        """`algo/encoder=fourier` must not inherit the widths that a preset chose for the MLP."""
        given: dict[str, Any] = {}
        for name in config.files:
            if (path := CONF / f"{name}.yaml").is_file():
                content: Any = OmegaConf.to_container(OmegaConf.load(path))
                group = name.rpartition("/")[0].replace("/", ".")
                given |= flatten(content, f"{group}." if name.startswith("algo/") else "")
        algo: Any = OmegaConf.to_container(config.algo)
        for name, part in algo.items():
            if isinstance(part, dict) and part.get("_target_"):
                taken = inspect.signature(locate(part["_target_"], f"algo.{name}")).parameters
                for key in part.keys() - taken.keys():
                    if key[0] != "_" and given.get(f"algo.{name}.{key}", ...) == part[key]:
                        del config.algo[name][key]


def _settle_num_envs(config: DictConfig, found: Probe, overrides: list[Override]) -> None:
    """Where the environment leaves no choice, a preset's number yields. A user's is refused."""
    needed = found.vector_size or (1 if found.single_copy else None)
    if needed is None or (asked := config.env.num_envs) == needed:
        return
    if any(override.key_or_group == "env.num_envs" for override in overrides):
        if found.vector_size is None:
            raise too_many_copies(asked, found)
        raise UserError(
            f"env.num_envs={asked} cannot be, as the VectorEnv has {needed}. Leave it out."
        )
    config.env.num_envs = needed


def _resolved(node: DictConfig) -> Any:
    return OmegaConf.to_container(node, resolve=True, throw_on_missing=True)
