"""harcore train"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from harcore.cli import destinations as to
from harcore.cli import options as o
from harcore.cli.commands.inspect import print_model
from harcore.cli.output import print_notes
from harcore.cli.window_counts import training_notes
from harcore.io.options import ReadOptions
from harcore.pipeline.model import load
from harcore.training.train import train as train_model


@o.bundled(recipe=o.training_options, reading=o.reading_options)
def train(
    *,
    paths: o.Data = None,
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")],
    dataset: o.AnyDataset = None,
    labels: o.Labels = None,
    recipe: dict[str, Any],
    base: Annotated[
        Path | None,
        Option(metavar="MODEL", help="Keep this model's feature space, and accept its states."),
    ] = None,
    overwrite: to.Overwrite = False,
    reading: ReadOptions,
    as_json: o.Json = False,
) -> None:
    """Train a model on all of the data and save it."""
    to.Destinations(paths, overwrite, dataset=dataset, reading=reading).check(output, to.MODEL)
    data = o.load_data(dataset, paths, labels, reading)
    earlier = None if base is None else load(base)
    shape = {} if earlier is None else {"window": earlier.window, "step": earlier.step}
    notes = training_notes(data, shape | recipe)
    model = train_model(data, **recipe, base=earlier)
    to.save_model(model.to_bytes(), output)
    print_notes(data, *notes)
    print_model(model, output, as_json)
