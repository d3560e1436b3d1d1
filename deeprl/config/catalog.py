"""What `conf/` offers, read without Hydra or torch so that it can be listed at once."""

import os
from pathlib import Path

from deeprl.errors import UserError

ConfigDir = str | os.PathLike[str] | None

_PACKAGE = Path(__file__).resolve().parent.parent
# Inside the package in a wheel, beside it in a checkout.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


def folders(config_dir: ConfigDir) -> list[Path]:
    """Where config files are looked for, the user's folder first."""
    if config_dir is None:
        return [CONF]
    if not (own := Path(config_dir).expanduser()).is_dir():
        raise UserError(f"The config folder {config_dir} does not exist.")
    return [own.resolve(), CONF]


def options(group: str, config_dir: ConfigDir = None) -> dict[str, Path]:
    """The file of each option of a config group, in alphabetical order."""
    paths = {x.stem: x for top in folders(config_dir)[::-1] for x in (top / group).glob("*.yaml")}
    return dict(sorted(paths.items()))


def described(group: str, config_dir: ConfigDir = None) -> dict[str, str]:
    """The options of a config group, each with the comment on its file's first line."""
    return {name: _first_comment(path) for name, path in options(group, config_dir).items()}


def parts(config_dir: ConfigDir = None) -> list[str]:
    """The groups that swap a part of an algorithm."""
    tops = folders(config_dir)
    return sorted({f"algo/{x.parent.name}" for top in tops for x in top.glob("algo/*/*.yaml")})


def _first_comment(path: Path) -> str:
    lines = path.read_text("utf-8-sig", errors="replace").splitlines()
    first = next((line for line in lines if not line.startswith("# @")), "")
    return first[1:].strip() if first.startswith("#") else ""
