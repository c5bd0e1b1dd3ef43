"""harcore predict"""

import os
import signal
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from harcore.cli import destinations as to
from harcore.cli import options as o
from harcore.cli.output import print_json, print_notes, print_table, status
from harcore.cli.window_counts import too_short_note
from harcore.io.archives import InputFile
from harcore.io.options import ReadOptions
from harcore.io.paths import find_files
from harcore.io.read_report import ReadReport, counted
from harcore.pipeline.model import load

if TYPE_CHECKING:
    from harcore.cli.predictions.minutes import Minutes
    from harcore.cli.predictions.predictor import LogPredictor, PredictedChunk
    from harcore.evaluation.scores import Scores

#: A live stream's layout comes from half a window of rows, within these bounds: no label is late.
_LIVE_ROWS = (8, 64)
#: The seconds of a live stream's data after which what was learned is saved.
_SAVE_EVERY = 300
_ROWS = to.Kind(
    "predict's rows",
    rb"start,end,label(,logged_label)?(,date)?,recording(,file)?(,confidence(,novelty)?)?\r?\n"
    rb'|\{"start":[^,]*,"end":[^,]*,"label":[^\n]*,"recording":\d+(,"file":"[^\n]*")?'
    rb'(,"confidence":[^,]*(,"novelty":[^,]*)?)?\}\n',
)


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
        bool, Option("--summary", help="Print the minutes per activity, and any scores, not rows.")
    ] = False,
    events: Annotated[
        bool, Option("--events", help="Write a row for each bout or gesture, not each window.")
    ] = False,
    offline: Annotated[
        bool, Option("--offline", help="Let the smoothing look ahead too, for fewer errors.")
    ] = False,
    plot: Annotated[Path | None, Option(help="Draw activities and events over the signal.")] = None,
    learn: Annotated[
        Path | None,
        Option(metavar="NEW_MODEL", help="Learn from the labelled rows, and save the model here."),
    ] = None,
    placement: Annotated[
        str | None,
        Option(
            metavar="auto|SIGNS",
            help="How the sensor is worn: a sign for each axis, as in -1,-1,1, or auto to find "
            "that from each log's first minute.",
        ),
    ] = None,
    any_scale: Annotated[
        bool, Option("--any-scale", help="Accept values that seem to be in another unit.")
    ] = False,
    overwrite: to.Overwrite = False,
    reading: ReadOptions,
    as_json: Annotated[bool, Option("--json", help="Print JSON Lines in place of CSV.")] = False,
) -> None:
    """Label each window of some logs, or of a live stream."""
    from harcore.cli.predictions.log_scores import LogScores
    from harcore.cli.predictions.minutes import Minutes
    from harcore.cli.predictions.predictor import LogPredictor
    from harcore.cli.predictions.rows import Rows

    destinations = to.Destinations(paths, overwrite, model=model_path, reading=reading)
    if output is not None or not summary:
        destinations.check(output or to.STANDARD_OUTPUT, _ROWS)
    destinations.check_plot(plot)
    if learn is not None:
        destinations.check(learn, to.MODEL, updates_model=True)
    model, repairs = load(model_path), ReadReport()
    if placement not in (None, "auto"):
        model.placement = o.numbers("--placement", placement)
    logs = _logs(paths, output, model.window or 0, repairs)
    live, known = any(log.live_rows for log in logs), model.classes_.tolist()
    predictor = LogPredictor(
        model, logs, reading, learn=learn is not None, check_units=not any_scale, live=live,
        offline=offline, events=events or (plot is not None and model._decides),
        find_placement=placement == "auto", report=repairs,
    )  # fmt: skip
    minutes, log_scores = Minutes(predictor), LogScores(predictor)
    reports: list[Any] = [minutes]
    # Scoring keeps each change of label, which an endless stream does only if it is asked to.
    if (summary or not live) and predictor.has_labels:
        reports.append(log_scores)
    if plot is not None:
        from harcore.cli.predictions.timeline_plot import ActivityTimeline

        reports.append(timeline := ActivityTimeline(predictor))

    def save_learning() -> None:
        if learn is not None and predictor.learned:
            to.save_model(predictor.image_to_save(), learn)

    def save_plot() -> None:
        if plot is not None and minutes.windows:
            to.save_plot(timeline.draw(), plot)

    def print_results() -> None:
        notes = too_short_note(predictor.too_short)
        notes += _placement_notes(predictor.placements)
        notes += _learning_notes(*predictor.fates) * (learn is not None)
        if new := [label for label in predictor.model.classes_.tolist() if label not in known]:
            notes.append(f"New to the model: {', '.join(map(repr, new))}.")
        if minutes.windows:
            scores = log_scores.scores()
            print_notes(repairs, *notes, *_score_notes(scores, summary, learn is not None))
            if summary:
                _print_summary(minutes, predictor, scores, as_json)

    with ExitStack() as finish, ExitStack() as files:

        def open_rows() -> IO[bytes]:
            if output is None:
                return sys.stdout.buffer
            return files.enter_context(to.opened(output, whole=not live))

        if output is not None or not summary:
            suffix = "" if output is None else output.suffix.lower()
            is_json = as_json or suffix in (".jsonl", ".ndjson", ".json")
            reports.append(Rows(predictor, open_rows, as_json=is_json, of_events=events))
        if not live and (output is not None or summary):
            files.enter_context(status("Predicting"))
        # These run last to first, and each runs even if another fails.
        for step in (print_results, save_plot, save_learning):
            finish.callback(step)
        saves_often = live and learn is not None and not to.is_stream(learn)
        try:
            for part in _saving(predictor, save_learning) if saves_often else predictor:
                for report in reports:
                    report.add(part)
        except BaseException:
            # A file can be read again, so an error changes no output. A live stream cannot.
            if not live:
                finish.pop_all()
            raise


def _logs(
    paths: list[str], output: Path | None, window: int, report: ReadReport
) -> list[InputFile]:
    """The logs, without any rows that an earlier run wrote among them."""
    logs = [
        log
        for path in paths
        for log in ([_standard_input(window)] if path == "-" else find_files(path, report))
    ]
    if output is None or not output.is_file():
        return logs
    return [log for log in logs if log.path is None or not log.path.samefile(output)]


def _saving(predictor: "LogPredictor", save: Callable[[], None]) -> Iterator["PredictedChunk"]:
    every, samples = _SAVE_EVERY * predictor.layout.rate, 0.0
    for part in predictor:
        yield part
        is_due, samples = divmod(samples + len(part.samples), every)
        if is_due:
            save()


def _standard_input(window: int) -> InputFile:
    rows = None
    if not stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode):
        rows = min(max(window // 2, _LIVE_ROWS[0]), _LIVE_ROWS[1])
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # Under nohup, a hang-up must not end the stream.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, _end_the_stream)
    return InputFile("Standard input", lambda: sys.stdin.buffer, is_named=True, live_rows=rows)


def _end_the_stream(*_: object) -> None:
    """Makes the next read find the end of the input, so that every output is completed."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)


def _learning_notes(learned: int, held: int, dropped: int) -> list[str]:
    notes = [f"Learned from {counted(learned, 'window')}."]
    if held:
        notes.append(
            f"Held {counted(held, 'window')} that the model contradicts, until another bout "
            "confirms the label."
        )
    if dropped:
        notes.append(f"Dropped {counted(dropped, 'window')} as too still for the label.")
    return notes


def _placement_notes(placements: dict[str, tuple[int, ...]]) -> list[str]:
    notes = []
    for signs in dict.fromkeys(placements.values()):
        first, *others = (name for name, own in placements.items() if own == signs)
        more = f" and {counted(len(others), 'other log')}" * bool(others)
        notes.append(f"Placement {','.join(map(str, signs))} for {first}{more}.")
    return notes


def _score_notes(scores: "Scores | None", in_summary: bool, learned: bool) -> list[str]:
    from harcore.evaluation.wording import caveats, headline

    if scores is None:
        return []
    notes = [f"Against the logged labels: {headline(scores)}."] * (not in_summary)
    if learned:
        notes.append("Windows were scored after learning from the same bout, which flatters.")
    return notes + caveats(scores)


def _print_summary(
    minutes: "Minutes", predictor: "LogPredictor", scores: "Scores | None", as_json: bool
) -> None:
    from harcore.cli.predictions.minutes import unknown_name
    from harcore.cli.score_tables import print_scores

    own, unknown = minutes.per_activity(), predictor.model.unknown
    total, counts = sum(own.values()), {"windows": minutes.windows}
    counts |= {"events": minutes.events} if predictor.finds_events else {}
    if as_json:
        activities = [
            {"label": label, "minutes": round(length, 4)} | {n: c[label] for n, c in counts.items()}
            for label, length in own.items()
        ]
        found = {"minutes": round(total, 4), "unknown_minutes": round(own.get(unknown, 0), 4)}
        scored = {} if scores is None else {"scores": scores.to_dict()}
        print_json(found | {"activities": activities} | scored)
        return
    if predictor.model._decides and unknown is not None:
        own[unknown] = own.pop(unknown, 0)
    rows = [
        (
            unknown_name(label) if label == unknown else label,
            f"{length:,.2f}",
            f"{length / total:.1%}",
            *(f"{count[label]:,}" for count in counts.values()),
        )
        for label, length in own.items()
    ]
    rows.append(("total", f"{total:,.2f}", "", *(f"{c.total():,}" for c in counts.values())))
    print_table(("activity", "minutes", "share", *counts), rows)
    if scores is not None:
        print(f"\nAgainst the logged labels, over {scores.minutes:,.2f} minutes:\n")
        print_scores(scores)
