"""`harcore.profile`: what a model costs on an emulated processor."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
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
        stages: The same for "input", "features", "affine" and "classifier".
        flash_bytes: The model and all code, with that for loading and saving.
        ram_bytes: The model's memory, and the `stack_bytes` that were used.
        stack_bytes: The deepest that the stack went.
        exceeds_board: A sentence that says what the board is short of, or None if the model fits.
        energy: An estimate; None if no board is known for the target.
        host_joules: Measured on this machine for one window, if that was asked for and possible.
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
        >>> model = harcore.train(watch, capacity=100, precision="int16")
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

    entries = ["start", given.call, *(["reset"] if given.call != "predict" else [])]
    if reference.can_learn:
        entries += ["save", "restore", *(["learn"] if given.call == "predict" else [])]
    elf = build(
        firmware.sources("m", bare=True), [f"m_{entry}" for entry in entries], chosen, compiler
    )
    marks = {f"{STAGE_MARK}{role}_": stage for role, stage in ROLES.items()}
    device = Emulator(elf, chosen, marks, "input")
    found, counts, cycles = [], [], 0
    for label in _run(device, firmware, given, codes):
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
    budget, board = board or budget_of(chosen), board or board_of(chosen)
    period = reference.step / reference.rate if reference.step and reference.rate else None
    meter = Meter.find() if measure else None
    flash_bytes = device.code_bytes + len(firmware.image)
    ram_bytes = firmware.memory_bytes + device.data_bytes + device.stack_bytes()
    exceeds = excess(budget, flash_bytes, ram_bytes)
    return Profile(
        chosen.name,
        reference._device_labels(found),
        float(np.mean(totals)),
        max(totals),
        _stage_costs(device, firmware, counts),
        flash_bytes,
        ram_bytes,
        device.stack_bytes(),
        exceeds,
        estimate_energy(board, cycles / len(found), period, fits=not exceeds) if board else None,
        meter.joules_per_call(lambda: given.on_host(reference, codes)) / len(found)
        if meter
        else None,
    )


def _codes(reference: Model, labels: Any, count: int) -> Codes:
    """The class number to learn at each sample or row. New labels are added to `reference`."""
    if labels is None:
        return np.full(count, NO_LABEL, np.uint16)
    return reference._encode(as_labels([labels] * count if np.ndim(labels) == 0 else labels, count))


def _run(device: Emulator, firmware: Firmware, given: DeviceInput, codes: Codes) -> Iterator[int]:
    """Yields each label as it is found, with the counters holding what it took."""
    room = firmware.memory_bytes
    memory, image = device.place(room), device.place(firmware.image)
    values, label, written = device.place(given.values.tobytes()), device.place(8), device.place(8)
    sizes = room, image, len(firmware.image), firmware.max_classes

    def call(function: str, *arguments: int) -> None:
        status = device.call(f"m_{function}", memory, *arguments)
        if status != 0:
            raise RuntimeError(f"The firmware's {function} gave the status {status}.")

    def push(begin: int, end: int) -> None:
        changes = begin + 1 + np.flatnonzero(np.diff(codes[begin:end]))
        for first, last in zip([begin, *changes.tolist()], [*changes.tolist(), end], strict=True):
            at = values + first * given.values.strides[0]
            call(given.call, at, last - first, int(codes[first]), label, 1, written)

    call("start", *sizes)
    reference = firmware.host_reference
    ends = range(1, len(codes) + 1)
    if given.call != "predict":
        assert reference.step is not None
        ends = range(reference._reach, len(codes) + 1, reference.step)
        # Filling the first window is not typical of a window's cost.
        if ends.start > ends.step:
            push(0, ends.start - ends.step)
    device.start_counting()
    for end in ends:
        row = values + (end - 1) * given.values.strides[0]
        if given.call != "predict":
            push(max(end - ends.step, 0), end)
        elif codes[end - 1] == NO_LABEL:
            call("predict", row, label)
        else:
            call("learn", row, int(codes[end - 1]), label)
        yield int.from_bytes(device.read(label, 2), "little")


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
