"""harcore profile"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from harcore.cli import options as o
from harcore.cli.firmware_options import Target, firmware_options
from harcore.cli.output import print_facts, print_json, print_notes, print_table, status
from harcore.device.energy import Board
from harcore.io.options import ReadOptions
from harcore.pipeline.model import load

if TYPE_CHECKING:
    from harcore.device.profiling import Profile


@o.bundled(firmware=firmware_options, reading=o.reading_options)
def profile(
    *,
    model_path: o.ModelPath,
    paths: o.Data = None,
    dataset: o.AnyDataset = None,
    target: Target = "cortex-m4",
    windows: Annotated[int, Option(help="How many to run, from all through the data.")] = 50,
    learn: Annotated[bool, Option("--learn", help="Also learn from the data's labels.")] = False,
    compiler: Annotated[
        str | None, Option(help="gcc, or a GCC's path.  [default: the arm extra's Clang]")
    ] = None,
    board: Annotated[
        str | None,
        Option(
            metavar="FIGURES",
            help="Your own board: MHZ,V,RUN_MA,SLEEP_MA, optionally ,MAH and ,FLASH_KB,RAM_KB.",
        ),
    ] = None,
    measure: Annotated[
        bool, Option("--measure", help="Also measure this machine's energy, if it has a sensor.")
    ] = False,
    firmware: dict[str, Any],
    reading: ReadOptions,
    as_json: o.Json = False,
) -> None:
    """Run a model on an emulated processor, and report what it costs."""
    from harcore.device import profiling
    from harcore.device.excerpts import excerpt

    model, own_board = load(model_path), _board(board)
    data = o.load_data(dataset, paths, None, reading, model)
    print_notes(data)
    given = excerpt(model, data, windows, learn=learn) | firmware
    with status(f"Building and running for {target}") as progress:
        options: dict[str, Any] = {"compiler": compiler, "board": own_board, "measure": measure}
        cost = profiling.profile(model, target=target, progress=progress, **options, **given)
    if measure and cost.host_joules is None:
        print_notes(None, "This machine has no energy sensor that can be read.")
    if as_json:
        print_json(asdict(cost) | {"labels": cost.labels.tolist(), "emulated": True})
    else:
        _print_cost(cost)


def _board(text: str | None) -> Board | None:
    figures = o.numbers("--board", text)
    if figures is None:
        return None
    if not isinstance(figures, list) or len(figures) not in (4, 5, 7):
        raise ValueError(
            f"--board takes 4 or 5 numbers, such as 64,3,3.3,0.003, or 7 with the KB of flash and "
            f"RAM, not {text!r}."
        )
    return Board("your board", *figures)


def _other_costs(cost: "Profile") -> dict[str, str]:
    facts, init = {}, cost.init_instructions
    if cost.instructions_per_second is not None:
        facts["each second"] = f"{cost.instructions_per_second:,.0f} instructions"
    if cost.instructions_sample_by_sample is not None:
        facts["a sample a call"] = (
            f"{cost.instructions_sample_by_sample:,.0f} instructions a window"
        )
    facts["init"] = f"{init:,} instructions" if init else "too many instructions to count"
    if cost.state_bytes:
        facts["saving"] = (
            f"{cost.saving_stack_bytes:,} bytes of stack with save_with; "
            f"save needs a buffer of {cost.state_bytes:,}"
        )
    optional = cost.optional_flash_bytes.items()
    return facts | {name: f"{size:,} more bytes of flash if called" for name, size in optional}


def _print_cost(cost: "Profile") -> None:
    from harcore.device.timings import TIMINGS

    print(f"Emulated {cost.target}: the host's label for all {len(cost.labels):,} windows.\n")
    figures = {name: list(asdict(stage).values()) for name, stage in cost.stages.items()}
    totals = [cost.instructions, cost.worst_instructions, cost.flash_bytes, cost.ram_bytes]
    flash, ram = (totals[at] - sum(own[at] for own in figures.values()) for at in (2, 3))
    figures |= {"starting, saving, stack": [None, None, flash, ram], "total": totals}
    print_table(
        ("stage", "instructions", "worst", "flash", "RAM"),
        [(name, *("" if n is None else f"{n:,.0f}" for n in own)) for name, own in figures.items()],
    )
    print()
    print_facts(_other_costs(cost))
    if cost.exceeds_board:
        print(f"\n{cost.exceeds_board}")
    facts, energy = {}, cost.energy
    if cost.target not in TIMINGS:
        print(f"\nThe timings of {cost.target} are not known, so time and energy have no estimate.")
    elif energy is None:
        print(f"\nNo board is known for {cost.target}. Give --board to estimate time and energy.")
    else:
        print(
            f"\nEstimates for a window on {energy.board.name}, at {energy.board.clock_mhz:g} MHz:"
        )
        facts["cycles"] = f"{energy.cycles_per_window:,.0f}"
        facts["latency"] = f"{energy.seconds_per_window * 1e3:.3g} ms"
        facts["energy"] = f"{energy.joules_per_window * 1e6:.3g} uJ"
        if energy.duty_cycle is not None:
            late = ": it cannot keep up" if energy.duty_cycle > 1 else ""
            facts["awake"] = f"{energy.duty_cycle:.2%} of the time{late}"
        if energy.battery_days is not None:
            facts["battery"] = (
                f"{energy.battery_days:,.1f} days on {energy.board.battery_mah:,g} mAh, "
                "without the sensor and radio"
            )
        print_facts(facts)
    if cost.host_joules is not None:
        print(f"Measured on this machine: {cost.host_joules * 1e6:.3g} uJ a window.")
