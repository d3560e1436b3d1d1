"""Which settings a resumed run may change."""

import msgspec
from hydra.core.override_parser.types import Override

from deeprl.errors import UserError, suggest
from deeprl.settings import Settings, flatten, parse_settings

_FREE = {"steps", "device", "precision", "threads", "graphs", "eval", "checkpoint", "log"}


def amend(settings: Settings, overrides: list[Override], run: str) -> Settings:
    """Overrides that repeat a stored value pass, so that a job script can keep its arguments."""
    config = msgspec.to_builtins(settings)
    stored = flatten(config) | {"algo": settings.algo.get("name"), "env": settings.env.name}
    for override in overrides:
        key, value = override.key_or_group, override.value()
        if key != "algo" and f"{key}/{value}" in settings.files:
            continue
        if key not in stored and not key.startswith(("algo", "env.kwargs")):
            raise UserError(f"There is no setting {key}.{suggest(key, stored)}")
        section, _, name = key.partition(".")
        if section in _FREE:
            (config[section] if name else config)[name or section] = value
        elif key not in stored or stored[key] != value:
            raise UserError(
                f"{key}={value} would change the run, so it cannot go with resume. "
                f"To start a new run from its weights, use init_from={run}"
            )
    return parse_settings(config)
