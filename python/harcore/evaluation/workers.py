"""Runs independent fits through joblib, on this machine's cores or a Dask cluster."""

import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import joblib

from harcore._base.arguments import thread_count
from harcore._base.blas import one_thread
from harcore._base.extras import require
from harcore._base.files import PathLike, write_atomically

T = TypeVar("T")

#: Takes the name of a stage of the work, and gives a block in which to report (done, total).
Progress = Callable[[str], AbstractContextManager[Callable[[int, int], object]]]

_CONNECT_SECONDS = 10


def no_progress(stage: str) -> AbstractContextManager[Callable[[int, int], object]]:
    """A `Progress` that shows nothing."""
    return nullcontext(lambda done, total: None)


@dataclass(frozen=True)
class Workers:
    """Where independent tasks run: by default in this process, one at a time.

    Attributes:
        n_jobs: Processes; -1 is every core.
        scheduler: The address of a Dask cluster to use in their place.
        checkpoint: A folder that keeps each finished task's result, by a hash of its arguments.
        progress: Shows how far each stage of the work has come.
    """

    n_jobs: int | None = 1
    scheduler: str | None = None
    checkpoint: PathLike | None = None
    progress: Progress = no_progress

    def __post_init__(self) -> None:
        thread_count(self.n_jobs)

    @contextmanager
    def backend(self) -> Iterator[int]:
        """Sends joblib's work within the block to these workers. Yields the `n_jobs` to give it."""
        if self.scheduler is not None:
            with _connect(self.scheduler) as client, joblib.parallel_config("dask", client=client):
                yield -1
        elif thread_count(self.n_jobs) == 1:
            yield 1
        else:
            with warnings.catch_warnings():
                # joblib takes importing torch for a leak, and replaces the worker. No work is lost.
                warnings.filterwarnings("ignore", "A worker stopped while some jobs")
                yield thread_count(self.n_jobs)

    def run(self, stage: str, tasks: Sequence["partial[T]"]) -> list[T]:
        """Returns each task's result, in order. It is the same wherever the task runs."""
        files = [self._file_of(task) for task in tasks]
        results: dict[int, T] = {
            number: pickle.loads(file.read_bytes())
            for number, file in enumerate(files)
            if file is not None and file.exists()
        }
        pending = [
            joblib.delayed(_numbered)(number, task.func, *task.args, **task.keywords)
            for number, task in enumerate(tasks)
            if number not in results
        ]
        with self.backend() as jobs, self.progress(stage) as progress:
            parallel = joblib.Parallel(jobs, batch_size=1, return_as="generator_unordered")
            progress(len(results), len(tasks))
            for number, result in parallel(pending) if pending else ():
                results[number] = result
                if (file := files[number]) is not None:
                    write_atomically(file, pickle.dumps(result))
                progress(len(results), len(tasks))
        return [results[number] for number in range(len(tasks))]

    def _file_of(self, task: "partial[Any]") -> Path | None:
        if self.checkpoint is None:
            return None
        key = version("harcore"), task.func.__name__, task.args, task.keywords
        folder = Path(self.checkpoint)
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"{joblib.hash(key)}.pickle"


def _numbered(number: int, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Any:
    # BLAS adds in an order that depends on its number of threads, which would change results.
    with one_thread():
        return number, function(*args, **kwargs)


def _connect(address: str) -> Any:
    require("distributed")
    from distributed import Client

    try:
        return Client(address, timeout=_CONNECT_SECONDS)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise ValueError(
            f"Cannot reach a Dask scheduler at {address!r}: {error}. Give the address that "
            "`dask scheduler` prints, such as tcp://HOST:8786."
        ) from None
