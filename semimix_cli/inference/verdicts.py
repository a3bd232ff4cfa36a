"""What each kind of interval from one fit says about a true value, and about zero."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from semimix_cli.chi_square import normal_limit
from semimix_cli.engine.likelihood import UndefinedError
from semimix_cli.engine.quantities import Quantity
from semimix_cli.engine.region import Hold
from semimix_cli.engine.step import InfeasibleError
from semimix_cli.inference.calibration import calibrate
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.hypotheses import null_fit
from semimix_cli.inference.lr_intervals import lr_limits
from semimix_cli.inference.points import profile_point
from semimix_cli.inference.resampling import bootstrap, mostly_failed
from semimix_cli.inference.variance import estimate_variance
from semimix_cli.parallel.runner import Runner


@dataclass(frozen=True)
class Questions:
    true_values: Mapping[str, float]
    level: float
    variances: tuple[str, ...]  # a Wald interval for each
    methods: tuple[str, ...]  # of profile, calibrated and bootstrap
    resamples: int
    # The one Wald interval is by the method that each fit settles on, which is usually that named.
    follows_the_fit: bool = False

    @property
    def intervals(self) -> list[str]:
        return [*self.methods, *(f"wald_{variance}" for variance in self.variances)]


class Verdict(NamedTuple):
    covers: bool
    excludes_zero: bool | None  # None where zero is no ordinary value
    se: float | None = None
    rejects: bool | None = None  # whether the LR test rejects the true value


Interval = tuple[float, float]
Verdicts = dict[str, dict[str, Verdict]]  # by name and interval; absent where there was none


def _rejects(fit: Fit, quantity: Quantity, value: float, z: float) -> bool | None:
    """What `test` would say. Its fresh starts can only lower the statistic, so few need them."""
    with suppress(InfeasibleError, UndefinedError):
        near = profile_point(fit, fit.best, [Hold(quantity, quantity.working(value))])
        if 2 * (fit.best.peak - near.peak) <= z * z:
            return False
    try:
        held, _ = null_fit(fit, {quantity.name: value}, Runner())
    except UndefinedError:
        return None
    return 2 * (fit.best.peak - held.best.peak) > z * z


def _ratio_intervals(fit: Fit, widths: Mapping[str, float]) -> Iterator[tuple[str, Interval]]:
    for name, (lower, upper) in lr_limits(fit, widths, Runner()).items():
        if "failed" not in (lower.kind, upper.kind):
            yield (
                name,
                (
                    -math.inf if lower.value is None else lower.value,
                    math.inf if upper.value is None else upper.value,
                ),
            )


def _intervals(fit: Fit, method: str, questions: Questions) -> Iterable[tuple[str, Interval]]:
    """The intervals of `ci`, which refuses when most resamples fail."""
    names, count = [n for n in questions.true_values if n not in fit.held], questions.resamples
    if method == "profile":
        return _ratio_intervals(fit, {name: fit.lr_width(name, questions.level) for name in names})
    if method == "calibrated":
        calibration = calibrate(fit, names, questions.level, count, Runner())
        if mostly_failed(calibration.n_failed, count):
            return []
        return _ratio_intervals(fit, calibration.widths)
    resamples = bootstrap(fit, count, Runner())
    if mostly_failed(resamples.n_failed, count):
        return []
    position = list(fit.likelihood.space.quantities).index
    return [(name, resamples.interval(position(name), questions.level)) for name in names]


def verdicts(fit: Fit, questions: Questions, own_variance: str) -> Verdicts:
    """Raises HigherPointError when the profile rises above the fit."""
    true_values, z = questions.true_values, normal_limit(questions.level, fit.few_clusters)
    space, names = fit.likelihood.space, list(questions.true_values)
    position, estimates = list(space.quantities).index, space.shown(fit.values)
    found: Verdicts = {name: {} for name in names}

    def between(name: str, lower: float, upper: float) -> Verdict:
        excludes_zero = not lower <= 0 <= upper if space.quantities[name].testable else None
        return Verdict(lower <= true_values[name] <= upper, excludes_zero)

    for method in questions.methods:
        for name, interval in _intervals(fit, method, questions):
            verdict = between(name, *interval)
            if method == "profile":
                width = fit.lr_width(name, questions.level)
                rejects = _rejects(fit, space.quantities[name], true_values[name], width)
                verdict = verdict._replace(rejects=rejects)
            found[name][method] = verdict
    for method in questions.variances:
        used = own_variance if questions.follows_the_fit else method
        errors = estimate_variance(fit, used, Runner(), questions.resamples, names).errors
        for name in names:
            se, centre = float(errors[position(name)]), estimates[name]
            if math.isfinite(se) and name not in fit.identification.irregular | fit.held:
                verdict = between(name, centre - z * se, centre + z * se)
                found[name][f"wald_{method}"] = verdict._replace(se=se)
    return found
