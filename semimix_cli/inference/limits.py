"""Likelihood-ratio limits: where twice the fall of the profile meets the cut-off."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from semimix_cli.engine.climb import SCREENING_TOLERANCE, impose
from semimix_cli.engine.likelihood import Point, UndefinedError
from semimix_cli.engine.newton import Ascent, maximise
from semimix_cli.engine.space import Hold, Quantity
from semimix_cli.engine.step import InfeasibleError
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.path import follow
from semimix_cli.parallel.runner import Runner
from semimix_cli.records import LimitKind

MOST_REFITS = 20  # from such points, before the search is given up
_NEAR = 0.01  # in signed root deviance; the last Newton step then errs by about its square
_MOST_POINTS, _MOST_FAILURES = 100, 6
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
        is_lost = quantity.name in found.lost
        se = math.sqrt(float(gradient @ found.covariance @ gradient))
        # Coming back from infinity, the profile is flat at least for the estimate's own size.
        self.flat_until = _FAR * self.unit + (abs(self.centre) if is_lost else 4 * se)
        wald = se * math.sqrt(max(z * z - 2 * (fit.best.peak - summit.peak), 0))
        self.first = _FIRST_REACH * self.unit
        if not is_lost:
            self.first = min(wald, self.first) if wald > 1e-8 * self.unit else 0.1 * self.unit
        self.inside, self.outside = 0.0, math.inf
        self.beyond: LimitKind = "crossing"  # what was met at `outside`
        self.origin = self.safe = summit

    def _at(self, distance: float, kind: LimitKind = "crossing") -> Limit:
        return Limit(self.quantity.shown(self.centre + self.side * distance), kind)

    def _visit(self, origin: Ascent, distance: float) -> tuple[Ascent, float]:
        """The profile's point, and the root of its deviance."""
        hold = Hold(self.quantity, self.centre + self.side * distance)
        point = profile_point(self.fit, origin, [hold])
        return point, math.sqrt(max(2 * (self.fit.best.peak - point.peak), 1e-12))

    def _nears_zero_on_a_ridge(self) -> bool:
        """One factor of a product can near zero at no cost while the other grows."""
        zero, run = -self.side * self.centre, self.safe.point.values - self.summit.point.values
        return 0.8 * zero < self.inside < zero and abs(run).max() > _FAR + zero / self.unit

    def _across_the_ridge(self) -> Ascent:
        """A start with the quantity at zero. Along the ridge, zero would never be reached."""
        likelihood = self.fit.likelihood
        region = self.fit.best.region.holding([Hold(self.quantity, 0.0)])
        start = impose(likelihood, self.summit.point, region)
        return maximise(likelihood, start, region, tolerance=SCREENING_TOLERANCE, exact=False)

    def _try(self, distance: float) -> Limit | float:
        """The limit, or else Newton's guess at it, which is NaN where the profile does not fall."""
        point, root = self._visit(self.origin, distance)
        slope = -self.side * float(point.step.slopes[-1]) / root
        guess = distance + (self.z - root) / slope if slope > 0 else math.nan
        is_near = abs(self.z - root) < _NEAR and abs(guess - distance) < _NEAR * distance
        if is_near and guess <= self.room:
            return self._at(guess)
        self.origin = point if root < self.z + 0.5 else self.safe
        if root >= self.z:
            self.outside, self.beyond = distance, "crossing"
            return guess
        self.inside, self.safe = distance, point
        if distance >= self.room:
            return self._at(distance, "boundary")
        has_levelled = distance > self.flat_until and not guess < 20 * distance
        if math.isinf(self.outside) and (has_levelled or distance > _ENDLESS * self.unit):
            return _endless(self.quantity, self.side)
        if self._nears_zero_on_a_ridge():
            zero = -self.side * self.centre
            point, root = self._visit(self._across_the_ridge(), zero)
            if root >= self.z:
                return self._at(zero)
            self.inside, self.outside, self.origin, self.safe = zero, math.inf, point, point
            return 1.1 * zero
        return guess

    def limit(self) -> Limit:
        distance, n_failures = min(self.first, self.room), 0
        for _ in range(_MOST_POINTS):
            try:
                guess = self._try(distance)
            except (InfeasibleError, UndefinedError) as error:
                # A fixed value can end the range early; the limit may still come before that.
                self.beyond = "boundary" if isinstance(error, InfeasibleError) else "failed"
                self.outside, self.origin, guess = distance, self.safe, math.nan
                n_failures += self.beyond == "failed"
            if isinstance(guess, Limit):
                return guess
            if n_failures > _MOST_FAILURES:
                break
            if self.outside - self.inside < 1e-4 * min(self.outside, self.unit):
                return (
                    Limit(None, "failed")
                    if self.beyond == "failed"
                    else self._at(self.inside, self.beyond)
                )
            if math.isinf(self.outside):
                distance = min(guess if guess < 3 * distance else 3 * distance, self.room)
            else:
                is_inside = self.inside < guess < self.outside
                distance = guess if is_inside else (self.inside + self.outside) / 2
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
    if len(summits) > 1 and fit.best.has_run_off and name in fit.identification.undetermined:
        del summits[0]
    try:
        own, *others = (_Walk(fit, summit, quantity, side, z).limit() for summit in summits)
    except HigherPointError as higher:
        return higher.point
    limits = [own, *(limit for limit in others if limit.kind != "failed")]
    return max(limits, key=lambda end: math.inf if end.value is None else side * end.value)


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
