"""Recursive feature elimination, fast enough to run inside every fold."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

#: The ridge penalty for each row, on standardised features. It also settles duplicate columns.
RIDGE = 0.01
#: The inverse takes this many steps' downdates in one product, as a pass over it is slow.
_STEPS_AT_ONCE = 128


def elimination_order(X: NDArray[Any], y: NDArray[Any]) -> NDArray[np.float64]:
    """When each column is dropped, so that the highest last longest. A score for `SelectKBest`.

    Each step drops the column whose loss least harms a ridge regression onto the classes. The
    regression is downdated rather than refitted, so all the steps cost about as much as one fit.
    """
    rows = X - X.mean(axis=0, dtype=np.float64)
    targets = (y[:, None] == np.unique(y)).astype(np.float64)
    # A rare class counts as much as a common one, as it does in macro F1.
    targets /= np.sqrt(targets.mean(axis=0))
    count = X.shape[1]
    inverse = np.linalg.inv(rows.T @ rows / len(rows) + RIDGE * np.eye(count))
    weights = inverse @ (rows.T @ targets) / len(rows)
    left, order = np.arange(count), np.empty(count)
    for first in range(0, count, _STEPS_AT_ONCE):
        downdates = np.empty((min(_STEPS_AT_ONCE, len(left)), len(left)))
        diagonal, kept = inverse.diagonal().copy(), np.arange(len(left))
        for step in range(len(downdates)):
            harm = np.square(weights[kept]).sum(axis=1) / diagonal[kept]
            weakest = kept[harm.argmin()]
            order[left[weakest]], kept = first + step, kept[kept != weakest]
            row = inverse[weakest] - downdates[:step, weakest] @ downdates[:step]
            weights -= np.outer(row / row[weakest], weights[weakest])
            downdates[step] = row / np.sqrt(row[weakest])
            diagonal -= np.square(downdates[step])
        left, weights, downdates = left[kept], weights[kept], downdates[:, kept]
        inverse = inverse.take(kept, 0).take(kept, 1)
        inverse -= downdates.T @ downdates
    return order
