"""The options that `export` and `profile` share."""

from typing import Annotated, Any

from typer import Option

from harcore.cli import options as o
from harcore.device.targets import CHIPS, TARGETS

Target = Annotated[
    str, Option(help=f"The processor: {', '.join(TARGETS)}. Or a chip: {', '.join(CHIPS)}.")
]


def firmware_options(
    optimize: Annotated[str, Option(help="size, or speed for trees as code.")] = "size",
    unit_per_count: o.UnitPerCount = None,
    max_classes: Annotated[
        int | None, Option(help="The classes that a kNN has room for.  [default: its own and 8]")
    ] = None,
) -> dict[str, Any]:
    units = o.listed(unit_per_count)
    return o.given(optimize=optimize, unit_per_count=units, max_classes=max_classes)
