"""A comparison as one HTML page. Labels and names are escaped text."""

from base64 import b64encode
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from harcore.comparison.ranking import Ranking
from harcore.comparison.report import plots, table
from harcore.comparison.result import ModelResult


def comparison_page(comparison: Ranking) -> str:
    """The whole page, with its plots inside it."""
    family_bests = _family_bests(comparison)
    headers, rows = table.cells(comparison)
    tests = [
        [table.p_text(None if a is b else a.scores.p_value(b.scores)) for b in family_bests]
        for a in family_bests
    ]
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "svg": lambda plot: f"data:image/svg+xml;base64,{b64encode(plots.svg(plot)).decode()}",
        "percent": lambda share: f"{100 * share:.1f}",
        "number": table.number_text,
    }
    template = files("harcore.comparison.report").joinpath("page.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        comparison=comparison,
        summary_line=table.summary_line(comparison),
        notes=table.notes(comparison),
        headers=headers,
        rows=zip(comparison, rows, strict=True),
        colours=plots.colours(comparison),
        trade_offs=plots.trade_offs(comparison),
        family_bests=family_bests,
        spread=plots.fold_spread(comparison, family_bests) if comparison.folds > 1 else None,
        tests=tests,
    )


def _family_bests(comparison: Ranking) -> list[ModelResult]:
    """The winner, then each other family's best: of those that fit, if any does."""
    family_bests: dict[str, ModelResult] = {}
    for result in sorted(comparison, key=lambda result: not result.fits):
        family_bests.setdefault(result.family, result)
    return list(family_bests.values())
