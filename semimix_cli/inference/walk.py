"""The walk from one local maximum to where its own profile meets the cut-off."""

import math
from dataclasses import dataclass

from semimix_cli.arrays import Floats
from semimix_cli.engine.climb import SCREENING_TOLERANCE, impose
from semimix_cli.engine.likelihood import UndefinedError
from semimix_cli.engine.newton import NEGLIGIBLE, Ascent, maximise
from semimix_cli.engine.quantities import Quantity
from semimix_cli.engine.region import Hold
from semimix_cli.engine.step import InfeasibleError
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.points import profile_point
from semimix_cli.records import LimitKind

_NEAR = 0.01  # in signed root deviance; the last Newton step then errs by about its square

_BESIDE_ZERO = 1e-12  # the limit where every value near zero is allowed, but not zero
_MOST_POINTS = 100  # of the profile, for one limit
_MOST_FAILURES = 6  # points that could not be computed
_FEW_FAILURES = 2  # the same with integrals, whose error no other path avoids
# Distances in internal coordinates:
_FIRST_REACH = 5.0  # the longest first step
_FAR = 15.0  # a profile that is still level here is taken to stay so
_ENDLESS = 1e5  # any profile that is still above the cut-off here is open


@dataclass(frozen=True, eq=False)
class Limit:
    value: float | None  # as shown; None when open or failed
    kind: LimitKind


def endless(quantity: Quantity, side: int) -> Limit:
    """A share has an end even where its working scale has none."""
    end = quantity.shown(side * math.inf)
    return Limit(end, "boundary") if math.isfinite(end) else Limit(None, "open")


class Walk:
    """Newton's method on the root of the deviance, kept inside a bracket once there is one.

    Distances run outwards from a local maximum, on the quantity's working scale.
    """

    def __init__(self, fit: Fit, maximum: Ascent, quantity: Quantity, side: int, z: float) -> None:
        self.fit, self.maximum, self.quantity, self.side, self.z = fit, maximum, quantity, side, z
        found, gradient = fit.identification, quantity.gradient(maximum.point.values)
        self.centre, self.unit = quantity.value(maximum.point.values), math.hypot(*gradient)
        self.room = abs((quantity.upper if side > 0 else quantity.lower) - self.centre)
        self.zero = -side * self.centre  # the distance at which the quantity is zero
        self.is_lost = quantity.name in found.lost
        # From the estimate to this maximum. A limit's precision is relative to the whole way.
        apart = abs(self.centre - quantity.value(fit.values))
        self.head_start = apart if math.isfinite(apart) and not self.is_lost else 0.0
        self.se = 0.0 if self.is_lost else math.sqrt(float(gradient @ found.covariance @ gradient))
        self.inside, self.outside = 0.0, math.inf
        self.beyond: LimitKind = "crossing"  # what was met at `outside`
        self.leap = 0.0  # how far `outside` then was from `inside`
        self.origin = self.safe = maximum

    def _first(self) -> float:
        left = self.z**2 - 2 * (self.fit.best.peak - self.maximum.peak)
        wald = self.quantity.first_step(self.se * math.sqrt(max(left, 0)), self.side)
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

    def _multiplied(self, point: Ascent) -> Floats:
        """The sizes of what the quantity multiplies, if anything."""
        space = self.fit.likelihood.space
        is_multiplier = self.quantity.row[list(space.multipliers)].any()
        return abs(point.point.values[list(space.multiplied) if is_multiplier else []])

    def _nears_zero_on_a_ridge(self) -> bool:
        """One factor of a product can near zero at no cost while the other grows."""
        gap, sizes = self.zero - self.inside, self._multiplied(self.safe)
        is_loose = self.is_lost or self.z * self.se > 2 * self.zero
        if is_loose and sizes.max(initial=0) > _FAR and 0 < gap < 0.05 * self.unit:
            return True
        growth = sizes - self._multiplied(self.maximum)
        return float(growth.max(initial=0)) > _FAR and 0 < gap < 0.2 * self.zero

    def _cross_the_ridge(self) -> Limit | float:
        """Go to zero in one step. Along the ridge, zero would never be reached."""
        likelihood = self.fit.likelihood
        region = self.fit.best.region.holding([Hold(self.quantity, 0.0)])
        start = impose(likelihood, self.maximum.point, region)
        across = maximise(likelihood, start, region, tolerance=SCREENING_TOLERANCE, exact=False)
        point, root = self._visit(across, self.zero)
        if root >= self.z:
            return Limit(-self.side * _BESIDE_ZERO, "crossing")
        self.inside, self.outside, self.origin, self.safe = self.zero, math.inf, point, point
        return 1.1 * self.zero if self.zero < self.room else self._at(self.zero, "boundary")

    def _is_endless(self, guess: float, is_on_a_plateau: bool) -> bool:
        # Coming back from infinity, a profile is flat for about the estimate's own size.
        far = (self.inside - max(self.zero, 0)) / self.unit
        if far > _FAR + 4 * self.se / self.unit and not guess < 20 * self.inside:
            return True
        if is_on_a_plateau:
            return far * float(self._multiplied(self.safe).max(initial=1)) > _FAR
        return far > _ENDLESS

    def _try(self, distance: float) -> Limit | float:
        """The limit, or else Newton's guess at it, which is NaN where the profile does not fall."""
        if self._nears_zero_on_a_ridge():
            return self._cross_the_ridge()
        point, root = self._visit(self.origin, distance)
        slope = -self.side * float(point.step.slopes[-1]) / root
        has_fallen = root > 0.1 * self.z  # nearer the top, the slope is mostly noise
        guess = distance + (self.z - root) / slope if has_fallen and slope > 0 else math.nan
        is_near = abs(self.z - root) < _NEAR and abs(guess - distance) < _NEAR * (
            distance + self.head_start
        )
        if is_near and guess <= self.room:
            return self._at(guess)
        self.origin = point if root < self.z + 0.5 else self.safe
        if root >= self.z:
            self._stop_at(distance, "crossing")
            return guess
        is_level = distance > 2 * self.inside and abs(self.safe.peak - point.peak) < NEGLIGIBLE
        self.inside, self.safe = distance, point
        if distance >= self.room:
            return self._at(distance, "boundary")
        if distance >= self.outside:
            self.outside = math.inf
        if math.isinf(self.outside) and self._is_endless(guess, has_fallen and is_level):
            return endless(self.quantity, self.side)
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
            if n_failures > (_MOST_FAILURES if self.fit.likelihood.is_exact else _FEW_FAILURES):
                break
            size = self.unit if self.is_lost else min(self.outside + self.head_start, self.unit)
            if self.outside - self.inside < 1e-4 * size:
                if self.beyond == "failed":
                    break
                return self._at(self.inside, self.beyond)
            distance = self._next(guess)
        return Limit(None, "failed")
