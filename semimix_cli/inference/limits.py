"""Likelihood-ratio limits: where twice the fall of the profile meets the cut-off."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from semimix_cli.engine.climb import SCREENING_TOLERANCE, impose
from semimix_cli.engine.likelihood import Point, UndefinedError
from semimix_cli.engine.newton import NEGLIGIBLE, Ascent, maximise
from semimix_cli.engine.search import SAME_MAXIMUM, search_maximum
from semimix_cli.engine.space import Hold, Quantity
from semimix_cli.engine.step import InfeasibleError
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.path import follow
from semimix_cli.parallel.runner import Runner
from semimix_cli.records import LimitKind

MOST_REFITS = 20  # from such points, before the search is given up
_NEAR = 0.01  # in signed root deviance; the last Newton step then errs by about its square
_MOST_POINTS, _MOST_FAILURES, _MOST_BRANCHES, _MOST_STARTS = 100, 6, 8, 9
_FIRST_REACH, _FAR, _ENDLESS = 5.0, 15.0, 1e5  # in internal coordinates


@dataclass(frozen=True, eq=False)
class Limit:
    value: float | None  # as shown; None when open or failed
    kind: LimitKind


class HigherPointError(Exception):
    """The profile rose above the fit, so the fit must be redone from this point."""

    def __init__(self, point: Point) -> None:
        super().__init__(point)
        self.point = point


def profile_point(fit: Fit, origin: Ascent, holds: Sequence[Hold]) -> Ascent:
    """`follow` within the fit's region. Raises HigherPointError if that leads above the fit."""
    found = follow(fit.likelihood, origin, fit.best.region, holds)
    if found.evaluation.loglik > fit.ceiling:
        raise HigherPointError(found.point)
    return found


def searched_point(fit: Fit, held: Mapping[str, float]) -> Ascent | None:
    """The profile's point from fresh starts, which can find a branch that no path leads to.

    None when no start gives one. Raises HigherPointError if it lies above the fit.
    """
    plan = replace(
        fit.plan,
        algorithm="newton",
        starts=min(fit.plan.starts, _MOST_STARTS),
        fixed={**fit.plan.fixed, **held},
        start={},
    )
    try:
        found = search_maximum(fit.likelihood, plan, Runner()).best
    except (InfeasibleError, UndefinedError):
        return None
    if found.evaluation.loglik > fit.ceiling:
        raise HigherPointError(found.point)
    return found if found.converged or found.decrement < NEGLIGIBLE else None


def _endless(quantity: Quantity, side: int) -> Limit:
    """A share has an end even where its working scale has none."""
    end = quantity.shown(side * math.inf)
    return Limit(end, "boundary") if math.isfinite(end) else Limit(None, "open")


class _Walk:
    """Newton's method on the root of the deviance, kept inside a bracket once there is one.

    Distances run outwards from a local maximum, on the quantity's working scale.
    """

    def __init__(self, fit: Fit, summit: Ascent, quantity: Quantity, side: int, z: float) -> None:
        self.fit, self.summit, self.quantity, self.side, self.z = fit, summit, quantity, side, z
        found, gradient = fit.identification, quantity.gradient(summit.point.values)
        self.centre, self.unit = quantity.value(summit.point.values), math.hypot(*gradient)
        self.room = abs((quantity.upper if side > 0 else quantity.lower) - self.centre)
        self.zero = -side * self.centre  # the distance at which the quantity is zero
        self.is_lost = quantity.name in found.lost
        self.se = 0.0 if self.is_lost else math.sqrt(float(gradient @ found.covariance @ gradient))
        self.inside, self.outside = 0.0, math.inf
        self.beyond: LimitKind = "crossing"  # what was met at `outside`
        self.leap = 0.0  # how far `outside` then was from `inside`
        self.origin = self.safe = summit

    def _first(self) -> float:
        left = self.z**2 - 2 * (self.fit.best.peak - self.summit.peak)
        wald = self.se * math.sqrt(max(left, 0))
        if self.quantity.name in self.fit.identification.infinite:
            wald = math.inf
        return min(wald if wald > 1e-8 * self.unit else 0.1 * self.unit, _FIRST_REACH * self.unit)

    def _at(self, distance: float, kind: LimitKind = "crossing") -> Limit:
        return Limit(self.quantity.shown(self.centre + self.side * distance), kind)

    def _stop_at(self, distance: float, kind: LimitKind) -> None:
        self.outside, self.beyond, self.leap = distance, kind, distance - self.inside

    def _visit(self, origin: Ascent, distance: float) -> tuple[Ascent, float]:
        """The profile's point, and the root of its deviance."""
        hold = Hold(self.quantity, self.centre + self.side * distance)
        point = profile_point(self.fit, origin, [hold])
        return point, math.sqrt(max(2 * (self.fit.best.peak - point.peak), 1e-12))

    def _nears_zero_on_a_ridge(self) -> bool:
        """One factor of a product can near zero at no cost while the other grows."""
        space, gap = self.fit.likelihood.space, self.zero - self.inside
        if gap <= 0 or not self.quantity.row[list(space.multipliers)].any():
            return False
        multiplied = list(space.multiplied)
        sizes = abs(self.safe.point.values[multiplied])
        is_infinite = [
            space.keys[index] in self.fit.identification.infinite for index in multiplied
        ]
        if sizes[is_infinite].max(initial=0) > _FAR and gap < 0.05 * self.unit:
            return True
        growth = sizes - abs(self.summit.point.values[multiplied])
        return growth.max(initial=0) > _FAR and gap < 0.2 * self.zero

    def _cross_the_ridge(self) -> Limit | float:
        """Go to zero in one step. Along the ridge, zero would never be reached."""
        likelihood = self.fit.likelihood
        region = self.fit.best.region.holding([Hold(self.quantity, 0.0)])
        start = impose(likelihood, self.summit.point, region)
        across = maximise(likelihood, start, region, tolerance=SCREENING_TOLERANCE, exact=False)
        point, root = self._visit(across, self.zero)
        if root >= self.z:
            return self._at(self.zero)
        self.inside, self.outside, self.origin, self.safe = self.zero, math.inf, point, point
        return 1.1 * self.zero if self.zero < self.room else self._at(self.zero, "boundary")

    def _has_levelled(self, distance: float, guess: float, fall: float) -> bool:
        """Coming back from infinity, a profile is flat for about the estimate's own size."""
        far = (distance - max(self.zero, 0)) / self.unit
        if far >= _FAR and abs(fall) < NEGLIGIBLE / 10:
            return True
        return far > _ENDLESS or far > _FAR + 4 * self.se / self.unit and not guess < 20 * distance

    def _try(self, distance: float) -> Limit | float:
        """The limit, or else Newton's guess at it, which is NaN where the profile does not fall."""
        if self._nears_zero_on_a_ridge():
            return self._cross_the_ridge()
        point, root = self._visit(self.origin, distance)
        slope = -self.side * float(point.step.slopes[-1]) / root
        falls = slope > 0 and root > _NEAR * self.z
        guess = distance + (self.z - root) / slope if falls else math.nan
        is_near = abs(self.z - root) < _NEAR and abs(guess - distance) < _NEAR * distance
        if is_near and guess <= self.room:
            return self._at(guess)
        self.origin = point if root < self.z + 0.5 else self.safe
        if root >= self.z:
            self._stop_at(distance, "crossing")
            return guess
        fall = self.safe.peak - point.peak if distance > 2 * self.inside else math.inf
        self.inside, self.safe = distance, point
        if distance >= self.room:
            return self._at(distance, "boundary")
        if distance >= self.outside:
            self.outside = math.inf
        if math.isinf(self.outside) and self._has_levelled(distance, guess, fall):
            return _endless(self.quantity, self.side)
        return guess

    def _next(self, guess: float) -> float:
        if math.isinf(self.outside):
            return min(guess if guess < 3 * self.inside else 3 * self.inside, self.room)
        if self.inside < guess < self.outside:
            return guess
        # The point outside may lie on a lower branch, so go on from inside; if it was reached by
        # a long leap, visit it again.
        self.origin = self.safe
        if self.beyond != "boundary" and self.outside - self.inside < self.leap / 6:
            return self.outside
        return (self.inside + self.outside) / 2

    def limit(self) -> Limit:
        distance, n_failures = min(self._first(), self.room), 0
        for _ in range(_MOST_POINTS):
            try:
                guess = self._try(distance)
            except (InfeasibleError, UndefinedError) as error:
                # A fixed value can end the range early; the limit may still come before that.
                kind: LimitKind = "boundary" if isinstance(error, InfeasibleError) else "failed"
                self._stop_at(distance, kind)
                guess = math.nan
                n_failures += kind == "failed"
            if isinstance(guess, Limit):
                return guess
            if n_failures > _MOST_FAILURES:
                break
            size = self.unit if self.is_lost else min(self.outside, self.unit)
            if self.outside - self.inside < 1e-4 * size:
                if self.beyond == "failed":
                    break
                return self._at(self.inside, self.beyond)
            distance = self._next(guess)
        return Limit(None, "failed")


def _beyond_other_branches(
    fit: Fit, quantity: Quantity, side: int, z: float, limit: Limit
) -> Limit:
    """Move a limit outwards for as long as fresh starts, with it held, get above the cut-off."""
    for _ in range(_MOST_BRANCHES):
        if limit.kind != "crossing" or limit.value is None:
            return limit
        found = searched_point(fit, {quantity.name: limit.value})
        if found is None or fit.best.peak - found.peak > z * z / 2 - SAME_MAXIMUM:
            return limit
        limit, last = _Walk(fit, found, quantity, side, z).limit(), limit
        if limit.value == last.value:
            return limit
    return Limit(None, "failed")


def _limit(fit: Fit, task: tuple[str, int, float]) -> Limit | Point:
    """The furthest limit from any local maximum above the cut-off, or a point above the fit."""
    name, side, z = task
    quantity = fit.likelihood.space.quantities[name]
    if fit.identification.infinite.get(name) == side:
        return _endless(quantity, side)
    summits = [fit.best, *fit.rivals(within=z * z / 2)]
    for rival in summits[1:]:
        if rival.peak > fit.ceiling:
            return rival.point
    try:
        own, *others = (_Walk(fit, summit, quantity, side, z).limit() for summit in summits)
        limits = [own, *(limit for limit in others if limit.kind != "failed")]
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
    for found in runner.map(_limit, fit, tasks, "Likelihood-ratio limits"):
        if isinstance(found, Point):
            raise HigherPointError(found)
        limits.append(found)
    return dict(zip(widths, zip(limits[::2], limits[1::2], strict=True), strict=True))
