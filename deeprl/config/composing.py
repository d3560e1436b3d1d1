"""Composing the settings of a new run from `conf/`."""

import inspect
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from deeprl.building import locate
from deeprl.envs.making import Probe, probe
from deeprl.errors import UnsupportedError, UserError, suggest
from deeprl.settings import EnvSettings, Settings, checked, flatten, parse_settings
from deeprl.types import Steps

_PACKAGE = Path(__file__).resolve().parent.parent
# Inside the package in a wheel, beside it in a checkout.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


def _share(share: float, *, _root_: DictConfig) -> int:
    return max(1, round(share * _root_.steps))


def _fit(size: float, *, _root_: DictConfig) -> int:
    return int(size // _root_.probe.observation_bytes)


def _gamma(default: float, *, _root_: DictConfig) -> float:
    return default if _root_.probe.gamma is None else _root_.probe.gamma


OmegaConf.register_new_resolver("deeprl.share", _share, replace=True)
OmegaConf.register_new_resolver("deeprl.gamma", _gamma, replace=True)
OmegaConf.register_new_resolver("deeprl.fit", _fit, replace=True)
OmegaConf.register_new_resolver("deeprl.min", lambda *numbers: min(numbers), replace=True)
OmegaConf.register_new_resolver("deeprl.max", lambda *numbers: max(numbers), replace=True)


class Composer:
    """Files in `config_dir` come before deeprl's own of the same name."""

    def __init__(self, config_dir: str | os.PathLike[str] | None = None) -> None:
        search_path = create_config_search_path(f"file://{CONF}")
        if config_dir is not None:
            if not Path(config_dir).is_dir():
                raise UserError(f"The config folder {config_dir} does not exist.")
            search_path.prepend("user", f"file://{Path(config_dir).resolve()}")
        # Hydra's public compose() keeps global state, and would clash with a user's own app.
        self._loader = ConfigLoaderImpl(search_path)

    def options(self, group: str) -> list[str]:
        return self._loader.get_group_options(group, ObjectType.CONFIG)

    def compose(self, overrides: list[Override]) -> Settings:
        with _explained():
            self._check_choices(overrides)
            # Presets depend on the environment's spaces, so the environment is settled first.
            of_env = [o for o in overrides if re.match(r"env\b", o.key_or_group)]
            node = _resolved(self._load(of_env, ["~algo"]).env)
            env = checked({"name": ""} | node, EnvSettings, "env")
            return self._compose_for(overrides, probe(env.id, env.kwargs))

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
            self._drop_presets_of_swapped_parts(config)
        resolved = _resolved(config)
        del resolved["probe"]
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
            raise

    def _check_choices(self, overrides: list[Override]) -> None:
        for override in overrides:
            group, choice = override.key_or_group, override.value()
            options = self.options(group) if "." not in group else []
            if options and not override.is_delete() and choice not in options:
                raise UserError(f"There is no {group}={choice}.{suggest(str(choice), options)}")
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


def _resolved(node: DictConfig) -> Any:
    return OmegaConf.to_container(node, resolve=True, throw_on_missing=True)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except MissingMandatoryValue as error:
        raise UserError(f"{error.full_key} is required. Add {error.full_key}=...") from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeDecodeError) as error:
        text = str(error) or str(error.__cause__)
        text = re.split(r"\n+Config search path|\n\s+object_type", text)[0]
        raise UserError(f"The config is not valid: {' '.join(text.split())}") from None
