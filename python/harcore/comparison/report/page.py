"""A comparison as one HTML page. Labels and names are escaped text, and are never in a plot."""

from base64 import b64encode
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from harcore.comparison.entry import Entry
from harcore.comparison.report import plots, table
from harcore.comparison.standings import Comparison
from harcore.evaluation.fold_scores import by_class


def comparison_page(comparison: Comparison) -> str:
    leaders = _leaders(comparison)
    headers, rows = table.cells(comparison)
    tests = [
        [table.p_text(None if a is b else a.scores.p_value(b.scores)) for b in leaders]
        for a in leaders
    ]
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "svg": lambda image: f"data:image/svg+xml;base64,{b64encode(image).decode()}",
        "percent": lambda share: f"{100 * share:.1f}",
        "figure": table.figure,
        "by_class": by_class,
    }
    template = files("harcore.comparison.report").joinpath("page.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        comparison=comparison,
        verdict=table.verdict(comparison),
        notes=table.notes(comparison),
        headers=headers,
        rows=zip(comparison, rows, strict=True),
        colours=plots.colours(comparison),
        trade_offs=plots.trade_offs(comparison),
        leaders=leaders,
        spread=plots.fold_spread(comparison, leaders) if comparison.folds > 1 else None,
        tests=tests,
    )


def _leaders(comparison: Comparison) -> list[Entry]:
    """The winner, then each other family's best: of those that fit, if any does."""
    leaders: dict[str, Entry] = {}
    for entry in sorted(comparison, key=lambda entry: not entry.fits):
        leaders.setdefault(entry.family, entry)
    return list(leaders.values())
