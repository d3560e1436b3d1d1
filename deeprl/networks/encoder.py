"""What every encoder offers."""

from torch import nn

from deeprl.trees import Tree


class Encoder(nn.Module):
    """Maps a batch of observations, as the environment gives them, to `features` floats each."""

    features: int

    def observe(self, observation: Tree) -> None:
        """Take note of new observations, for encoders that scale their input by what they saw."""
