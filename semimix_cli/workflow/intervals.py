"""Fill a result's intervals in."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Literal

from semimix_cli.errors import InputError
from semimix_cli.inference.calibration import calibrate
from semimix_cli.inference.fit import improved
from semimix_cli.inference.limits import Limits
from semimix_cli.inference.lr_intervals import lr_limits
from semimix_cli.inference.points import MOST_REFITS, HigherPointError
from semimix_cli.inference.resampling import (
    FEWEST_FOR_A_MEAN,
    bootstrap,
    fewest_for_percentiles,
    mostly_failed,
)
from semimix_cli.output.result import FitResult, Smooth
from semimix_cli.parallel.runner import Runner
from semimix_cli.records import Notice
from semimix_cli.workflow import estimates, notices
from semimix_cli.workflow.fitted import Fitted, smooths
from semimix_cli.workflow.names import effects, resampled_only
from semimix_cli.workflow.summary import summarise

Method = Literal["profile", "wald", "bootstrap", "calibrated"]


def _warned(result: FitResult, added: Iterable[Notice]) -> FitResult:
    new = [notice for notice in added if notice not in result.warnings]
    return result.model_copy(update={"warnings": [*result.warnings, *new]})


def at_the_maximum[Outcome](
    fitted: Fitted, runner: Runner, work: Callable[[Fitted], Outcome]
) -> tuple[Fitted, Outcome | None]:
    """Do work on the profile, refitting whenever that finds a higher point.

    The outcome is None when the fit, or a refit, has failed.
    """
    for _ in range(MOST_REFITS):
        if not fitted.fit.identification.is_usable:
            return fitted, None
        try:
            return fitted, work(fitted)
        except HigherPointError as higher:
            fit = improved(fitted.fit, higher.point)
            origin, checked = fitted.result.origin, fitted.result.checks is not None
            fitted = summarise(fitted.spec, origin, fitted.loaded, fit, runner, checked)
            fitted = replace(fitted, result=_warned(fitted.result, [notices.REFITTED]))
    raise InputError(
        "The profile keeps finding higher maxima. Raise fit.starts or fit fewer classes."
    )


def _at_level(fitted: Fitted, level: float) -> FitResult:
    """Intervals at another level are dropped, so that one level describes the whole result."""
    if level == fitted.result.level:
        return fitted.result
    curves = smooths(fitted.fit, fitted.variance, level)
    return fitted.result.model_copy(
        update={
            "level": level,
            "parameters": estimates.parameters(fitted.fit, fitted.variance, level)
            | fitted.estimands.parameters(level),
            "smooths": {name: Smooth(**curve) for name, curve in curves.items()},
        }
    )


def _profile_limits(fitted: Fitted, names: list[str], level: float, runner: Runner) -> Limits:
    fit, averages = fitted.fit, [name for name in names if name in fitted.estimands.names]
    found = lr_limits(fit, {n: fit.lr_width(n, level) for n in names if n not in averages}, runner)
    for name in averages:
        with runner.stage(f"Likelihood-ratio limits of {name}"):
            if limits := fitted.estimands.limits(name, level):
                found[name] = limits
    return found


def _class_ratios(fitted: Fitted, names: list[str]) -> list[str]:
    """They go with the effects."""
    space = fitted.model.space
    if not (names and set(effects(space)) <= {*names, *fitted.fit.held}):
        return []
    return list(space.class_ratios)


def _shown(limits: Limits, kind: str) -> tuple[dict[str, dict[str, Any]], list[Notice]]:
    updates: dict[str, dict[str, Any]] = {}
    warnings = []
    for name, (lower, upper) in limits.items():
        updates[name] = {
            f"{kind}_ci": (lower.value, upper.value),
            f"{kind}_limits": (lower.kind, upper.kind),
        }
        if "failed" in (lower.kind, upper.kind):
            warnings.append(notices.limit_failed(name))
    return updates, warnings


def _check_enough(count: int, needed: int) -> None:
    if count < needed:
        raise InputError(
            f"{count} resamples are too few for this interval. Ask for at least {needed}."
        )


def _check_failures(n_failed: int, count: int) -> None:
    if mostly_failed(n_failed, count):
        raise InputError(
            f"Only {count - n_failed} of {count} resamples gave a fit, so the bootstrap cannot "
            "be trusted for this model. Use --method profile, or a simpler model."
        )


def _filled(
    fitted: Fitted, names: list[str], level: float, method: Method, count: int, runner: Runner
) -> FitResult:
    result = _at_level(fitted, level)
    class_ratios = fitted.model.space.class_ratios
    # A ratio that is fixed or undetermined has no profile.
    lost = [name for name in class_ratios if not fitted.result.ratios[name].wald_ci]
    names = [name for name in names if name not in (*fitted.fit.held, *lost)]
    updates: dict[str, dict[str, Any]] = {}
    warnings: list[Notice] = []
    limits: Limits = {}
    known = {
        n: r
        for n, r in fitted.result.ratios.items()
        if r.lr_ci and n not in result.parameters and level == fitted.result.level
    }
    if method == "profile":
        missing = [n for n in names if n not in class_ratios and not result.reusable_limits(n)]
        missing += [name for name in names if name in class_ratios and name not in known]
        updates, warnings = _shown(limits := _profile_limits(fitted, missing, level, runner), "lr")
        outdated = [notices.limit_failed(name) for name in missing]
        if class_ratios.keys() & names:
            outdated.append(notices.CLASS_RATIOS_LEFT)
        kept = [n for n in result.warnings if n not in outdated and n.code != "no_lr_intervals"]
        result = result.model_copy(update={"warnings": kept})
    elif method == "bootstrap":
        _check_enough(count, fewest_for_percentiles(level))
        resamples = bootstrap(fitted.fit, count, runner)
        _check_failures(resamples.n_failed, count)
        for name in names:
            ends = resamples.interval(list(result.parameters).index(name), level)
            updates[name] = {"bootstrap_ci": tuple(map(estimates.finite, ends))}
        warnings = list(notices.resample_notices(resamples))
    elif method == "calibrated":
        _check_enough(count, FEWEST_FOR_A_MEAN)
        calibration = calibrate(fitted.fit, names, level, count, runner)
        _check_failures(calibration.n_failed, count)
        updates, warnings = _shown(lr_limits(fitted.fit, calibration.widths, runner), "calibrated")
        warnings += notices.calibration_notices(calibration, count)
    listed = {n: p.model_copy(update=updates.get(n)) for n, p in result.parameters.items()}
    ratios = estimates.ratios(fitted.fit, fitted.variance, listed, level, limits) | known
    return _warned(result.model_copy(update={"parameters": listed, "ratios": ratios}), warnings)


def _with_intervals(
    fitted: Fitted, names: list[str], level: float, method: Method, resamples: int, runner: Runner
) -> Fitted:
    fitted, result = at_the_maximum(
        fitted, runner, lambda current: _filled(current, names, level, method, resamples, runner)
    )
    return fitted if result is None else replace(fitted, result=result)


def with_first_intervals(fitted: Fitted, names: list[str], runner: Runner) -> Fitted:
    """Those that a fit comes with."""
    ratios, fit = _class_ratios(fitted, names), fitted.fit
    # Each of their limits would repeat the whole search, with integrals.
    is_dear = bool(ratios) and not fit.likelihood.is_exact and fit.has_weak_classes
    asked = names if is_dear else names + ratios
    done = _with_intervals(fitted, asked, fitted.spec.inference.level, "profile", 0, runner)
    if is_dear and done.fit.identification.is_usable:
        return replace(done, result=_warned(done.result, [notices.CLASS_RATIOS_LEFT]))
    return done


def add_intervals(
    fitted: Fitted,
    names: list[str],
    level: float | None,
    method: Method,
    resamples: int | None,
    runner: Runner,
) -> tuple[FitResult, list[str]]:
    """The result with intervals for these names, or else the effects; and the full names."""
    chosen = fitted.expand(names or ["effects"], "--param")
    if method in ("bootstrap", "calibrated"):
        chosen = resampled_only(chosen, fitted.estimands.names, are_named=bool(names))
    chosen = chosen or list(fitted.model.space.quantities)
    count = resamples or fitted.spec.inference.resamples
    ratios = _class_ratios(fitted, chosen) if method == "profile" else []
    done = _with_intervals(
        fitted, chosen + ratios, level or fitted.result.level, method, count, runner
    )
    return done.result, chosen
