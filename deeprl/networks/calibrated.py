"""Encoders that scale their input by a sample of what they have seen."""

from abc import abstractmethod

import numpy as np
from torch import Tensor

from deeprl.networks.calibration import Calibration
from deeprl.networks.encoder import Encoder
from deeprl.types import State


class Calibrated(Encoder):
    """For observations of `numbers` numbers. Until it has seen any, it takes them as they are."""

    def __init__(self, numbers: int) -> None:
        super().__init__()
        self._calibration = Calibration(numbers)

    @abstractmethod
    def calibrate(self, rows: np.ndarray, settled: bool) -> None:
        """Once `settled`, the layers above rely on the scale, so it must move only if it has to."""

    def observe(self, observation: Tensor) -> None:
        if (rows := self._calibration.observe(observation.cpu().numpy())) is not None:
            self.calibrate(rows, self._calibration.settled)

    def get_extra_state(self) -> State:
        return self._calibration.state_dict()

    def set_extra_state(self, state: State) -> None:
        self._calibration.load_state_dict(state)
