"""Recipes: the values that presets take from the budget, from `conf/recipes/`."""

from typing import Any

from deeprl.config import catalog
from deeprl.config.hydra_adapter import read_file
from deeprl.config.plain import merged
from deeprl.config.settings import flatten
from deeprl.errors import UserError, suggest

_BASE = "medium"


def chosen_recipe(name: str, steps: int, config_dir: catalog.ConfigDir) -> str:
    if name != "auto":
        return name
    limits = _read("auto", config_dir)
    return next((name for name, limit in limits.items() if steps <= limit), list(limits)[-1])


def recipe_values(name: str, config_dir: catalog.ConfigDir) -> dict[str, Any]:
    """Its own values, over those of the recipe that it `extends`."""
    own = _read(name, config_dir)
    if name == _BASE:
        return own
    base = recipe_values(own.pop("extends", _BASE), config_dir)
    if unknown := [key for key in flatten(own) if key not in flatten(base)]:
        advice = suggest(unknown[0], flatten(base))
        raise UserError(f"recipes/{name}.yaml sets {unknown[0]}, which no recipe has.{advice}")
    return merged(base, own)


def _read(name: str, config_dir: catalog.ConfigDir) -> dict[str, Any]:
    files = catalog.options("recipes", config_dir)
    if name not in files:
        raise UserError(f"There is no recipe={name}.{suggest(name, files)}")
    values: dict[str, Any] = read_file(files[name].parent.parent, f"recipes/{name}")
    return values
