"""Solving V = R + T V for a sparse T, to within rounding."""

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.sparse.linalg import splu

from deeprl.errors import UserError
from deeprl.planning.mdp import EPSILON

_FEW_STATES = 2_000
_CHECKS, _SWEEPS_BETWEEN_CHECKS = 200, 50


def solve(T: csr_array, R: np.ndarray) -> np.ndarray:
    # Where states are linked at random, factors fill up with the square of the states. A grid,
    # whose width is about the root of its states, still factors well.
    is_tangled = len(R) > _FEW_STATES and width(T) > 5 * len(R) ** 0.5
    if is_tangled and (V := _by_sweeps(T, R)) is not None:
        return V
    return _by_factors(T, R)


def width(moves: csr_array) -> int:
    """The most states at one distance from a state of the largest strongly connected group."""
    _, group = connected_components(moves, connection="strong")
    source = int((group == np.bincount(group).argmax()).argmax())
    steps = dijkstra(moves, indices=[source], unweighted=True, min_only=True)
    return int(np.bincount(steps[np.isfinite(steps)].astype(int)).max())


def _by_sweeps(T: csr_array, R: np.ndarray) -> np.ndarray | None:
    V = R
    for _ in range(_CHECKS):
        for _ in range(_SWEEPS_BETWEEN_CHECKS):
            previous, V = V, R + T @ V
        if (abs(V - previous) <= EPSILON * (abs(R) + T @ abs(previous))).all():
            return V
    return None


def _by_factors(T: csr_array, R: np.ndarray) -> np.ndarray:
    equations = (eye_array(len(R)) - T).tocsc()
    try:
        # With pivots on the diagonal, a state's value is computed from the states that it can
        # reach and no others, whose rewards may be so large as to swamp it.
        factors = splu(equations, diag_pivot_thresh=0)
    except RuntimeError:
        raise UserError(
            "A loop in this MDP ends too rarely for its value to be computed. Lower gamma."
        ) from None
    V = factors.solve(R)
    return V + factors.solve(R - equations @ V)
