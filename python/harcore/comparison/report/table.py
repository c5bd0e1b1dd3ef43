"""A comparison in words and cells, for the terminal and the page alike."""

from collections.abc import Callable
from textwrap import fill

from harcore.comparison.ranking import Ranking
from harcore.comparison.result import ModelResult

_HELD_OUT = {
    "subject": "Each fold is scored on people whom its model has not met.",
    "recording": "Whole recordings are held out, so these scores are for people already met.",
    "block": "Blocks of time are held out, so these scores are for people already met.",
    "published": "The publisher's test rows are held out.",
    "window": "Windows are shuffled, so those that overlap leak: these scores are too high.",
}
_VIOLATIONS = {
    "accuracy": "in integers it loses too much of float32's held-out accuracy",
    "agreement": "it keeps less of float32's held-out labels than was asked for",
    "too slow": "by estimate it cannot keep up with the sensor",
    "host only": "it does not compile, or is a network, so it cannot be exported to a device",
    "cannot run": "it could not be emulated",
}


def number_text(value: float) -> str:
    """Three significant digits, or all of the whole ones."""
    return f"{value:,.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f}"


def p_text(p: float | None) -> str:
    """A p-value to three decimals, or nothing for None."""
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def _f1_text(result: ModelResult) -> str:
    spread = result.scores.spread("f1")
    return f"{100 * result.f1:.1f}" + ("" if spread is None else f" +-{100 * spread:4.1f}")


def cells(comparison: Ranking) -> tuple[list[str], list[list[str]]]:
    """The headers, and a row for each result. A cost ends in "*" on its front, else in a space."""

    def cost(name: str, scale: float = 1) -> Callable[[ModelResult], str]:
        def text(result: ModelResult) -> str:
            value = result.cost(name)
            if value is None:
                return "- "
            shown = f"{value:,}" if scale == 1 else number_text(value * scale)
            return shown + ("*" if name in result.pareto else " ")

        return text

    columns: dict[str, Callable[[ModelResult], str]] = {
        "model": lambda result: result.name,
        "macro F1": _f1_text,
        "acc.": lambda result: f"{100 * result.accuracy:.1f}",
        "kappa": lambda result: f"{result.scores.kappa:.2f}",
        "p": lambda result: p_text(comparison.p_values.get(result.name)),
        "params": lambda result: f"{result.n_parameters:,}" if result.n_parameters else "-",
        "bytes ": cost("nbytes"),
        "host us ": cost("latency", 1e6),
    }
    if comparison.folds < 2:
        del columns["p"]
    if comparison.budget.target is not None:
        columns |= {
            "flash ": cost("flash_bytes"),
            "RAM ": cost("ram_bytes"),
            "est. uJ ": cost("joules", 1e6),
        }
    columns["fits"] = lambda result: "best" if result is comparison.best else _fits_text(result)
    return list(columns), [[cell(result) for cell in columns.values()] for result in comparison]


def summary_line(comparison: Ranking) -> str:
    """Names the winner or, if no model fits, says what the smallest needs."""
    best, budget = comparison.best, str(comparison.budget)
    if best is not None:
        sizes = f"{best.nbytes:,} bytes"
        if best.device is not None:
            sizes = (
                f"{best.device.flash_bytes:,} bytes of flash and {best.device.ram_bytes:,} of RAM"
            )
        title = f"Best for {budget}" if budget else "Best"
        return f"{title}: {best.name} ({best.description}), macro F1 {best.f1:.1%} in {sizes}."
    if all("host only" in result.violations for result in comparison):
        return f"No model can win{' on ' * bool(budget)}{budget}, as each is host only."
    least = {"flash": "flash_bytes", "RAM": "ram_bytes", "size": "nbytes"}
    nearest = ""
    for kind, name in least.items():
        costs = [cost for result in comparison if (cost := result.cost(name)) is not None]
        if costs and any(kind in result.violations for result in comparison):
            nearest += f" The least {kind} of any is {min(costs):,} bytes."
    return f"No model fits{' ' * bool(budget)}{budget}.{nearest}"


def notes(comparison: Ranking) -> list[str]:
    """How to read the table. The first note says what was scored."""
    work = "from samples to a label" if comparison.from_samples else "from features to a label"
    folds = f"{comparison.folds} folds" if comparison.folds > 1 else "one split"
    scores = comparison.reference.scores
    amount = f"{comparison.windows:,} windows"
    if scores.minutes is not None:
        amount = f"Every moment of {number_text(scores.minutes)} labelled minutes"
    lines = [
        f"{amount}, {len(comparison.classes)} classes, {folds}. {_HELD_OUT[comparison.held_out]} "
        f"Always naming the commonest class has an accuracy of {scores.baseline_accuracy:.1%}.",
        *comparison.notes,
        f"* is on the Pareto front of macro F1 against that cost. Time is for one window, {work}.",
    ]
    if comparison.folds > 1:
        lines.append(
            "Scores are percent, pooled over the folds, with their standard deviation over the "
            f"{scores.spread_over}. p is Wilcoxon's signed-rank test against "
            f"{comparison.reference.name}, fold by fold, uncorrected."
        )
    if comparison.budget.target is not None:
        lines.append("Flash and RAM are from an emulated build. Energy is an estimate.")
    if large := [r.name for r in comparison if r.device and r.device.exceeds_board]:
        lines.append(f"Each of these exceeds the board of that estimate: {', '.join(large)}.")
    met = {violation for result in comparison for violation in result.violations}
    lines += [f'"{name}": {meaning}.' for name, meaning in _VIOLATIONS.items() if name in met]
    return lines + [f"{name} failed: {why}" for name, why in comparison.skipped.items()]


def comparison_text(comparison: Ranking) -> str:
    """The table, its notes and the summary, for a terminal."""
    headers, rows = cells(comparison)
    # Escaped, as a terminal would obey control characters in a name.
    table = [[c if c.isprintable() else ascii(c) for c in row] for row in (headers, *rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:-1], widths[1:]), row[-1]])
        for row in table
    ]
    prose = [*notes(comparison), "", summary_line(comparison)]
    wrapped = [fill(line if line.isprintable() else ascii(line), 100) for line in prose]
    return "\n".join([*lines, "", *wrapped])


def _fits_text(result: ModelResult) -> str:
    return "yes" if result.fits else f"no: {', '.join(result.violations)}"
