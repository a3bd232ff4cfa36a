"""Likelihood-ratio limits: where twice the fall of the profile meets the cut-off."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace

from semimix_cli.engine.likelihood import Point
from semimix_cli.engine.newton import Ascent, survey
from semimix_cli.engine.search import SAME_MAXIMUM
from semimix_cli.engine.space import Quantity, folded
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.points import HigherPointError, searched_point
from semimix_cli.inference.walk import Limit, Walk, endless
from semimix_cli.parallel.runner import Runner

_MOST_BRANCHES = 8
_OFF_THE_FOLD = 0.01  # in internal coordinates: where the walk from a variance of zero begins


def _beyond_other_branches(
    fit: Fit, quantity: Quantity, side: int, z: float, limit: Limit
) -> Limit:
    """Move a limit outwards for as long as fresh starts, with it held, get above the cut-off."""
    floor = fit.best.peak - z * z / 2 + SAME_MAXIMUM
    for _ in range(_MOST_BRANCHES):
        if limit.kind != "crossing" or limit.value is None:
            return limit
        found = searched_point(fit, {quantity.name: limit.value}, floor)
        if found is None:
            return limit
        limit, last = Walk(fit, found, quantity, side, z).limit(), limit
        if limit.value == last.value:
            return limit
    return Limit(None, "failed")


def _off_the_folds(fit: Fit) -> Ascent:
    values = fit.values.copy()
    for group in folded(fit.best.region.folds, values):
        values[group[0]] = _OFF_THE_FOLD
    return survey(fit.likelihood.evaluate(replace(fit.best.point, values=values)), fit.best.region)


def _limit(fit: Fit, task: tuple[str, int, float]) -> Limit | Point:
    """The furthest limit from any local maximum above the cut-off, or a point above the fit."""
    name, side, z = task
    quantity = fit.likelihood.space.quantities[name]
    if fit.identification.infinite.get(name) == side:
        return endless(quantity, side)
    if not math.isfinite(centre := quantity.value(fit.values)):
        # Where a covariance is singular, every value is as good or the estimate is at one end.
        if not side * centre < 0:
            return endless(quantity, side)
        try:
            return Walk(fit, _off_the_folds(fit), quantity, side, z).limit()
        except HigherPointError as higher:
            return higher.point
    maxima = [fit.best, *fit.rivals(within=z * z / 2)]
    for rival in maxima[1:]:
        if rival.peak > fit.ceiling:
            return rival.point
    try:
        own, *others = (Walk(fit, maximum, quantity, side, z).limit() for maximum in maxima)
        limits = [*(limit for limit in others if limit.kind != "failed"), own]  # open beats failed
        limit = max(limits, key=lambda end: math.inf if end.value is None else side * end.value)
        if fit.has_weak_classes:
            return _beyond_other_branches(fit, quantity, side, z, limit)
    except HigherPointError as higher:
        return higher.point
    return limit


def lr_limits(
    fit: Fit, widths: Mapping[str, float], runner: Runner
) -> dict[str, tuple[Limit, Limit]]:
    """Both limits for each name, where the signed root of the deviance reaches its `widths`."""
    tasks = [(name, side, z) for name, z in widths.items() for side in (-1, 1)]
    limits = []
    for found in runner.map(_limit, fit, tasks, "Likelihood-ratio limits", until=Point):
        if isinstance(found, Point):
            raise HigherPointError(found)
        limits.append(found)
    return dict(zip(widths, zip(limits[::2], limits[1::2], strict=True), strict=True))
