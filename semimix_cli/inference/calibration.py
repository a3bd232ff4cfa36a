"""A Bartlett correction by the bootstrap: scale the cut-off by the LR statistic's mean."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semimix_cli.chi_square import normal_limit
from semimix_cli.engine.likelihood import Likelihood, Point, UndefinedError
from semimix_cli.engine.region import Hold
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.path import rough_maximum
from semimix_cli.inference.resampling import over_resamples
from semimix_cli.parallel.runner import Runner

_TOLERANCE = 3e-3  # a mean of chi-squares needs no more
_NO_CURVATURE = 1e-11


@dataclass(frozen=True)
class Calibration:
    widths: dict[str, float]  # the root of the statistic at each interval's limits
    irregular: list[str]  # the bootstrap does not hold for these
    n_failed: int


def _statistics(
    fit: Fit, likelihood: Likelihood, start: Point, names: Sequence[str]
) -> list[float]:
    """The LR statistics at the original estimates. The start already meets every null."""
    region, first = fit.plan.region(likelihood.space), likelihood.evaluate(start)
    quantities = [likelihood.space.quantities[name] for name in names]
    free = rough_maximum(likelihood, first, region, _TOLERANCE)
    curvatures, axes = np.linalg.eigh(free.information)
    flat = axes[:, np.abs(curvatures) < _NO_CURVATURE]
    gradients = (quantity.gradient(free.point.values) for quantity in quantities)
    if any(np.linalg.norm(g @ flat) > 0.01 * np.linalg.norm(g) for g in gradients):
        raise UndefinedError  # as when no subject of some group was drawn
    regions = (region.holding([Hold(q, q.value(fit.values))]) for q in quantities)
    nulls = [rough_maximum(likelihood, first, held, _TOLERANCE, free.quadratic) for held in regions]
    highest = max(nulls, key=lambda null: null.peak)
    if highest.evaluation.loglik > free.peak:
        free = rough_maximum(likelihood, highest.evaluation, region, _TOLERANCE)
    return [max(2 * (free.peak - null.peak), 0.0) for null in nulls]


def calibrate(
    fit: Fit, names: Sequence[str], level: float, count: int, runner: Runner
) -> Calibration:
    """No interval is shorter than the LR interval.

    Near a boundary or a ridge the statistic is smaller at the estimate than at the limits, so a
    low mean would shorten just the intervals that need their length.
    """
    irregular = [name for name in names if name in fit.identification.irregular]
    regular = [name for name in names if name not in irregular]
    scales, n_failed = {}, 0
    if regular:
        statistics = over_resamples(fit, _statistics, regular, count, runner)
        n_failed = count - len(statistics)
        if len(statistics):
            scales = dict(zip(regular, np.sqrt(statistics.mean(axis=0)).tolist(), strict=True))
    z = normal_limit(level, fit.few_clusters)
    widths = {name: max(z * scales.get(name, 0.0), fit.lr_width(name, level)) for name in names}
    return Calibration(widths, irregular, n_failed)
