"""Likelihood-ratio limits: where twice the fall of the profile meets the cut-off."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from semimix_cli.engine.formulas import Formula
from semimix_cli.engine.likelihood import Point, UndefinedError
from semimix_cli.engine.newton import Ascent, survey
from semimix_cli.engine.search import SAME_MAXIMUM
from semimix_cli.engine.space import Hold, Quantity, folded
from semimix_cli.engine.step import InfeasibleError
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.points import HigherPointError, profile_point, searched_point
from semimix_cli.inference.walk import Limit, Walk, endless
from semimix_cli.parallel.runner import Runner

_MOST_BRANCHES = 8
_NEAR_A_POLE = 2.5  # Wald half-widths, within which the profile at a pole is looked at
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


def _reaches_a_pole(fit: Fit, quantity: Formula, side: int, z: float) -> bool:
    """Whether the data allow a variance of zero at which the quantity has no end on this side."""
    for pole in quantity.poles:
        if (
            fit.values[pole] ** 2
            > (_NEAR_A_POLE * z) ** 2 * fit.identification.covariance[pole, pole]
            > 0
        ):
            continue
        with suppress(InfeasibleError, UndefinedError):
            axis = np.eye(len(fit.values))[pole]
            point = profile_point(fit, fit.best, [Hold(Quantity("", axis), 0.0)])
            is_allowed = 2 * (fit.best.peak - point.peak) < z * z
            if is_allowed and quantity.is_endless_at(point.point.values * (1 - axis), side):
                return True
    return False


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
        if isinstance(quantity, Formula) and _reaches_a_pole(fit, quantity, side, z):
            return endless(quantity, side)
        walk, *rivals = (Walk(fit, maximum, quantity, side, z) for maximum in maxima)
        own = walk.limit()
        if not fit.rests_on_classes(name):
            rivals = [rival for rival in rivals if rival.may_pass(own)]
        others = [rival.limit() for rival in rivals]

        limits = [*(limit for limit in others if limit.kind != "failed"), own]  # open beats failed
        limit = max(limits, key=lambda end: math.inf if end.value is None else side * end.value)
        if fit.needs_fresh_starts(name):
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
