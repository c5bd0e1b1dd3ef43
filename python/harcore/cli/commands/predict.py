"""harcore predict"""

import os
import signal
import stat
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from harcore.cli import options as o
from harcore.cli.destinations import (
    check_destination,
    check_model_destination,
    check_plot_destination,
    opened,
)
from harcore.cli.output import print_json, print_notes, print_table, status
from harcore.cli.window_counts import too_short_note
from harcore.io.options import ReadOptions
from harcore.io.paths import LogFile
from harcore.io.read_report import counted
from harcore.pipeline.model import load

if TYPE_CHECKING:
    from harcore.cli.predictions.minutes import Minutes

#: A live stream is judged on half a window of rows, within these bounds, so that no label is late.
_LIVE_ROWS = (8, 64)


@o.bundled(reading=o.reading_options)
def predict(
    *,
    model_path: o.ModelPath,
    paths: Annotated[
        list[str], Argument(metavar="DATA...", help="Logs as for train, or - for standard input.")
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write the rows here; .jsonl is JSON Lines.")
    ] = None,
    summary: Annotated[
        bool, Option("--summary", help="Print the minutes per activity in place of the rows.")
    ] = False,
    plot: Annotated[Path | None, Option(help="Draw the activities over the signal.")] = None,
    learn: Annotated[
        Path | None,
        Option(metavar="NEW_MODEL", help="Learn from the labelled rows, and save the model here."),
    ] = None,
    any_scale: Annotated[
        bool, Option("--any-scale", help="Accept values that seem to be in another unit.")
    ] = False,
    reading: ReadOptions,
    as_json: Annotated[bool, Option("--json", help="Print JSON Lines in place of CSV.")] = False,
) -> None:
    """Label each window of some logs, or of a live stream."""
    from harcore.cli.predictions.minutes import Minutes
    from harcore.cli.predictions.predictor import LogPredictor
    from harcore.cli.predictions.window_rows import WindowRows

    destinations = [path.resolve() for path in (output, plot, learn) if path is not None]
    if len(set(destinations)) < len(destinations):
        raise ValueError("--output, --plot and --learn each need a file of their own.")
    if plot is not None:
        check_plot_destination(plot)
    if learn is not None:
        check_model_destination(learn)
    model = load(model_path)
    stream = _standard_input(model.window or 0) if "-" in paths else None
    live = stream is not None and stream.live_rows is not None
    sources = [stream if path == "-" else path for path in paths]
    predictor = LogPredictor(
        model, sources, reading, learn=learn is not None, check_scale=not any_scale, live=live
    )
    minutes, known = Minutes(predictor), len(model.classes_)
    reports: list[Any] = [minutes]
    with ExitStack() as files:
        if output is not None:
            check_destination(output, (name for s in predictor.sessions for name in s.files))
            is_json = as_json or output.suffix.lower() in (".jsonl", ".ndjson", ".json")
            reports.append(
                WindowRows(predictor, files.enter_context(opened(output)), as_json=is_json)
            )
        elif not summary:
            reports.append(WindowRows(predictor, sys.stdout.buffer, as_json=as_json))
        if plot is not None:
            from harcore.cli.predictions.timeline_plot import ActivityTimeline

            reports.append(timeline := ActivityTimeline(predictor))
        if not live and (output is not None or summary):
            files.enter_context(status("Predicting"))
        for part in predictor:
            for report in reports:
                report.add(part)
        if plot is not None:
            timeline.draw().savefig(files.enter_context(opened(plot)), format=plot.suffix[1:])
        if learn is not None:
            model.reset()
            model.save(learn)
    learned = [f"Learned from {counted(predictor.learned, 'window')}."] * (learn is not None)
    if new := model.label_table.items[known:]:
        learned.append(f"New to the model: {', '.join(map(repr, new))}.")
    print_notes(predictor.state.report, *too_short_note(predictor.too_short), *learned)
    if summary:
        _print_summary(minutes, as_json)


def _standard_input(window: int) -> LogFile:
    rows = None
    if not stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode):
        rows = min(max(window // 2, _LIVE_ROWS[0]), _LIVE_ROWS[1])
        signal.signal(signal.SIGINT, _end_the_stream)
    return LogFile("Standard input", lambda: sys.stdin.buffer, is_named=True, live_rows=rows)


def _end_the_stream(*_: object) -> None:
    """Ctrl-C makes the next read find the end of the input, so that every output is completed."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)


def _print_summary(minutes: "Minutes", as_json: bool) -> None:
    own = minutes.per_activity()
    total = sum(own.values())
    if as_json:
        activities = [
            {"label": label, "minutes": round(length, 4), "windows": minutes.windows[label]}
            for label, length in own.items()
        ]
        print_json({"minutes": round(total, 4), "activities": activities})
        return
    rows = [
        (label, f"{length:,.2f}", f"{length / total:.1%}", f"{minutes.windows[label]:,}")
        for label, length in own.items()
    ]
    rows.append(("total", f"{total:,.2f}", "", f"{minutes.windows.total():,}"))
    print_table(("activity", "minutes", "share", "windows"), rows)
