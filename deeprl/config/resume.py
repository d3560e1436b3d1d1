"""Which settings a resumed run may change."""

import msgspec
from hydra.core.override_parser.types import Override

from deeprl.config.plain import merged, nested
from deeprl.config.settings import Settings, flatten, is_harmless, parse_settings
from deeprl.errors import UserError, suggest

# Besides the harmless settings, a resumed run may change these.
_CHANGEABLE = {"steps", "device", "precision", "eval"}


def amend(settings: Settings, overrides: list[Override], run: str) -> Settings:
    """Overrides that repeat a stored value pass, so that a job script can keep its arguments."""
    config = msgspec.to_builtins(settings)
    # Of the files in one group, the last is the one chosen, and the others those it builds on.
    choices = dict(file.rpartition("/")[::2] for file in settings.files)
    stored = flatten(config, sections=True) | choices
    stored |= {"algo": settings.algo.get("name"), "env": settings.env.name}
    for override in overrides:
        key, value = override.key_or_group, override.value()
        if key not in stored and not key.startswith(("algo", "env.kwargs", "eval.env.kwargs")):
            raise UserError(f"There is no setting {key}.{suggest(key, stored)}")
        if (is_harmless(key) or key.partition(".")[0] in _CHANGEABLE) and not override.is_delete():
            config = merged(config, nested(key, value))
        elif key not in stored or stored[key] != value or override.is_delete():
            raise UserError(
                f"{override.input_line} would change the run, so it cannot go with resume. "
                f"To start a new run from its weights, use init_from={run}"
            )
    _refuse_plain_algorithm(settings, {x.key_or_group for x in overrides}, run)
    return parse_settings(config)


def _refuse_plain_algorithm(settings: Settings, given: set[str], run: str) -> None:
    """`algo=dqn` alone names DQN with its own parts, which is not a run that swapped one."""
    swaps = {line.partition("=")[0].lstrip("+~"): line for line in settings.overrides}
    missing = [line for key, line in swaps.items() if key.startswith("algo/") and key not in given]
    if "algo" in given and missing:
        raise UserError(
            f"algo={settings.algo['name']} would change the run, which has {' '.join(missing)}. "
            f"Repeat that too or leave algo= out, or start a new run with init_from={run}"
        )
