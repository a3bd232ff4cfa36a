"""The profile likelihood on a grid of one parameter or of two."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.engine.likelihood import Point, UndefinedError
from semimix_cli.engine.newton import Ascent
from semimix_cli.engine.space import Hold, Quantity
from semimix_cli.engine.step import InfeasibleError
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.limits import BETTER, HigherPointError, Limit
from semimix_cli.inference.path import follow
from semimix_cli.parallel.runner import Runner

_MARGIN = 0.3  # how far a grid runs past a limit, as a share of the limit's distance
_OPEN_REACH = 5.0  # in internal coordinates: how much of an endless side is shown

# Where a walk starts among the local maxima, and the values it holds at each of its points.
Walk = tuple[int, list[dict[str, float]]]


def grid(fit: Fit, name: str, limits: tuple[Limit, Limit], count: int) -> Floats:
    """Values as shown, evenly spaced to a little past both limits."""
    quantity, found = fit.likelihood.space.quantities[name], fit.identification
    centre, gradient = quantity.value(fit.values), quantity.gradient(fit.values)
    reach = _OPEN_REACH * float(np.linalg.norm(gradient))
    if name in found.infinite or name in found.undetermined:
        # The estimate stopped at an arbitrary place, so the limit anchors the grid.
        crossings = (quantity.working(end.value) for end in limits if _crosses(end))  # type: ignore[arg-type]
        centre = next(crossings, 0.0) + found.infinite.get(name, 0) * reach / 2
        reach /= 2
    else:
        reach = max(reach, 3 * math.sqrt(max(gradient @ found.covariance @ gradient, 0)))
    middle = quantity.shown(centre)
    ends = [
        quantity.shown(centre + side * reach)
        if limit.value is None
        else limit.value + _MARGIN * (limit.value - middle) * _crosses(limit)
        for side, limit in zip((-1, 1), limits, strict=True)
    ]
    ends = np.clip(ends, quantity.shown(quantity.lower), quantity.shown(quantity.upper)).tolist()
    for index, end in enumerate(ends):
        if math.isnan(quantity.working(end)):  # a share can near 0 or 1, but not be held there
            nearest = limits[index].value if _crosses(limits[index]) else ends[1 - index]
            ends[index] = end + (nearest - end) * (0.5 if _crosses(limits[index]) else 1e-3)
    return np.linspace(ends[0], ends[1], count)


def _crosses(limit: Limit) -> bool:
    return limit.kind == "crossing"


def _summits(fit: Fit, cutoff: float) -> list[Ascent]:
    """The local maxima whose own profiles can show in a picture around this cut-off."""
    return [fit.best, *fit.rivals(within=cutoff * 0.75)]


def _walk(shared: tuple[Fit, float], walk: Walk) -> list[float] | Point:
    """The statistic at each point, reached from the one before; or a point above the fit."""
    fit, cutoff = shared
    here, statistics = _summits(fit, cutoff)[walk[0]], []
    for held in walk[1]:
        holds: Sequence[Hold] = fit.likelihood.space.holds(held)
        try:
            here = follow(fit.likelihood, here, fit.best.region, holds)
        except (InfeasibleError, UndefinedError):
            statistics.append(math.nan)
            continue
        if here.evaluation.loglik > fit.loglik + BETTER:
            return here.point
        statistics.append(max(2 * (fit.best.peak - here.peak), 0.0))
    return statistics


def _outwards(quantity: Quantity, summit: Ascent, values: Floats) -> Iterator[list[int]]:
    """The positions on each side of the summit, the nearest first."""
    split = int(np.searchsorted(values, quantity.shown(quantity.value(summit.point.values))))
    yield from filter(None, (list(range(split))[::-1], list(range(split, len(values)))))


def profile_statistics(
    fit: Fit,
    name: str,
    values: Floats,
    rows: Sequence[dict[str, float]],
    cutoff: float,
    runner: Runner,
) -> Floats:
    """Twice the fall of the profile along `values`, with each of `rows` held too.

    The shape is (n_rows, n_values). It is the lowest over the local maxima, and NaN where the
    values are impossible together or the profile could not be followed.
    """
    quantity = fit.likelihood.space.quantities[name]
    legs = [
        (number, row, positions)
        for number, summit in enumerate(_summits(fit, cutoff))
        for row in range(len(rows))
        for positions in _outwards(quantity, summit, values)
    ]
    walks = [(n, [rows[row] | {name: float(values[i])} for i in leg]) for n, row, leg in legs]
    table = np.full((len(rows), len(values)), np.nan)
    outcomes = runner.map(_walk, (fit, cutoff), walks, "Profile")
    for (_, row, positions), outcome in zip(legs, outcomes, strict=True):
        if isinstance(outcome, Point):
            raise HigherPointError(outcome)
        table[row, positions] = np.fmin(table[row, positions], outcome)
    return table
