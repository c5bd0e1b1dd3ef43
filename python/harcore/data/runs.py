"""Finds the runs of equal values in arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def begins_run(*keys: NDArray[Any]) -> NDArray[np.bool_]:
    """True for the first item, and for each that differs from the one before it in any key."""
    begins = np.zeros(len(keys[0]), dtype=bool)
    begins[:1] = True
    for key in keys:
        begins[1:] |= key[1:] != key[:-1]
    return begins


def run_bounds(*keys: NDArray[Any]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The first item of each of those runs, and the one after its last."""
    edges = np.flatnonzero(np.concatenate((begins_run(*keys), [True])))
    return edges[:-1], edges[1:]
