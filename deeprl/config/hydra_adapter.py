"""All use of Hydra's private names and of its error texts. Check this file when Hydra changes.

Hydra's public `compose` keeps global state that would clash with a user's own Hydra app, imports
every plugin (Ray among them), and parses its own configs and ours again on every call.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache, partial
from io import StringIO
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.utils import create_config_search_path
from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.errors import ConfigCompositionException, HydraException, MissingConfigException
from hydra.plugins.config_source import ConfigResult
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from deeprl.config.plain import nested
from deeprl.config.settings import flatten
from deeprl.errors import UnsupportedError, UserError, suggest


def compose_config(
    folders: Sequence[Path], overrides: list[Override]
) -> tuple[DictConfig, Any, list[str]]:
    """Merge `config.yaml`, the files that it selects and the overrides. Earlier folders win.

    Returns the config, the option that each config group has, and the merged files in order.

    Every call reads the files again. Only parsing and merging are cached, by the files' text, so
    an edit always takes effect.
    """
    repository = _Repository(folders)
    defaults = create_defaults_list(repository, "config", overrides, False, False)
    files = [(x.package or "", repository.files[str(x.config_path)]) for x in defaults.defaults]
    config = deepcopy(_merged(tuple(files)))
    OmegaConf.set_struct(config, True)
    try:
        ConfigLoaderImpl._apply_overrides_to_config(defaults.config_overrides, config)
    except ConfigCompositionException as error:
        if unknown := re.match(r"Could not override '(.*?)'\.\nTo append", str(error)):
            known: Any = OmegaConf.to_container(config)
            advice = suggest(unknown[1], flatten(known))
            raise UserError(f"There is no setting {unknown[1]}.{advice}") from None
        raise
    return config, defaults.overrides.known_choices, [x.name for _, x in files]


def read_file(folder: Path, name: str) -> Any:
    """The settings in one config file as plain data. They are empty if there is no such file."""
    found = _Repository([folder]).load_config(name)
    return {} if found is None else OmegaConf.to_container(found.config)


def load_launcher(folders: Sequence[Path], overrides: list[str]) -> tuple[DictConfig, Any]:
    """Hydra's config for a multirun, and a function from a task function to its launcher."""
    setup_globals()
    search_path = create_config_search_path(None)
    for folder in folders:
        search_path.prepend("user", f"file://{folder}")
    loader = ConfigLoaderImpl(search_path)
    config = loader.load_configuration(None, overrides, RunMode.MULTIRUN)
    context = HydraContext(loader, Callbacks(config))
    return config, partial(Plugins.instance().instantiate_launcher, context, config=config)


@contextmanager
def config_errors() -> Iterator[None]:
    """Turns the failures of Hydra, OmegaConf and YAML into errors for the user."""
    try:
        yield
    except MissingMandatoryValue as error:
        raise UserError(f"{error.full_key} is required. Add {error.full_key}=...") from None
    except RecursionError:
        raise UserError("The config is not valid: it is nested too deep.") from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeDecodeError) as error:
        text = str(error) or str(error.__cause__)
        if isinstance(error, MissingConfigException):
            group, _, suite = str(error.missing_cfg_file).rpartition("/")
            if group.startswith("preset/"):
                raise UnsupportedError(f"it has no preset for {suite} observations.") from None
        if absent := re.match(r"Could not override '(algo/.*?)'. No match", text):
            raise UserError(f"This algorithm has no {absent[1]} to swap.") from None
        text = re.split(r"\n+Config search path|\n\s+object_type", text)[0]
        raise UserError(f"The config is not valid: {' '.join(text.split())}") from None


@dataclass(frozen=True, eq=False)
class _File:
    """One version of a config file. Its identity is a cache key, so nothing may change it."""

    name: str
    parsed: ConfigResult


class _Repository(ConfigRepository):
    """The config files as they are during one composition."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.sources = [FileConfigSource("main", f"file://{folder}") for folder in folders]
        self.files: dict[str, _File] = {}
        self._folders = folders

    def load_config(self, config_path: str) -> ConfigResult | None:
        if config_path not in self.files:
            paths = (x / f"{config_path.removesuffix('.yaml')}.yaml" for x in self._folders)
            if (path := next(filter(Path.is_file, paths), None)) is None:
                return None
            self.files[config_path] = _parse(config_path, path, path.read_text("utf-8-sig"))
        return self.files[config_path].parsed


@lru_cache(maxsize=1024)
def _parse(name: str, path: Path, text: str) -> _File:
    stream = StringIO(text)
    stream.name = str(path)  # for YAML's error messages
    config, reader = OmegaConf.load(stream), _Repository([])
    defaults = reader._create_defaults_list(name, reader._extract_defaults_list(name, config))
    header = FileConfigSource._get_header_dict(text)
    return _File(name, ConfigResult("main", str(path), config, header, defaults))


@lru_cache(maxsize=256)
def _merged(files: tuple[tuple[str, _File], ...]) -> DictConfig:
    """Each file comes with its package: the dotted key under which its settings go."""
    config = OmegaConf.create()
    for package, file in files:
        try:
            config.merge_with(nested(package, OmegaConf.to_container(file.parsed.config)))
        except OmegaConfBaseException as error:
            raise ConfigCompositionException(f"In '{file.name}': {error}") from None
    return config
