"""Test the values that a user states, and refuse those that have no chi-square law."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from semimix_cli.chi_square import upper_tail
from semimix_cli.engine.likelihood import UndefinedError
from semimix_cli.errors import InputError
from semimix_cli.inference import hypotheses
from semimix_cli.inference.fit import Fit
from semimix_cli.output.hypotheses import Hypothesis, Kind
from semimix_cli.parallel.runner import Runner
from semimix_cli.records import Notice
from semimix_cli.workflow.fitted import Fitted
from semimix_cli.workflow.intervals import at_the_maximum
from semimix_cli.workflow.names import check_values

_DECISIVE = 0.001  # a p-value below which the test and any usual interval agree
_NO_LAW = "so the statistic has no chi-square law."
_SELECT = " To compare numbers of classes, use the bootstrap test of `semimix select`."
_INTERVAL = " `semimix ci` shows how near to it the data allow."


def _named(stated: Sequence[tuple[str, float]], fitted: Fitted) -> dict[str, float]:
    null: dict[str, float] = {}
    for group, value in stated:
        for name in fitted.expand([group], "--null"):
            if null.setdefault(name, value) != value:
                raise InputError(
                    f"--null gives {name} both {null[name]:g} and {value:g}. Keep one."
                )
    if not null:
        raise InputError("--null names no parameter of this model.")
    return null


def _restrictions(fit: Fit, null: Mapping[str, float]) -> dict[str, float]:
    """The null without the values that follow from its others, as the last share does."""
    space = fit.likelihood.space
    for name, value in null.items():
        quantity = space.quantities[name]
        if name in fit.held:
            raise InputError(f"--null: {name} is held by fit.fixed. Fit it freely to test it.")
        if value in quantity.shown_range:
            raise InputError(
                f"--null: {name} = {value:g} is on the edge of its range, {_NO_LAW}"
                + (_SELECT if quantity.labelled else _INTERVAL)
            )
    check_values({**fit.plan.fixed, **null}, space, "--null")
    kept = {name: null[name] for name in hypotheses.independent(fit, null)}
    if bounds := hypotheses.forced_bounds(fit, kept):
        raise InputError(
            f"--null makes {' and '.join(bounds[0].names)} tie, which is on the edge of their "
            f"range, {_NO_LAW}" + (_SELECT if bounds[0].orders_classes else _INTERVAL)
        )
    return kept


def _check_identified(fit: Fit, null: Mapping[str, float]) -> None:
    if names := hypotheses.vanishing(fit, null):
        is_labelled = any(fit.likelihood.space.quantities[name].labelled for name in names)
        raise InputError(
            f"Under this null the likelihood does not depend on {', '.join(names)}, {_NO_LAW}"
            + (_SELECT if is_labelled else " Hold these with fit.fixed, or test fewer values.")
        )


def _from_the_null(
    fitted: Fitted, null: Mapping[str, float], by_score: bool, runner: Runner
) -> dict[str, Any]:
    fit = fitted.fit
    try:
        held, is_elsewhere = hypotheses.null_fit(fit, null, runner)
    except UndefinedError:
        _check_identified(fit, null)
        raise InputError(
            "No maximum was reached under the null. Check that its values are in the data's "
            "units; `semimix ci` shows the values that the data allow."
        ) from None
    found, warnings = held.identification, list(fitted.result.warnings)
    if found.status != "converged":
        _check_identified(fit, null)
    if not found.is_usable or found.constrained:
        state = "is not identified"
        if found.is_usable:
            state = f"is on a constraint for {', '.join(found.constrained)}"
        message = f"The fit under the null {state}, so the p-value is only approximate."
        warnings.append(Notice(code="irregular_null", message=message))
    scale, df = fit.scale_and_df(null)
    statistic = max(2 * (fit.best.peak - held.best.peak), 0.0) / scale
    if by_score and math.isnan(statistic := hypotheses.score_statistic(fit, held) / scale):
        raise InputError(
            "There is no score test: the likelihood does not curve downwards at this null. Use "
            "--method lr."
        )
    if is_elsewhere and upper_tail(statistic, df) > _DECISIVE:
        message = (
            "The best fit under the null arranges the classes otherwise than the estimate does. "
            "An interval that has missed this arrangement may disagree with the test."
        )
        warnings.append(Notice(code="other_maximum", message=message))
    return {
        "statistic": statistic,
        "df": df,
        "scale": scale if fit.scaling else None,
        "null_loglik": held.loglik,
        "warnings": warnings,
    }


def _wald(fitted: Fitted, null: Mapping[str, float]) -> dict[str, Any]:
    assert fitted.variance is not None
    _check_identified(fitted.fit, null)
    if without := [name for name in null if fitted.result.parameters[name].wald_ci is None]:
        raise InputError(
            f"There is no Wald test of {', '.join(without)}: its estimate is infinite, is on a "
            "constraint or has no standard error. Use `semimix ci --method bootstrap`."
        )
    statistic = hypotheses.wald_statistic(fitted.fit, fitted.variance, null)
    if math.isnan(statistic):
        raise InputError(
            "There are too few clusters or resamples for a Wald test of so many values. Test fewer."
        )
    return {"statistic": statistic, "df": len(null), "se_method": fitted.result.se_method}


def run_test(
    fitted: Fitted, stated: Sequence[tuple[str, float]], method: str, runner: Runner
) -> Hypothesis:
    null = _named(stated, fitted)

    def work(current: Fitted) -> dict[str, Any]:
        # A null in the wrong units overflows, and is refused.
        with np.errstate(all="ignore"), current.about(null) as own:
            if method == "score" and own is not current:
                raise InputError("An average over the subjects has no score test. Use --method lr.")
            held = _restrictions(own.fit, null)
            found = (
                _wald(own, held)
                if method == "wald"
                else _from_the_null(own, held, method == "score", runner)
            )
        return found | {
            "p_value": upper_tail(found["statistic"], found["df"], current.fit.few_clusters)
        }

    fitted, found = at_the_maximum(fitted, runner, work)
    result = fitted.result
    kind: Kind = "score" if method == "score" else "likelihood_ratio"
    if method == "wald":
        kind = "robust_wald" if result.robust and result.robust.reasons else "wald"
    fields = {
        "status": result.status,
        "test": kind,
        "null": null,
        "estimates": {name: result.parameters[name].estimate for name in null},
        "loglik": result.loglik,
        "warnings": result.warnings,
    }
    return Hypothesis.model_validate(fields | (found or {}))
