"""harcore export"""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from typer import Argument, Option

from harcore.cli import destinations as to
from harcore.cli import options as o
from harcore.cli.firmware_options import Target, firmware_options
from harcore.cli.output import print_json, print_notes
from harcore.io.options import ReadOptions
from harcore.pipeline.model import load


@o.bundled(firmware=firmware_options, reading=o.reading_options)
def export(
    *,
    model_path: o.ModelPath,
    paths: Annotated[
        list[str] | None,
        Argument(metavar="[DATA]...", help="Logs, of which a few seconds become the self-test."),
    ] = None,
    output: Annotated[Path, Option("--output", "-o", help="The folder to write.")],
    target: Target = "cortex-m4",
    name: Annotated[str, Option(help="Begins every name in the C API.")] = "model",
    layout: Annotated[str, Option("--format", help="arduino, or cmake for all else.")] = "cmake",
    any_model: Annotated[
        bool, Option("--any-model", help="Compile in all of the core, to load any other image.")
    ] = False,
    prebuilt: Annotated[
        bool | None,
        Option(help="Add static libraries that any compiler links.  [default: with the arm extra]"),
    ] = None,
    overwrite: to.Overwrite = False,
    firmware: dict[str, Any],
    dataset: o.AnyDataset = None,
    reading: ReadOptions,
    as_json: o.Json = False,
) -> None:
    """Write a model as C++ firmware with a C API."""
    from harcore.device import export as exporting
    from harcore.device.excerpts import excerpt

    model, recorded = load(model_path), {}
    if paths or dataset:
        data = o.load_data(dataset, paths, None, reading, model)
        print_notes(data)
        recorded = excerpt(model, data, exporting.TEST_WINDOWS, learn=False)
    options: dict[str, Any] = {
        "name": name,
        "format": layout,
        "any_model": any_model,
        "prebuilt": prebuilt,
    }
    options |= firmware | recorded
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        if overwrite:
            # A trial export shows which files would be replaced.
            inputs = to.Destinations(
                paths, overwrite, dataset=dataset, model=model_path, reading=reading
            )
            with TemporaryDirectory() as trial:
                for path in exporting.export(model, trial, target, **options):
                    inputs.refuse_input(output / path.relative_to(trial))
        written = exporting.export(model, output, target, overwrite=overwrite, **options)
    said = {warning.category: str(warning.message) for warning in caught}
    print_notes(None, *said.values())
    exceeds = said.get(exporting.ExceedsBoardWarning)
    header = next(path for path in written if path.name == f"{name}.h")
    if as_json:
        print_json({"header": header, "files": written, "exceeds_board": exceeds})
    else:
        print(f"Wrote {len(written)} files to {output}. {header} describes the API.")
