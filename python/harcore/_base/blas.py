"""Keeps fitting to one thread of linear algebra, and of OpenMP."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

from harcore._base.locks import fork_safe_lock

_LOCK = fork_safe_lock()
_LIMITS: list[Any] = []


@contextmanager
def one_thread() -> Iterator[None]:
    """The matrices are small, and on a busy machine BLAS's threads wait on each other many times
    longer than they work. The limit is the whole process's, so the last block to end lifts it."""
    with _LOCK:
        _LIMITS.append(_LIMITS[0] if _LIMITS else _libraries().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _LOCK:
            limit = _LIMITS.pop()
            if not _LIMITS:
                limit.restore_original_limits()


def one_openmp_thread() -> Any:
    """For a `with` block. Boosting's threads meet at every split, so they wait in the same way."""
    return _openmp().limit(limits=1)


@cache
def _openmp() -> Any:
    from threadpoolctl import ThreadpoolController

    import_module("sklearn")
    return ThreadpoolController().select(user_api="openmp")


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    # scipy brings a BLAS of its own, which must be loaded to be found.
    import_module("scipy.linalg")
    return ThreadpoolController()
