"""`harcore.profile`: what a model costs on an emulated processor."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore._core import NO_LABEL, ROLES
from harcore.data.labels import Codes, as_labels
from harcore.device.emulator import Emulator
from harcore.device.energy import Board, Energy, board_of, budget_of, estimate_energy, excess
from harcore.device.firmware import STAGE_MARK, Firmware
from harcore.device.inputs import DeviceInput
from harcore.device.meters import Meter
from harcore.device.targets import target_named
from harcore.device.toolchain import build
from harcore.pipeline.model import Model

#: Counting is slow, and a large store with an index takes far more.
_MOST_COUNTED_IN_INIT = 2_000_000


@dataclass(frozen=True)
class StageCost:
    """One stage's part of a `Profile`.

    Attributes:
        instructions: The mean for one window or row, emulated.
        worst_instructions: The most that one took.
        flash_bytes: The stage's constants, and the code that it ran.
        ram_bytes: Its part of the model's memory.
    """

    instructions: float
    worst_instructions: int
    flash_bytes: int
    ram_bytes: int


@dataclass(frozen=True, eq=False)
class Profile:
    """Emulated instructions for one window or row, and exact sizes.

    Attributes:
        target: The processor that was emulated.
        labels: The device's, which are the host's.
        instructions: The mean for one window or row.
        worst_instructions: The most that one took.
        stages: The same for "input", "features", "affine", "classifier" and "decision".
        flash_bytes: The model, and the code to start it, run it, teach it, save and restore.
        ram_bytes: The model's memory, and the `stack_bytes` that were used.
        stack_bytes: The deepest that the stack went, in starting, running or saving.
        exceeds_board: A sentence that says what the board is short of, or None if the model fits.
        energy: An estimate; None unless the core's timings and a board are known.
        host_joules: Measured on this machine for one window, if that was asked for and possible.
        instructions_per_second: At the model's rate; None if it has none, or rows were given.
        instructions_sample_by_sample: For one window if each sample has its own call, where
            `instructions` has a step in a call. None for rows.
        init_instructions: To start the model; None if that takes over two million.
        saving_stack_bytes: All the RAM that `save_with` takes. Zero if the model cannot learn.
        state_bytes: The largest state, for which `save` needs a buffer.
        optional_flash_bytes: What calling "load" or "find_placement" would add to `flash_bytes`.
    """

    target: str
    labels: NDArray[Any] = field(repr=False)
    instructions: float
    worst_instructions: int
    stages: dict[str, StageCost] = field(repr=False)
    flash_bytes: int
    ram_bytes: int
    stack_bytes: int
    exceeds_board: str | None
    energy: Energy | None
    host_joules: float | None = None
    instructions_per_second: float | None = None
    instructions_sample_by_sample: float | None = None
    init_instructions: int | None = None
    saving_stack_bytes: int = 0
    state_bytes: int = 0
    optional_flash_bytes: dict[str, int] = field(default_factory=dict)


def profile(
    model: Model,
    rows: Any = None,
    target: str = "cortex-m4",
    *,
    samples: Any = None,
    labels: Any = None,
    compiler: str | None = None,
    board: Board | None = None,
    measure: bool = False,
    progress: Callable[[int, int], object] | None = None,
    **options: Any,
) -> Profile:
    """Cross-compiles the model, runs it in an emulator, and checks each label against the host.

    Args:
        model: From `train`, `compile` or `load`. It is not changed.
        rows: Features, to run only the affine stage and the classifier.
        target: The processor, such as "cortex-m0", or a chip, such as "rp2040".
        samples: In place of `rows`, a recording for the whole pipeline, pushed a step at a time.
        labels: To learn from as well: one label, or one for each row or sample.
        compiler: "gcc", or a GCC's path. By default it is the Clang in the arm extra.
        board: For the estimates and the limits of memory, in place of the target's usual one.
        measure: Whether also to measure energy on this machine, if Linux has a sensor for it.
        progress: Called with the number of windows done, and their total.
        **options: `optimize`, `unit_per_count` and `max_classes`, as in `export`.

    Returns:
        The instructions, flash and RAM, whether they fit the board, and an estimate of energy.

    Raises:
        ValueError: An argument is not valid, or there is not one whole window or row.
        ModuleNotFoundError: The arm extra is not installed.
        FileNotFoundError: There is no such `compiler`.

    Examples:
        >>> import harcore
        >>> watch = harcore.datasets.load_watch()
        >>> model = harcore.train(watch, 128, capacity=100, precision="int16")
        >>> cost = harcore.profile(model, samples=watch[0].samples[:640])
        >>> len(cost.labels), cost.ram_bytes < 16 * 1024, cost.exceeds_board
        (9, True, None)
    """
    chosen = target_named(target)
    firmware = Firmware.of(model, **options)
    reference = firmware.host_reference
    given = DeviceInput.of(reference, rows, samples)
    codes = _codes(reference, labels, len(given.values))
    if len(reference.classes_) > firmware.max_classes:
        raise ValueError(f"The labels make {len(reference.classes_)} classes. Raise max_classes.")
    expected = given.on_host(reference, codes) if len(codes) else codes
    if len(expected) == 0:
        raise ValueError("There is nothing to profile: give at least one row, or a whole window.")

    sources = firmware.sources("m", bare=True)

    def linked(*more: str) -> Emulator:
        entries = [f"m_{entry}" for entry in (*_entries(firmware, given), *more)]
        marks = {f"{STAGE_MARK}{role}_": stage for role, stage in ROLES.items()}
        return Emulator(build(sources, entries, chosen, compiler), chosen, marks, "input")

    device = linked()
    running = _Running(device, firmware, given, codes)
    init_instructions = device.count_alone(running.start, _MOST_COUNTED_IN_INIT)
    found, counts, cycles = [], [], 0
    for label in running.labels():
        found.append(label)
        counts.append(Counter(device.instructions))
        cycles += device.cycles.total()
        device.instructions.clear()
        device.cycles.clear()
        if progress is not None:
            progress(len(found), len(expected))
    if found != expected.tolist():
        raise RuntimeError(
            f"The labels on {target} differ from the host's. This is a fault in harcore."
        )

    totals = [count.total() for count in counts]
    mean, stages = float(np.mean(totals)), _stage_costs(device, firmware, counts)
    running_stack, saving_stack = device.stack_bytes(), running.stack_of_saving()
    stack_bytes = max(running_stack, saving_stack)
    one_by_one = None
    if given.call != "predict":
        one_by_one = mean + _more_for_single_samples(
            _Running(linked(), firmware, given, codes), counts
        )
    optional = {
        name: linked(*calls).code_bytes - device.code_bytes + constants
        for name, (calls, constants) in _optional_calls(firmware, given).items()
    }
    budget, board = board or budget_of(chosen), board or board_of(chosen)
    period = reference.step / reference.rate if reference.step and reference.rate else None
    meter = Meter.find() if measure else None
    flash_bytes = device.code_bytes + len(firmware.image)
    ram_bytes = firmware.memory_bytes + device.data_bytes + stack_bytes
    exceeds = excess(budget, flash_bytes, ram_bytes)
    return Profile(
        chosen.name,
        reference._device_labels(found),
        mean,
        max(totals),
        stages,
        flash_bytes,
        ram_bytes,
        stack_bytes,
        exceeds,
        estimate_energy(board, cycles / len(found), period, fits=not exceeds)
        if board and cycles
        else None,
        meter.joules_per_call(lambda: given.on_host(reference, codes)) / len(found)
        if meter
        else None,
        mean / period if period and given.call != "predict" else None,
        one_by_one,
        init_instructions,
        saving_stack,
        firmware.needs.state_bytes,
        optional,
    )


def _codes(reference: Model, labels: Any, count: int) -> Codes:
    """The class number to learn at each sample or row. New labels are added to `reference`."""
    if labels is None:
        return np.full(count, NO_LABEL, np.uint16)
    return reference._encode(as_labels([labels] * count if np.ndim(labels) == 0 else labels, count))


def _entries(firmware: Firmware, given: DeviceInput) -> list[str]:
    """The calls that an application is taken to make."""
    reference, takes_rows = firmware.host_reference, given.call == "predict"
    entries = ["start", given.call, *([] if takes_rows else ["reset"])]
    if reference.settings is not None:
        entries += ["save_with", "discard", "restore", *(["learn"] if takes_rows else [])]
        entries += ["learn_last", "undo"] * (reference.settings.scheme == "guarded")
    return entries


def _optional_calls(firmware: Firmware, given: DeviceInput) -> dict[str, tuple[list[str], int]]:
    """Those that the linker drops unless they are made, with the bytes of constants they need."""
    reference = firmware.host_reference
    optional = {"load": (["load_into"], len(reference._description()))}
    if given.call != "predict" and getattr(reference, "placement", None):
        optional["find_placement"] = [given.call.replace("push", "find_placement")], 0
    return optional


class _Running:
    """A model in an emulator, with its input."""

    def __init__(
        self, device: Emulator, firmware: Firmware, given: DeviceInput, codes: Codes
    ) -> None:
        self.device, self._firmware, self._given, self._codes = device, firmware, given, codes
        self._memory, self._image = (
            device.place(firmware.memory_bytes),
            device.place(firmware.image),
        )
        self._values = device.place(given.values.tobytes())
        self._label, self._written = device.place(8), device.place(8)

    def start(self) -> None:
        own = self._firmware
        self._call("start", own.memory_bytes, self._image, len(own.image), own.max_classes)

    def labels(self, *, singly: bool = False) -> Iterator[int]:
        """Yields each label as it is found, with the counters holding what it took."""
        reference, codes = self._firmware.host_reference, self._codes
        takes_rows, ends = self._given.call == "predict", range(1, len(codes) + 1)
        if not takes_rows:
            assert reference.step is not None
            ends = range(reference._reach, len(codes) + 1, reference.step)
            # Filling the first window is not typical of a window's cost.
            if ends.start > ends.step:
                self._push(0, ends.start - ends.step, singly=False)
        self.device.start_counting()
        for end in ends:
            if not takes_rows:
                self._push(max(end - ends.step, 0), end, singly=singly)
            elif codes[end - 1] == NO_LABEL:
                self._call("predict", self._address(end - 1), self._label)
            else:
                self._call("learn", self._address(end - 1), int(codes[end - 1]), self._label)
            yield int.from_bytes(self.device.read(self._label, 2), "little")

    def stack_of_saving(self) -> int:
        if not self._firmware.host_reference.can_learn:
            return 0
        self.device.stop_counting()
        self.device.forget_stack()
        self._call("save_with", self.device.address_of("m_discard"), 0)
        return self.device.stack_bytes()

    def _address(self, index: int) -> int:
        return self._values + index * int(self._given.values.strides[0])

    def _call(self, function: str, *arguments: int) -> None:
        status = self.device.call(f"m_{function}", self._memory, *arguments)
        if status != 0:
            raise RuntimeError(f"The firmware's {function} gave the status {status}.")

    def _push(self, begin: int, end: int, *, singly: bool) -> None:
        codes = self._codes
        cuts = (begin + 1 + np.flatnonzero((np.diff(codes[begin:end]) != 0) | singly)).tolist()
        for first, last in zip([begin, *cuts], [*cuts, end], strict=True):
            samples = self._address(first), last - first, int(codes[first])
            self._call(self._given.call, *samples, self._label, 1, self._written)


def _more_for_single_samples(running: _Running, counts: list[Counter[str]]) -> float:
    """Only the input's cost depends on the calls, and the first two windows show by how much."""
    running.start()
    windows = len(list(islice(running.labels(singly=True), 2)))
    in_steps = sum(count["input"] for count in counts[:windows])
    return (running.device.instructions["input"] - in_steps) / windows


def _stage_costs(
    device: Emulator, firmware: Firmware, counts: list[Counter[str]]
) -> dict[str, StageCost]:
    flash, ram = Counter(device.code_bytes_by_stage()), Counter[str]()
    for role, stage in ROLES.items():
        flash[stage] += firmware.needs.section_bytes[role]
        ram[stage] += firmware.needs.memory_bytes[role]
    return {
        stage: StageCost(
            float(np.mean([count[stage] for count in counts])),
            max(count[stage] for count in counts),
            flash[stage],
            ram[stage],
        )
        for stage in ram
    }
