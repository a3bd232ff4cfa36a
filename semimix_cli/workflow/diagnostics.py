"""Diagnose a fit, and list its scores and its least favourable direction."""

from typing import Any, get_args

import numpy as np

from semimix_cli.arrays import row_sums_by
from semimix_cli.engine.likelihood import LatentEvaluation
from semimix_cli.errors import InputError
from semimix_cli.inference.diagnostics import conditioning, contraction_rate, reported_units
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.variance import estimate_variance, is_design_based
from semimix_cli.outcomes.outcome import outcomes_of
from semimix_cli.output.diagnostics import BaselineKind, Diagnosis, Information
from semimix_cli.output.listing import Columns
from semimix_cli.parallel.runner import Runner
from semimix_cli.records import Notice
from semimix_cli.spec.schema import VarianceMethod
from semimix_cli.workflow import estimates, notices
from semimix_cli.workflow.fitted import Fitted

_METHODS = get_args(VarianceMethod)
_ILL_CONDITIONED = 1e6  # a condition number
_SLOW_CONTRACTION = 0.99  # a rate; the theory needs it below 1


def _left_out(fit: Fit, resamples: int | None) -> dict[str, str]:
    if not fit.identification.is_usable:
        return dict.fromkeys(_METHODS, "as the fit has failed")
    reasons = {}
    if is_design_based(fit.likelihood.dataset):
        invalid = (method for method in _METHODS if method not in ("sandwich", "bootstrap"))
        reasons = dict.fromkeys(invalid, "as invalid with clusters or sampling weights")
    elif fit.best.evaluation.plugin_scores() is None:
        reasons["plugin"] = (
            "as it needs a right-censored Cox hazard on one step baseline, and no random effects"
        )
    if resamples is None:
        reasons["bootstrap"] = "without --resamples N"
    return reasons


def _baseline(fit: Fit) -> tuple[BaselineKind, float | None]:
    evaluation = fit.best.evaluation
    estimate = evaluation.estimate(fit.best.quadratic)
    if estimate is None:
        return "none", None
    if estimate.sensitivity is None:
        return "monotone", None
    if isinstance(evaluation, LatentEvaluation):
        return "fixed_point", contraction_rate(evaluation)
    return "closed_form", 0.0


def _information(fit: Fit) -> Information | None:
    if (found := conditioning(fit)) is None:
        return None
    number = found.largest / found.smallest if found.smallest > 1e-12 else None
    return Information(
        condition_number=number, smallest_eigenvalue=found.smallest, weakest=found.weakest
    )


def _irregularities(information: Information | None, rate: float | None) -> list[Notice]:
    found = []
    if information and not (information.condition_number or np.inf) < _ILL_CONDITIONED:
        message = "The information is nearly singular, so Wald intervals may mislead."
        found.append(Notice(code="ill_conditioned", message=message))
    if rate is not None and rate > _SLOW_CONTRACTION:
        message = (
            f"The baseline's fixed-point map has rate {rate:.3f}, which is not clearly below 1. "
            "Check the intervals with `semimix ci --method bootstrap`."
        )
        found.append(Notice(code="slow_contraction", message=message))
    return found


def diagnosis(fitted: Fitted, resamples: int | None, runner: Runner) -> Diagnosis:
    fit, result = fitted.fit, fitted.result
    left_out, errors, warnings = _left_out(fit, resamples), {}, list(result.warnings)
    for method in (method for method in _METHODS if method not in left_out):
        variance = estimate_variance(fit, method, runner, resamples or 0)
        errors[method] = dict(
            zip(fitted.model.space.quantities, map(estimates.finite, variance.errors), strict=True)
        )
        warnings += (n for n in notices.variance_notices(variance) if n.code != "plugin_variance")
    with runner.stage("Checking regularity"):
        information, (baseline, rate) = _information(fit), _baseline(fit)
    return Diagnosis(
        status=result.status,
        se_method=result.se_method,
        estimates={
            name: result.parameters[name].estimate for name in fitted.model.space.quantities
        },
        standard_errors=errors,
        left_out=left_out,
        information=information,
        baseline=baseline,
        contraction_rate=rate,
        warnings=warnings + _irregularities(information, rate),
    )


def score_columns(fitted: Fitted) -> Columns:
    """A row a subject. Sampling weights are multiplied in; a frequency is left as a column."""
    fit, dataset, units = fitted.fit, fitted.model.dataset, reported_units(fitted.fit)
    scores = fit.scores
    if dataset.sampling_weights is not None:
        scores = scores * dataset.sampling_weights
    first = np.arange(dataset.n_rows)
    if dataset.subject is not None:
        _, first, subject = np.unique(dataset.subject, return_index=True, return_inverse=True)
        scores = row_sums_by(subject, scores)
    ids = fitted.loaded.ids
    columns: dict[str, Any] = {"id" if fitted.spec.id else "line": [ids[row] for row in first]}
    if dataset.cluster is not None:
        columns["cluster_number"] = dataset.cluster[first] + 1
    if dataset.frequency is not None:
        columns["frequency"] = dataset.frequency[first]
    for prefix, matrix in (("score", units.tangents), ("influence", units.influence)):
        columns.update(zip((f"{prefix}.{n}" for n in units.names), matrix @ scores, strict=True))
    return columns


def direction_columns(fitted: Fitted) -> Columns:
    """A row for each jump of the baseline."""
    for outcome in outcomes_of(fitted.model.structure.blueprint):
        if columns := outcome.directions(fitted.fit):
            return columns
    raise InputError(
        "--direction: only a step baseline for right-censored times has a least favourable "
        "direction by event time, and this model has none. Leave the option out."
    )
