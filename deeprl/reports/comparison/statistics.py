"""The interquartile mean and its interval (Agarwal et al. 2021)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

_RESAMPLES = 1_000


class Estimate(NamedTuple):
    iqm: np.ndarray
    low: np.ndarray
    high: np.ndarray


def estimate(samples: ArrayLike) -> Estimate:
    """Over the first axis: the mean of the middle half, and a 95% percentile bootstrap interval."""
    values = np.asarray(samples, float)
    centre = _iqm(values, axis=0)
    if len(values) < 2:
        return Estimate(centre, centre, centre)
    result = stats.bootstrap(
        (values,), _iqm, n_resamples=_RESAMPLES, batch=100, method="percentile", rng=0
    )
    return Estimate(centre, *map(np.asarray, result.confidence_interval))


def _iqm(values: np.ndarray, axis: int) -> np.ndarray:
    return np.asarray(stats.trim_mean(values, 0.25, axis=axis))
