"""Checks of scalar arguments, with messages that say what to do."""

import os
import re
from collections.abc import Collection, Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore._core import MAX_STEP, MAX_WINDOW


def whole_number(name: str, value: object, lowest: int, highest: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise ValueError(f"{name} must be a whole number, not {value!r}.")
    if not lowest <= int(value) <= highest:
        raise ValueError(f"{name} must be from {lowest:,} to {highest:,}, not {int(value):,}.")
    return int(value)


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"Unknown {name} {value!r}. Choose from: {', '.join(choices)}.")
    return value


def window_shape(size: object, step: object, rate: float | None = None) -> tuple[int, int]:
    """A window's size and step in samples. The step defaults to half the size. If the rate is
    known, either may be a time such as "2s" or "250ms"."""
    checked = whole_number("The window size", in_samples("window", size, rate), 1, MAX_WINDOW)
    if step is None:
        return checked, max(checked // 2, 1)
    return checked, whole_number("step", in_samples("step", step, rate), 1, MAX_STEP)


def in_samples(name: str, length: object, rate: float | None) -> object:
    if not isinstance(length, str):
        return length
    time = re.fullmatch(r"\s*([0-9]{1,9}\.?[0-9]*|\.[0-9]+)\s*(s|ms)\s*", length)
    if time is None:
        raise ValueError(
            f"{name} must be a whole number of samples, or a time such as 2s, not {length!r}."
        )
    if not rate:
        raise ValueError(f"The rate is not known, so {name} must be in samples, not {length!r}.")
    samples = round(float(time[1]) * rate / (1000 if time[2] == "ms" else 1))
    if samples < 1:
        raise ValueError(f"At {rate:g} Hz, a {name} of {length} is less than one sample.")
    return samples


def thread_count(n_jobs: int | None) -> int:
    """As in joblib, -1 is every core and -2 all but one. More than there are cores is no use."""
    if n_jobs is None or (type(n_jobs) is int and n_jobs == 1):
        return 1
    if whole_number("n_jobs", n_jobs, -(2**20), 2**20) == 0:
        raise ValueError("n_jobs cannot be 0. Use 1 for one thread or -1 for every core.")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = cores or 1
    return min(int(n_jobs), cores) if n_jobs > 0 else max(cores + 1 + int(n_jobs), 1)


def seed_from(random_state: Any) -> int:
    """A 32-bit seed from a number, a numpy generator, or numpy's global state for None."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        source = np.random if random_state is None else random_state
        return int(source.randint(2**32, dtype=np.uint32))
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    return whole_number("random_state", random_state, 0, 2**32 - 1)


def among(name: str, wanted: Iterable[Any], known: NDArray[Any] | None) -> list[Any]:
    """The wanted values, each of which must occur in `known`."""
    present = [] if known is None else list(dict.fromkeys(known.tolist()))
    listed = [wanted] if np.isscalar(wanted) else list(wanted)
    for value in listed:
        if value not in present:
            raise ValueError(f"There is no {name} {value!r}. The data has: {present}.")
    return listed
