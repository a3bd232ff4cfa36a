"""The profile likelihood on a grid of one parameter or of two."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import product

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.engine.likelihood import Point, UndefinedError
from semimix_cli.engine.newton import Ascent
from semimix_cli.engine.step import InfeasibleError, project
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.points import HigherPointError, profile_point, searched_point
from semimix_cli.inference.walk import Limit
from semimix_cli.parallel.runner import Runner

_MARGIN = 0.3  # how far a grid runs past a limit, as a share of the limit's distance
_OPEN_REACH = 5.0  # in internal coordinates: how much of an endless side is shown

# The local maximum that a walk starts from, the values that it holds throughout, and its side.
# Without a maximum, it crosses the whole grid from the best that fresh starts find at one end.
Sweep = tuple[int | None, Mapping[str, float], int]


def grid(fit: Fit, name: str, limits: tuple[Limit, Limit], count: int) -> Floats:
    """Values as shown, evenly spaced to a little past both limits."""
    quantity, found = fit.likelihood.space.quantities[name], fit.identification
    centre, gradient = quantity.value(fit.values), quantity.gradient(fit.values)
    reach = _OPEN_REACH * float(np.linalg.norm(gradient))
    if name in found.lost:
        # The estimate stopped at an arbitrary place, so the limits anchor the grid.
        known = [math.nan if end.value is None else quantity.working(end.value) for end in limits]
        anchors = np.where(np.isnan(known), known[::-1] + np.array([-reach, reach]), known)
        centre = float(np.nan_to_num(anchors.mean()))
    else:
        reach = max(reach, 3 * math.sqrt(max(float(gradient @ found.covariance @ gradient), 0)))
    middle, ends = quantity.shown(centre), []
    for side, limit, edge in zip((-1, 1), limits, (quantity.lower, quantity.upper), strict=True):
        if limit.value is None or math.isnan(quantity.working(limit.value)):
            end = quantity.shown(centre + side * reach)
        elif limit.kind == "boundary":
            end = limit.value
        else:
            end = limit.value + _MARGIN * (limit.value - middle)
            if math.isnan(quantity.working(end)):  # a share cannot be held at 0 or 1
                end = (limit.value + quantity.shown(edge)) / 2
        ends.append(quantity.clipped(end))
    return np.linspace(ends[0], ends[1], count)


def _maxima(fit: Fit, cutoff: float) -> list[Ascent]:
    """The local maxima whose own profiles can show in a picture around this cut-off."""
    return [fit.best, *fit.rivals(within=cutoff * 0.75)]


def _reach(fit: Fit, origin: Ascent, held: Mapping[str, float]) -> Ascent:
    holds = fit.likelihood.space.holds(held)
    if len(holds) > 1:  # shares that add up to more than 1 would be followed for ever
        project(origin.point.values, fit.best.region.holding(holds))
    return profile_point(fit, origin, holds)


def _walk(shared: tuple[Fit, str, Floats, float], walk: Sweep) -> Floats | Point:
    """The statistics on one side of a row's ridge, from there outwards; or a higher point."""
    (fit, name, values, cutoff), (maximum, row, side) = shared, walk
    quantity, statistics = fit.likelihood.space.quantities[name], np.full(len(values), np.nan)
    try:
        if maximum is None:
            found = searched_point(fit, {**row, name: float(values[::side][0])})
            if found is None:
                return statistics
            here, ahead = found, np.ones(len(values), bool)
        else:
            here = _maxima(fit, cutoff)[maximum]
            with suppress(InfeasibleError, UndefinedError):
                here = _reach(fit, here, row) if row else here
            ahead = (values >= quantity.shown(quantity.value(here.point.values))) == (side > 0)
        for index in np.flatnonzero(ahead)[::side]:
            try:
                here = _reach(fit, here, {**row, name: float(values[index])})
            except InfeasibleError:
                statistics[index] = np.inf
            except UndefinedError:
                continue
            else:
                statistics[index] = max(2 * (fit.best.peak - here.peak), 0.0)
    except HigherPointError as higher:
        return higher.point
    return statistics


def profile_statistics(
    fit: Fit,
    name: str,
    values: Floats,
    rows: Sequence[Mapping[str, float]],
    cutoff: float,
    runner: Runner,
) -> Floats:
    """Twice the fall of the profile along `values`, with each of `rows` held too.

    The shape is (n_rows, n_values). Each is the lowest over the local maxima: infinite where the
    values are impossible together, and NaN where the profile could not be followed.
    """
    maxima = [*range(len(_maxima(fit, cutoff))), *([None] if fit.needs_fresh_starts(name) else [])]
    walks: list[Sweep] = list(product(maxima, rows, (-1, 1)))
    outcomes = runner.map(
        _walk, (fit, name, values, cutoff), walks, "Profile", until=Point, is_large=fit.is_large
    )
    for outcome in outcomes:
        if isinstance(outcome, Point):
            raise HigherPointError(outcome)
    return np.fmin.reduce(np.array(outcomes).reshape(-1, len(rows), 2, len(values)), axis=(0, 2))
