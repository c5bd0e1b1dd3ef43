"""What a model costs to run: timed on this machine, and emulated for a target."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier

from harcore.device.profiling import profile
from harcore.pipeline.model import Model
from harcore.training.compile import compile

_EMULATED_WINDOWS = 4
_TIMED_CALLS = 32
_TIMING_SECONDS = 0.05
_FEWEST_ROUNDS = 5


@dataclass(frozen=True)
class DeviceCost:
    """What a model costs on a target.

    Attributes:
        flash_bytes: The flash that its firmware takes.
        ram_bytes: The RAM that it takes, with its stack.
        instructions: Emulated instructions for one window.
        seconds: The time for one window, estimated; None if no board is known for the target.
        joules: The energy for one window, estimated likewise.
        exceeds_board: What that board is short of, as a sentence, or None if the model fits it.
    """

    flash_bytes: int
    ram_bytes: int
    instructions: float
    seconds: float | None
    joules: float | None
    exceeds_board: str | None = None


def typical_inputs(data: Any) -> NDArray[Any]:
    """Some of what a model of this data takes: raw windows if it has them, or else its rows."""
    windows = getattr(data, "windows", None)
    return _spread_over(data.X if windows is None else windows)


def _spread_over(values: Any, count: int = _TIMED_CALLS) -> NDArray[Any]:
    """Rows or windows from all through the data, as cost can depend on the activity."""
    return np.asarray(values[np.linspace(0, len(values) - 1, count).astype(np.intp)])


def host_latency(model: Any, inputs: Any) -> float:
    """Seconds from one row or raw window to its label, in one Python call on one thread."""
    typical = _spread_over(inputs)
    if not isinstance(model, Model) or typical.ndim == 2:
        return _seconds_each(model.predict_one, list(typical))
    assert model.step is not None
    # Timed on a copy, as pushing leaves samples in the model's window buffer.
    stream = Model.from_bytes(model.to_bytes())
    samples = _joined(typical, model.step * len(typical))
    stream.push(np.concatenate(typical[:3]))
    return _seconds_each(stream.push, np.split(samples, len(typical)))


def device_cost(model: Model, inputs: Any, target: str) -> DeviceCost | str:
    """The cost of the pipeline on raw windows or the classifier on rows, or why it cannot run."""
    try:
        return _emulated(model, _spread_over(inputs, _EMULATED_WINDOWS), target)
    except ValueError as error:
        return str(error)


def check_target(target: str) -> None:
    """Raises at once, and not after every fit, if the target is unknown or its tools are absent."""
    rows = np.eye(2, dtype=np.float32)
    _emulated(compile(DecisionTreeClassifier(random_state=0).fit(rows, [0, 1])), rows, target)


def _emulated(model: Model, typical: NDArray[Any], target: str) -> DeviceCost:
    if typical.ndim == 2:
        cost = profile(model, rows=typical, target=target)
    else:
        assert model.step is not None
        samples = np.concatenate([typical[0], _joined(typical, model.step * len(typical))])
        cost = profile(model, samples=samples, target=target)
    energy = cost.energy
    seconds = energy.seconds_per_window if energy else None
    joules = energy.joules_per_window if energy else None
    sizes = cost.flash_bytes, cost.ram_bytes
    return DeviceCost(*sizes, cost.instructions, seconds, joules, cost.exceeds_board)


def _joined(windows: NDArray[Any], length: int) -> NDArray[Any]:
    """A stream of this many samples, with an equal part from each window."""
    each = -(-length // len(windows))
    return np.concatenate(windows[:, np.arange(each) % windows.shape[1]])[:length]


def _seconds_each(call: Callable[[Any], object], arguments: Sequence[Any]) -> float:
    """The mean in the fastest round, which other programs disturbed least."""
    rounds: list[float] = []
    while len(rounds) < _FEWEST_ROUNDS or sum(rounds) < _TIMING_SECONDS:
        start = time.perf_counter()
        for argument in arguments:
            call(argument)
        rounds.append(time.perf_counter() - start)
    return min(rounds) / len(arguments)
