"""Scores and costs each candidate's models, and finds why any of them cannot win."""

from collections.abc import Collection
from functools import partial
from typing import Any

from harcore.comparison import costs
from harcore.comparison.budget import Budget
from harcore.comparison.fitting import Candidate, RawWindows
from harcore.comparison.result import ModelResult
from harcore.evaluation.cross_validation import Experiment, Outcome, cross_validate
from harcore.evaluation.host_only import HostOnlyModel
from harcore.evaluation.workers import Workers
from harcore.pipeline.model import Model
from harcore.pipeline.precision import PRECISIONS
from harcore.training.agreement import loses_too_much, record_agreement


def measure(
    experiments: dict[Candidate, Experiment],
    precisions: Collection[str],
    budget: Budget,
    min_agreement: float | None,
    workers: Workers,
) -> tuple[list[ModelResult], dict[str, str]]:
    """A result for each network and wanted precision, and why any model failed to fit or run."""
    outcomes = cross_validate("Fitting", list(experiments.values()), workers, keep_going=True)
    fitted, skipped = [], {}
    for (candidate, experiment), outcome in zip(experiments.items(), outcomes, strict=True):
        if outcome.refit is None:
            skipped[candidate.name] = str(outcome.error)
            continue
        data, settings = experiment.data, outcome.refit.settings
        for precision, model in outcome.refit.models.items():
            inputs = data.X if isinstance(model, HostOnlyModel) else costs.typical_inputs(data)
            is_wanted = precision in precisions or not isinstance(model, Model)
            if is_wanted and precision in outcome.scores:
                fitted.append((candidate, outcome, settings, data, precision, model, inputs))
    if not fitted:
        name, error = next(iter(skipped.items()))
        raise ValueError(f"No model could be fitted. {name}: {error}")

    emulated = []
    if (target := budget.target) is not None:
        compiled = [(model, inputs) for *_, model, inputs in fitted if isinstance(model, Model)]
        tasks = [partial(costs.device_cost, *pair, target) for pair in compiled]
        emulated = workers.run(f"Emulating {target}", tasks)

    results = []
    for candidate, outcome, settings, data, precision, model, inputs in fitted:
        name, violations = f"{candidate.name} {precision}", []
        device = emulated.pop(0) if emulated and isinstance(model, Model) else None
        if isinstance(device, str):
            skipped[name], device, violations = device, None, ["cannot run"]
        elif isinstance(model, HostOnlyModel) or not (
            isinstance(model, Model) or budget.admits_networks
        ):
            violations = ["host only"]
        window, step = _shape_of(data)
        period = step and step / data.layout.rate
        violations += budget.exceeded_by(model.nbytes, device, period)
        scores, agreement = outcome.scores[precision], outcome.agreement(precision)
        if precision != "float32":
            record_agreement(model, agreement)
            violations += ["accuracy"] * _loses_accuracy(outcome, precision)
            violations += ["agreement"] * (agreement < (min_agreement or 0))
        # Timed here and one at a time, so that no fit competes for the core.
        measured = scores, agreement, costs.host_latency(model, inputs), device
        described = name, candidate.family, candidate.description, precision
        results.append(
            ModelResult(*described, model, settings, window, step, *measured, tuple(violations))
        )
    return results, skipped


def _shape_of(data: Any) -> tuple[int | None, int | None]:
    """The window and the step, which a table lacks."""
    if isinstance(data, RawWindows):
        return data.index.size, data.step
    return (None, None) if data.front_end is None else (data.front_end.size, data.front_end.step)


def _loses_accuracy(outcome: Outcome, precision: str) -> bool:
    """`train`'s rule for an integer model, on the test windows of all the folds."""
    floats, integers = (outcome.scores[name].accuracy for name in ("float32", precision))
    lost = round((floats - integers) * outcome.tested)
    return loses_too_much(lost, outcome.tested, PRECISIONS[precision])
