"""Speed that lives outside the maths: the same functions, run with less overhead."""

from deeprl.acceleration.graph import Graph, Graphs
from deeprl.acceleration.hardware import fits_on
from deeprl.acceleration.inbox import Inbox
from deeprl.acceleration.layers import Linear, linear

__all__ = ["Graph", "Graphs", "Inbox", "Linear", "fits_on", "linear"]
