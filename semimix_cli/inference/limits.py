"""Likelihood-ratio limits: where twice the fall of the profile meets the cut-off."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from semimix_cli.engine.formulas import Formula
from semimix_cli.engine.likelihood import Point, UndefinedError
from semimix_cli.engine.newton import Ascent, survey
from semimix_cli.engine.quantities import Quantity
from semimix_cli.engine.region import Hold, folded
from semimix_cli.engine.search import SAME_MAXIMUM
from semimix_cli.engine.step import InfeasibleError
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.points import (
    HigherPointError,
    check_not_higher,
    profile_point,
    searched_point,
)
from semimix_cli.inference.walk import Limit, Walk, endless
from semimix_cli.parallel.runner import Runner

Limits = dict[str, tuple[Limit, Limit]]
_MOST_BRANCHES = 8
_SAME_LIMIT = 0.02  # of its distance from the estimate
_UNLIKE = 1.03  # how much wider a rival's profile may be, where the classes matter little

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
        # The error of integrals lifts even the branch that was walked a little above the floor.
        last, unmoved = limit.value, 0.0
        if not fit.likelihood.is_exact:
            unmoved = _SAME_LIMIT * abs(last - quantity.shown(quantity.value(fit.values)))
        limit = Walk(fit, found, quantity, side, z).limit()
        if limit.value is not None and abs(limit.value - last) <= unmoved:
            return limit
    return Limit(None, "failed")


def _from_close_rivals(
    fit: Fit, quantity: Quantity, side: int, z: float, limit: float
) -> Iterator[Limit]:
    """Only those are followed whose profile, were it shaped like the fit's, would come near it."""
    region, half = fit.plan.region(fit.likelihood.space), abs(limit - quantity.value(fit.values))
    unordered = replace(fit, search=replace(fit.search, best=replace(fit.best, region=region)))
    for rival in fit.search.rivals:
        left = max(1 - 2 * (fit.loglik - rival.loglik) / z**2, 0)
        reach = _UNLIKE * half * math.sqrt(left)
        if left and side * (quantity.value(rival.point.values) - limit) + reach > 0:
            with suppress(UndefinedError):
                check_not_higher(fit, top := fit.rough_rival(rival))
                yield Walk(unordered, top, quantity, side, z).limit()


def _off_the_folds(fit: Fit) -> Ascent:
    values = fit.values.copy()
    for group in folded(fit.best.region.folds, values):
        values[group[0]] = _OFF_THE_FOLD
    return survey(fit.likelihood.evaluate(replace(fit.best.point, values=values)), fit.best.region)


def reaches_a_pole(fit: Fit, quantity: Formula, side: int, z: float) -> bool:
    """Whether the data allow a variance of zero at which the quantity has no end on this side."""
    for pole in quantity.poles:
        variance = fit.identification.covariance[pole, pole]
        if fit.values[pole] ** 2 > (_NEAR_A_POLE * z) ** 2 * variance > 0:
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
    quantity = fit.likelihood.space[name]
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
    rests_on_classes = fit.rests_on_classes(name)
    maxima = [fit.best, *(fit.rivals(within=z * z / 2) if rests_on_classes else ())]

    for rival in maxima[1:]:
        if rival.peak > fit.ceiling:
            return rival.point
    try:
        if isinstance(quantity, Formula) and reaches_a_pole(fit, quantity, side, z):
            return endless(quantity, side)
        own, *others = (Walk(fit, maximum, quantity, side, z).limit() for maximum in maxima)
        if not rests_on_classes and own.value is not None:
            others = list(_from_close_rivals(fit, quantity, side, z, own.value))

        limits = [*(limit for limit in others if limit.kind != "failed"), own]  # open beats failed
        limit = max(limits, key=lambda end: math.inf if end.value is None else side * end.value)
        if fit.needs_fresh_starts(name):
            return _beyond_other_branches(fit, quantity, side, z, limit)
    except HigherPointError as higher:
        return higher.point
    return limit


def walked_limits(fit: Fit, widths: Mapping[str, float], runner: Runner) -> Limits:
    tasks = [(name, side, z) for name, z in widths.items() for side in (-1, 1)]
    limits = []
    label = "Likelihood-ratio limits"
    for found in runner.map(_limit, fit, tasks, label, until=Point, is_large=fit.is_large):
        if isinstance(found, Point):
            raise HigherPointError(found)
        limits.append(found)
    return dict(zip(widths, zip(limits[::2], limits[1::2], strict=True), strict=True))
