"""Turns array-like input into the float arrays that the engine reads in place."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore._core import MAX_CHANNELS, MAX_FEATURES, check_samples

Floats = NDArray[np.floating[Any]]


def as_floats(values: Any, name: str) -> Floats:
    """Float32 where that holds every value of the input's type, else float64. May be strided."""
    if type(values) is not np.ndarray:
        if hasattr(values, "nnz"):
            raise TypeError(f"{name} is sparse, but dense data is required. Call .toarray().")
        if isinstance(values, dict):
            raise ValueError(
                f"{name} is a dict, but must be an array of numbers. For dicts of features, use "
                "harcore.river.BoundedKNN."
            )
        if isinstance(values, np.ma.MaskedArray):
            return np.where(values.mask, np.nan, as_floats(values.data, name))
        values = _numeric_columns(values, name)
        try:
            values = np.asarray(values)
        except ValueError as error:
            raise ValueError(f"{name} must have rows of equal length: {error}") from None
    dtype = values.dtype
    if dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if dtype.kind not in "biufO":
        raise ValueError(f"{name} must hold numbers, not values of type {dtype}.")
    narrow = dtype.itemsize <= (4 if dtype.kind == "f" else 2)
    try:
        floats: Floats = values.astype(np.float32 if narrow else np.float64, copy=False)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold only numbers: {error}") from None
    return floats


def _numeric_columns(table: Any, name: str) -> Any:
    """Names a DataFrame's column that is not of numbers, and turns pandas' NA into NaN."""
    kinds = getattr(table, "dtypes", None)
    if kinds is None:
        return table
    kinds = np.ravel(kinds).tolist() if hasattr(table, "iloc") else kinds
    if hasattr(table, "columns"):
        for kind in set(kinds):
            if str(kind).lower().startswith(("date", "time", "duration", "str", "cat")):
                column = list(table.columns)[list(kinds).index(kind)]
                raise ValueError(
                    f"{name} must hold only numbers, but its column {column!r} is of type {kind}. "
                    "Leave that column out."
                )
    if hasattr(table, "iloc") and not all(isinstance(k, np.dtype) for k in kinds):
        return table.to_numpy(dtype=np.float64, na_value=np.nan)
    return table


def contiguous(values: Floats) -> Floats:
    flags = values.flags
    return values if flags.c_contiguous and flags.aligned else values.copy(order="C")


def narrowed(values: Floats) -> NDArray[np.float32]:
    """C-ordered float32. What overflows becomes infinite, for the engine's check to name."""
    if values.dtype != np.float32:
        with np.errstate(over="ignore"):
            return values.astype(np.float32, order="C")
    return contiguous(values)


def narrowing_damage(rows: Floats) -> tuple[int, float] | None:
    """The column that float32 would move most, and how far, if that is over 0.1% of the spread."""
    if rows.dtype == np.float32:
        return None
    lowest, highest = rows.min(axis=0), rows.max(axis=0)
    allowed = (highest - lowest).max() / 1000
    at_risk = np.flatnonzero(np.maximum(-lowest, highest) * 2.0**-24 + 2.0**-150 > allowed)
    # Moving a whole column by the same amount changes no distance.
    moved = np.ptp(rows[:, at_risk] - narrowed(rows[:, at_risk]), axis=0) / 2
    return (int(at_risk[moved.argmax()]), float(moved.max())) if (moved > allowed).any() else None


def as_rows(X: Any, name: str = "X") -> Floats:
    rows = as_floats(X, name)
    if rows.ndim != 2:
        advice = (
            "Reshape your data with .reshape(1, -1) if it is one row."
            if rows.ndim < 2
            else "If these are windows, extract their features first with harcore.Features."
        )
        raise ValueError(f"{name} must be 2-D (rows, features), not {rows.shape}. {advice}")
    if rows.shape[1] > MAX_FEATURES:
        raise ValueError(
            f"{name} has {rows.shape[1]:,} features, but the limit is {MAX_FEATURES:,}."
        )
    return contiguous(rows)


def as_signal(samples: Any, name: str) -> Floats:
    values = as_floats(samples, name)
    if values.ndim != 2 or not 1 <= values.shape[1] <= MAX_CHANNELS:
        raise ValueError(
            f"{name} must be 2-D (samples, channels) with 1 to {MAX_CHANNELS:,} channels, "
            f"not {values.shape}."
        )
    return values


def as_samples(samples: Any, name: str) -> NDArray[np.float32]:
    """A (samples, channels) array whose every value has been checked."""
    values = as_signal(samples, name)
    try:
        check_samples(contiguous(values))
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    return narrowed(values)


def column_names(table: Any) -> tuple[str, ...] | None:
    """The names on a DataFrame's columns or a Series' index, if they are all text."""
    names = getattr(table, "column_names" if hasattr(table, "num_rows") else "columns", None)
    if names is None and hasattr(table, "iloc"):
        names = table.index
    if names is None:
        return None
    listed = tuple(names.tolist() if hasattr(names, "tolist") else names)
    return listed if set(map(type, listed)) == {str} else None


def with_columns(table: Any, names: Sequence[str] | None, where: str) -> Any:
    """A DataFrame's columns of these names, in this order. Anything else is left as it is."""
    own = None if names is None or type(table) is np.ndarray else column_names(table)
    if own is None or names is None or own == tuple(names):
        return table
    missing = [name for name in names if name not in own]
    if missing:
        raise ValueError(f"{where} lacks the columns {missing}. It has: {', '.join(own)}.")
    return table.select(list(names)) if hasattr(table, "num_rows") else table[list(names)]


def lone_row(table: Any, names: Sequence[str], columns: Sequence[int]) -> list[float] | None:
    """These columns of a pandas Series or one-row DataFrame, if they hold plain numbers.

    pandas takes far longer to select columns, or to list their types, than to give up a row.
    """
    if not hasattr(table, "iloc") or table.shape[:-1] not in ((), (1,)):
        return None
    values = table.to_numpy()
    if values.dtype.kind not in "fiuO" or len(set(names)) != len(names):
        return None
    listed = values.ravel().tolist()
    row = [listed[column] for column in columns]
    return row if set(map(type, row)) <= {float, int} else None


def require_same_columns(table: Any, expected: Sequence[str] | None) -> None:
    names = None if expected is None or type(table) is np.ndarray else column_names(table)
    if names is None or expected is None:
        return
    for position, (given, wanted) in enumerate(zip(names, expected, strict=False)):
        if given != wanted:
            raise ValueError(
                "The feature names should match those that were passed during fit: column "
                f"{position} is {given!r}, not {wanted!r}. Select the columns in the fitted order."
            )


def as_names(name: str, given: Any, count: int) -> tuple[str, ...]:
    """`count` distinct names."""
    names = (given,) if isinstance(given, str) else tuple(given)
    if (
        len(names) != count
        or len(set(names)) != count
        or not all(isinstance(n, str) for n in names)
    ):
        raise ValueError(f"{name} must be {count} distinct names, one for each column: {names!r}")
    return tuple(map(str, names))
