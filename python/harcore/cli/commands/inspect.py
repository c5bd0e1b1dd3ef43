"""harcore inspect"""

import sys
from dataclasses import asdict, replace
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from typer import Argument, Option

from harcore.cli import options as o
from harcore.cli.destinations import is_stream
from harcore.cli.output import print_facts, print_json, print_table
from harcore.cli.window_counts import WindowCounts
from harcore.data.channels import Layout
from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.io.options import ReadOptions
from harcore.pipeline.image import is_model_file
from harcore.pipeline.model import Model, load


@o.bundled(reading=o.reading_options)
def inspect(
    *,
    paths: Annotated[
        list[str] | None, Argument(metavar="PATH...", help="A model file, or data as for train.")
    ] = None,
    dataset: o.AnyDataset = None,
    labels: o.Labels = None,
    window: o.Window = None,
    step: o.Step = None,
    reading: ReadOptions,
    schema: Annotated[
        bool,
        Option("--schema", help="Print how the logs are read, as TOML; or follow a .toml PATH."),
    ] = False,
    as_json: o.Json = False,
) -> None:
    """Show what a model file holds, or what was understood of some data."""
    if schema and (given := [name for name in paths or () if name.lower().endswith(".toml")]):
        paths = [name for name in paths or () if name != given[0]]
        reading = replace(reading, schema=given[0])
    elif schema:
        if not paths or dataset is not None or as_json:
            raise ValueError("--schema needs your own logs, and prints TOML, not JSON.")
        from harcore.io.sessions import schema_text

        sys.stdout.buffer.write(schema_text(paths, reading).encode())
        return
    path = Path(paths[0]) if paths and len(paths) == 1 and dataset is None else None
    if path is not None and (is_model_file(path) or path.suffix == ".harcore"):
        print_model(load(path), path, as_json)
        return
    data = o.load_data(dataset, paths, labels, reading)
    facts = _table_facts(data) if isinstance(data, Table) else _signal_facts(data, window, step)
    _print(facts, as_json)


def print_model(model: Model, path: Path, as_json: bool) -> None:
    size = len(model.to_bytes()) if is_stream(path) else path.stat().st_size
    facts: dict[str, Any] = {"file": str(path), "file_bytes": size}
    if model.layout is not None:
        facts |= _layout_facts(model.layout) | {"window": model.window, "step": model.step}
    facts |= {"features": model.n_features_in_, "classifier": model.classifier}
    facts |= {"precision": model.precision, "parameters": model.n_parameters}
    facts |= {"memory_bytes": model.nbytes}
    if model.agreement is not None:
        facts["agreement"] = round(model.agreement, 4)
    if model.placement:
        facts["placement"] = ",".join(map(str, model.placement))
    if model.settings is None:
        facts["labels"] = tuple(model.classes_.tolist())
    else:
        stored = dict.fromkeys(model.classes_.tolist(), 0) | _counts(model.stored()[1])
        facts |= asdict(model.settings)
        facts["stored_per_label"] = stored
    _print(facts, as_json)


def _layout_facts(layout: Layout) -> dict[str, Any]:
    return {"channels": layout.channels, "units": layout.units, "rate_hz": layout.rate}


def _signal_facts(recordings: Recordings, window: int | None, step: int | None) -> dict[str, Any]:
    counts = WindowCounts.of(recordings, window, step)
    windows, tally = counts.windows, dict(recordings.tally)
    samples = sum(map(len, recordings))
    return {
        "recordings": len(recordings),
        **_layout_facts(recordings.layout),
        "samples": samples,
        "seconds": round(samples / recordings.rate, 2),
        "minutes": round(samples / recordings.rate / 60, 1),
        "gaps": tally.pop("gaps", 0),
        **tally,
        "window": windows.size,
        "step": windows.step,
        "labelled_windows": counts.labelled,
        "other_windows": counts.others,
        "recordings_shorter_than_a_window": counts.too_short,
        "notes": recordings.notes,
        "windows_per_label": dict.fromkeys(recordings.classes.tolist(), 0) | _counts(windows.y),
        "windows_per_subject": dict.fromkeys(_counts(recordings.subjects), 0)
        | _counts(windows.subjects),
    }


def _table_facts(table: Table) -> dict[str, Any]:
    return {
        "rows": len(table),
        "features": table.X.shape[1],
        "rows_with_missing_values": int(np.isnan(table.X).any(axis=1).sum()),
        "rows_per_label": _counts(table.y),
        "rows_per_subject": _counts(table.subjects),
    }


def _counts(values: NDArray[Any] | None) -> dict[Any, int]:
    if values is None:
        return {}
    distinct, counts = np.unique(values, return_counts=True)
    return dict(zip(distinct.tolist(), counts.tolist(), strict=True))


def _print(facts: dict[str, Any], as_json: bool) -> None:
    """Facts that are counts, named "<what>_per_<group>", each become a table."""
    tables = {key: value for key, value in facts.items() if isinstance(value, dict)}
    if as_json:
        print_json(facts | {k: {str(n): c for n, c in v.items()} for k, v in tables.items()})
        return
    notes = facts.pop("notes", ())
    plain = {key: value for key, value in facts.items() if key not in tables and value != ()}
    print_facts({key.replace("_", " "): _text(value) for key, value in plain.items()})
    if notes:
        print()
        print_facts({f"note {number + 1}": note for number, note in enumerate(notes)})
    for key, counts in filter(itemgetter(1), tables.items()):
        what, group = key.split("_per_")
        print()
        print_table((group, what), [(name, f"{count:,}") for name, count in counts.items()])


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join("unknown" if item is None else str(item) for item in value)
    return f"{value:,}" if isinstance(value, int | float) else str(value)
