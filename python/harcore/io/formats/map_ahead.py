"""Overlaps the stages of reading, each of which mostly runs without Python's lock."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

#: A file of so few blocks is done before a thread would pay.
_WITHOUT_A_THREAD = 4


def map_ahead(function: Callable[[Item], Result], items: Iterator[Item]) -> Iterator[Result]:
    """As `map`. Two calls overlap, so that one's parallel part fills the other's serial parts."""
    yield from map(function, islice(items, _WITHOUT_A_THREAD))
    with ThreadPoolExecutor(2) as threads:
        coming: deque[Future[Result]] = deque()
        for item in items:
            coming.append(threads.submit(function, item))
            if len(coming) > 2:
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()
