"""Composing the settings of a new run from `conf/`."""

import inspect
import re
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, OmegaConf, open_dict

from deeprl.config import catalog
from deeprl.config.building import locate
from deeprl.config.hydra_adapter import compose_config, config_errors, read_file
from deeprl.config.overrides import parse
from deeprl.config.recipes import chosen_recipe, recipe_values
from deeprl.config.settings import EnvSettings, Settings, checked, flatten
from deeprl.envs.probe import Probe, has_process_each, probe, too_many_copies
from deeprl.errors import UserError, suggest
from deeprl.types import Steps

# What the files in conf/ can compute, as in ${deeprl.share:0.25}. `_root_` is the whole config.
_RESOLVERS: dict[str, Callable[..., Any]] = {
    "share": lambda share, *, _root_: max(1, round(share * _root_.steps)),
    "beyond": lambda steps, long, short, *, _root_: long if _root_.steps > steps else short,
    "on": lambda suite, there, other, *, _root_: there if _root_.suite == suite else other,
    "factored": lambda many, one, *, _root_: many if _root_.probe.action_dimensions > 1 else one,
    "fit": lambda size, *, _root_: int(size // _root_.probe.observation_bytes),
    "gamma": lambda usual, *, _root_: usual if _root_.probe.gamma is None else _root_.probe.gamma,
    "min": lambda *numbers: min(numbers),
    "max": lambda *numbers: max(numbers),
}
for _name, _resolver in _RESOLVERS.items():
    OmegaConf.register_new_resolver(f"deeprl.{_name}", _resolver, replace=True)


def compose(overrides: list[Override], config_dir: catalog.ConfigDir = None) -> Settings:
    """The settings of a new run. Files in `config_dir` replace deeprl's own of the same name."""
    folders = catalog.folders(config_dir)
    with config_errors():
        _check_choices(overrides, config_dir)
        # Presets depend on the environment's spaces, so the environment is settled first.
        of_env = [x for x in overrides if re.match(r"env\b", x.key_or_group)]
        config, *_ = compose_config(folders, [*parse(["~algo"]), *of_env])
        found = _probe(config.env)
        suite = parse([f"suite={found.suite}"])
        config, choices, files = compose_config(folders, suite + overrides)
        with open_dict(config):
            config.algo.name, config.env.name = choices["algo"], choices["env"]
            config.probe = found._asdict()  # for the resolvers above
            config.steps = checked(config.steps, Steps, "steps")
            recipe = chosen_recipe(checked(config.recipe, str, "recipe"), config.steps, config_dir)
            config.recipe = recipe_values(recipe, config_dir)
            _settle_num_envs(config, found, overrides)
            _keep_presets_off_swapped_parts(config, files, folders, overrides)
        resolved = _resolved(config)
    del resolved["probe"]
    resolved["recipe"] = recipe if "${recipe." in str(config) else None
    resolved["files"] = [name for name in files if name != "config"]
    resolved["overrides"] = [x.input_line for x in overrides if x.key_or_group != "run_dir"]
    return checked(resolved, Settings)


def _check_choices(overrides: list[Override], config_dir: catalog.ConfigDir) -> None:
    for override in overrides:
        group, value = override.key_or_group, override.value()
        options = list(catalog.options(group, config_dir)) if "." not in group else []
        choices = value if group == "algo/addons" and isinstance(value, list) else [value]
        for choice in choices if options and not override.is_delete() else ():
            if choice not in options:
                advice = suggest(str(choice), options)
                if group == "env" and re.search(r"-v\d+$", str(choice)):
                    advice = f" For a Gymnasium id, use env=gym env.id={choice}"
                raise UserError(f"There is no {group}={choice}.{advice}")
        if not options and "/" in group:
            advice = suggest(group, catalog.parts(config_dir))
            if group == "algo/addons":
                advice = " Give --config-dir the folder that has your algo/addons/NAME.yaml."
            raise UserError(f"There is no config group {group}.{advice}")


def _probe(node: DictConfig) -> Probe:
    env = checked({"name": ""} | _resolved(node), EnvSettings, "env")
    shaping = env.shaping
    if isinstance(env.workers, int) and has_process_each(env.num_envs, env.workers):
        shaping["single_copy"] = False
    return probe(env.id, **shaping)


def _keep_presets_off_swapped_parts(
    config: DictConfig, files: list[str], folders: list[Path], overrides: list[Override]
) -> None:
    """`algo/encoder=fourier` must not inherit the widths that a preset chose for the MLP, and
    no preset may replace a value in the file of a user's own part.
    """
    built_in = _values_in([catalog.CONF], files)
    own = _values_in(folders[:-1], [name for name in files if re.match("algo/.+/", name)])
    typed = {override.key_or_group for override in overrides}
    algo: Any = OmegaConf.to_container(config.algo)
    for name, part in algo.items():
        if isinstance(part, dict) and part.get("_target_"):
            taken = inspect.signature(locate(part["_target_"], f"algo.{name}")).parameters
            for key, value in part.items():
                if key[0] != "_" and built_in.get(path := f"algo.{name}.{key}", ...) == value:
                    if key not in taken:
                        del config.algo[name][key]
                    elif path in own and path not in typed:
                        config.algo[name][key] = own[path]


def _values_in(folders: list[Path], files: list[str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for folder, name in product(folders, files):
        group = name.rpartition("/")[0].replace("/", ".")
        values |= flatten(read_file(folder, name), f"{group}." if name.startswith("algo/") else "")
    return values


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
