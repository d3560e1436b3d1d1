"""Hydra's and OmegaConf's failures, as errors for the user."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import yaml
from hydra.errors import HydraException
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from deeprl.errors import UserError


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except MissingMandatoryValue as error:
        raise UserError(f"{error.full_key} is required. Add {error.full_key}=...") from None
    except RecursionError:
        raise UserError("The config is not valid: it is nested too deep.") from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeDecodeError) as error:
        text = str(error) or str(error.__cause__)
        text = re.split(r"\n+Config search path|\n\s+object_type", text)[0]
        raise UserError(f"The config is not valid: {' '.join(text.split())}") from None
