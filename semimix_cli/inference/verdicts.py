"""What each kind of interval from one fit says about a true value, and about zero."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from semimix_cli.chi_square import normal_limit
from semimix_cli.engine.likelihood import UndefinedError
from semimix_cli.engine.space import Hold, Quantity
from semimix_cli.engine.step import InfeasibleError
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.limits import lr_limits, profile_point
from semimix_cli.inference.resampling import bootstrap
from semimix_cli.inference.variance import estimate_variance
from semimix_cli.parallel.runner import Runner


@dataclass(frozen=True)
class Questions:
    true_values: Mapping[str, float]
    level: float
    variances: tuple[str, ...]  # a Wald interval for each
    methods: tuple[str, ...]  # of profile, calibrated and bootstrap
    resamples: int

    @property
    def intervals(self) -> list[str]:
        return [*self.methods, *(f"wald_{variance}" for variance in self.variances)]


class Verdict(NamedTuple):
    covers: bool
    excludes_zero: bool | None  # None where zero is no ordinary value
    se: float | None = None
    rejects: bool | None = None  # whether the LR test rejects the true value


Verdicts = dict[str, dict[str, Verdict]]  # by name and interval; absent where there was none


def _root(fit: Fit, quantity: Quantity, value: float, z: float) -> tuple[float, bool]:
    """The root of the LR statistic at a value, and whether that lies between maxima that are all
    above the cut-off: an interval spans them even where the profile dips."""
    hold, peaks = Hold(quantity, quantity.working(value)), []
    summits = [fit.best, *fit.rivals(within=z * z / 2)]
    for summit in summits:
        try:
            peaks.append(profile_point(fit, summit, [hold]).peak)
        except (InfeasibleError, UndefinedError):
            if summit is fit.best:
                raise
    centres = [quantity.value(summit.point.values) for summit in summits]
    root = math.sqrt(max(2 * (fit.best.peak - max(peaks)), 0.0))
    return root, min(centres) <= hold.value <= max(centres)


def _judge(fit: Fit, quantity: Quantity, value: float, z: float) -> tuple[bool, bool] | None:
    """Whether the LR interval holds a value, and whether the test rejects it. None if unknown."""
    try:
        root, spanned = _root(fit, quantity, value, z)
        return root <= z or spanned, root > z
    except (InfeasibleError, UndefinedError):
        # The value is out of the profile's reach, but the limit on its side may come first.
        side = 1 if quantity.working(value) > quantity.value(fit.values) else -1
        limit = lr_limits(fit, {quantity.name: z}, Runner())[quantity.name][side > 0]
    if limit.kind == "failed":
        return None
    inside = limit.value is None or side * (limit.value - value) >= 0
    return inside, not inside


def _ratio_verdict(fit: Fit, name: str, true: float, z: float) -> Verdict | None:
    """One profile point at each value stands for the whole interval."""
    quantity = fit.likelihood.space.quantities[name]
    if (at_truth := _judge(fit, quantity, true, z)) is None:
        return None
    excludes_zero = None
    if quantity.testable:
        at_zero = _judge(fit, quantity, 0.0, z) if true else at_truth
        excludes_zero = at_zero is not None and not at_zero[0]
    return Verdict(at_truth[0], excludes_zero, rejects=at_truth[1])


def verdicts(fit: Fit, questions: Questions) -> Verdicts:
    """Raises HigherPointError when the profile rises above the fit."""
    true_values, z = questions.true_values, normal_limit(questions.level)
    space, names = fit.likelihood.space, list(questions.true_values)
    position, estimates = list(space.quantities).index, space.shown(fit.values)
    found: Verdicts = {name: {} for name in names}

    def between(name: str, lower: float, upper: float, se: float | None = None) -> Verdict:
        excludes_zero = not lower <= 0 <= upper if space.quantities[name].testable else None
        return Verdict(lower <= true_values[name] <= upper, excludes_zero, se)

    def by_ratio(interval: str, scales: Mapping[str, float]) -> None:
        for name, scale in scales.items():
            if verdict := _ratio_verdict(fit, name, true_values[name], z * scale):
                found[name][interval] = verdict

    if "profile" in questions.methods:
        by_ratio("profile", dict.fromkeys(names, 1.0))
    # As `ci` does, leave out what cannot be calibrated, and refuse when most resamples fail.
    irregular = fit.identification.irregular
    regular = [name for name in names if name not in irregular]
    for method in set(questions.methods) - {"profile"}:
        tested = regular if method == "calibrated" else []
        resamples = bootstrap(fit, questions.resamples, Runner(), tested)
        if resamples.mostly_failed:
            continue
        by_ratio(method, dict(zip(tested, resamples.calibration().tolist(), strict=True)))
        for name in names if method == "bootstrap" else ():
            found[name][method] = between(
                name, *resamples.interval(position(name), questions.level)
            )
    for method in questions.variances:
        errors = estimate_variance(fit, method, Runner(), questions.resamples, names).errors
        for name in names:
            se, centre = float(errors[position(name)]), estimates[name]
            if math.isfinite(se) and name not in irregular:
                found[name][f"wald_{method}"] = between(name, centre - z * se, centre + z * se, se)
    return found
