"""A comparison in words and cells, for the terminal and the page alike."""

from collections.abc import Callable
from textwrap import fill

from harcore.comparison.entry import Entry
from harcore.comparison.standings import Comparison

_HELD_OUT = {
    "subject": "Each fold is scored on people whom its model has not met.",
    "recording": "Whole recordings are held out, so these scores are for people already met.",
    "block": "Blocks of time are held out, so these scores are for people already met.",
    "published": "The publisher's test rows are held out.",
    "window": "Windows are shuffled, so those that overlap leak: these scores are too high.",
}
_OBJECTIONS = {
    "agreement": "it keeps too few of float32's held-out labels",
    "too slow": "by estimate it cannot keep up with the sensor",
    "host only": "a network needs onnxruntime, and is not measured on the target",
    "cannot run": "it could not be emulated",
}


def figure(value: float) -> str:
    """Three significant digits, or all of the whole ones."""
    return f"{value:,.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f}"


def p_text(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def f1_text(entry: Entry) -> str:
    spread = entry.scores.spread("f1")
    return f"{100 * entry.f1:.1f}" + ("" if spread is None else f" +-{100 * spread:4.1f}")


def cells(comparison: Comparison) -> tuple[list[str], list[list[str]]]:
    """The headers, and a row for each entry. A cost ends in "*" on its front, else in a space."""

    def cost(name: str, scale: float = 1) -> Callable[[Entry], str]:
        def text(entry: Entry) -> str:
            value = entry.cost(name)
            if value is None:
                return "- "
            shown = f"{value:,}" if scale == 1 else figure(value * scale)
            return shown + ("*" if name in entry.pareto else " ")

        return text

    columns: dict[str, Callable[[Entry], str]] = {
        "model": lambda entry: entry.name,
        "macro F1": f1_text,
        "acc.": lambda entry: f"{100 * entry.accuracy:.1f}",
        "p": lambda entry: p_text(comparison.p_values.get(entry.name)),
        "params": lambda entry: f"{entry.n_parameters:,}",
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
    columns["fits"] = lambda entry: (
        "best" if entry is comparison.best else "yes" if entry.fits else _refusal(entry)
    )
    return list(columns), [[cell(entry) for cell in columns.values()] for entry in comparison]


def verdict(comparison: Comparison) -> str:
    best, budget = comparison.best, str(comparison.budget)
    if best is not None:
        sizes = f"{best.nbytes:,} bytes"
        if best.device is not None:
            sizes = (
                f"{best.device.flash_bytes:,} bytes of flash and {best.device.ram_bytes:,} of RAM"
            )
        title = f"Best for {budget}" if budget else "Best"
        return f"{title}: {best.name} ({best.description}), macro F1 {best.f1:.1%} in {sizes}."
    least = {"flash": "flash_bytes", "RAM": "ram_bytes", "size": "nbytes"}
    nearest = ""
    for kind, name in least.items():
        costs = [cost for entry in comparison if (cost := entry.cost(name)) is not None]
        if costs and any(kind in entry.objections for entry in comparison):
            nearest += f" The least {kind} of any is {min(costs):,} bytes."
    return f"No model fits{' ' * bool(budget)}{budget}.{nearest}"


def notes(comparison: Comparison) -> list[str]:
    work = "from samples to a label" if comparison.from_samples else "from features to a label"
    folds = f"{comparison.folds} folds" if comparison.folds > 1 else "one split"
    lines = [
        f"{comparison.windows:,} windows, {len(comparison.classes)} classes, {folds}. "
        f"{_HELD_OUT[comparison.held_out]}",
        f"* is on the Pareto front of macro F1 against that cost. Time is for one window, {work}.",
    ]
    if comparison.folds > 1:
        lines.append(
            "Scores are percent, with their standard deviation over the folds. p is Wilcoxon's "
            f"signed-rank test against {comparison.reference.name}, uncorrected."
        )
    if comparison.budget.target is not None:
        lines.append("Flash and RAM are from an emulated build. Energy is an estimate.")
    met = {objection for entry in comparison for objection in entry.objections}
    lines += [f'"{name}": {meaning}.' for name, meaning in _OBJECTIONS.items() if name in met]
    return lines + [f"{name} failed: {why}" for name, why in comparison.skipped.items()]


def comparison_text(comparison: Comparison) -> str:
    headers, rows = cells(comparison)
    # Escaped, as a terminal would obey control characters in a name.
    table = [[c if c.isprintable() else ascii(c) for c in row] for row in (headers, *rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:-1], widths[1:]), row[-1]])
        for row in table
    ]
    prose = [*notes(comparison), "", verdict(comparison)]
    wrapped = [fill(line if line.isprintable() else ascii(line), 100) for line in prose]
    return "\n".join([*lines, "", *wrapped])


def _refusal(entry: Entry) -> str:
    return f"no: {', '.join(entry.objections)}"
