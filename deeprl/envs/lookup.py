"""Finding an id in Gymnasium's registry, or saying how to correct it."""

import re
import sys
from contextlib import suppress
from importlib import import_module, util
from pathlib import Path

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, find_highest_version, parse_env_id

from deeprl.envs import functions, minatar
from deeprl.errors import UserError, require_extra, suggest


def find_spec(id: str) -> EnvSpec:
    module, _, name = id.rpartition(":")
    if module and not all(part.isidentifier() for part in module.split(".")):
        raise UserError(f"env.id must name a module as in my_module:MyEnv-v0, not {module}.")
    if module:
        try:
            import_module(module)
        except ModuleNotFoundError as error:
            if not f"{module}.".startswith(f"{error.name}."):
                raise  # the user's module exists, and its own import failed
            raise UserError(
                f"env.id names the module {module}, which is neither installed "
                "nor in the working directory."
            ) from None
    if name.startswith(functions.PREFIX) and name not in gym.registry:
        raise UserError(
            "This run's environment came from a function. Pass that again in Python, as env=..."
        )
    if name.startswith(minatar.PREFIX):
        minatar.register()
    try:
        namespace, base, version = parse_env_id(name)
        if version is None and (latest := find_highest_version(namespace, base)) is not None:
            name = f"{name}-v{latest}"
        spec = gym.registry[name]
    except (KeyError, gym.error.Error):
        raise UserError(_unknown(name, module)) from None
    if spec.entry_point is None:
        raise UserError(
            f"{name} is registered only as a vector. In Python, pass "
            f'env=lambda: gymnasium.make_vec("{id}", num_envs=...).'
        )
    if str(spec.entry_point).startswith("gymnasium.envs.mujoco"):
        require_extra("mujoco", "mujoco")
    return spec


def _unknown(name: str, module: str) -> str:
    problem, nearest = f"No environment has the id {name}.", suggest(name, gym.registry)
    if module:
        return f"{problem} Importing {module} did not register it.{nearest}"
    if home := _likely_module(name):
        return f"{problem} The module that registers it must be named too: env.id={home}:{name}"
    return f"{problem}{nearest} If a module registers it, name that too: env.id=my_module:{name}"


def _likely_module(name: str) -> str | None:
    """A module in the working directory that registers `name`, or a package named like it."""
    registers = re.compile(rf"register\(\s*(id\s*=\s*)?[\"']{re.escape(name)}(-v\d+)?[\"']")
    for pattern in "*.py", "*/__init__.py", "*/*.py":
        for path in sorted(Path().glob(pattern)):
            with suppress(OSError):
                if registers.search(path.read_text(errors="replace")):
                    return ".".join(path.with_suffix("").parts).removesuffix(".__init__")
    prefix = re.split("[/-]", name)[0].lower()
    for package in prefix, f"{prefix}_env", f"gym_{prefix}", f"gymnasium_{prefix}":
        # One that is loaded has registered its ids already, so the id must be misspelt.
        unseen = package not in sys.modules and package not in sys.stdlib_module_names
        if package.isidentifier() and unseen and util.find_spec(package):
            return package
    return None
