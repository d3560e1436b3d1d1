"""Speed that lives outside the maths: the same functions, run with less overhead."""

from deeprl.acceleration.graph import Graph
from deeprl.acceleration.inbox import Inbox, fits_on

__all__ = ["Graph", "Inbox", "fits_on"]
