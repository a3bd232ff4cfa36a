"""The time at which a falling step curve reaches a level, and its likelihood-ratio limits."""

import math
from bisect import bisect
from collections.abc import Callable
from functools import cache, cached_property

from semimix_cli.arrays import Floats
from semimix_cli.engine.likelihood import UndefinedError
from semimix_cli.engine.region import Hold
from semimix_cli.engine.step import InfeasibleError
from semimix_cli.inference.functional_profile import Profiles, in_the_models_terms
from semimix_cli.inference.functionals import Functional, Rescaled
from semimix_cli.inference.points import profile_point
from semimix_cli.inference.variance import sandwich_variance
from semimix_cli.inference.walk import Limit

_ROUNDING = 1e-6  # of a fitted curve, within which it is on the level
_PLAINLY = 2.0  # times the cut-off, or a part of it, where Wald's verdict needs no profile
_CLOSE = 0.002  # of a limit's distance from the estimate, in steps of the curve


class Quantile:
    def __init__(
        self,
        curve: Callable[[float], Functional],
        times: Floats,
        level: float,
        ending: str,
    ) -> None:
        """The curve falls only at `times`. `ending` says why there are no later ones."""
        self._times, self._level, self.ending = times, level, ending
        self._at = cache(lambda index: curve(float(times[index])))

    def _first(self, level: float) -> int:
        """The first step that takes the curve below this, or the number of steps if none does."""
        return bisect(
            range(len(self._times)), False, key=lambda index: self._at(index).estimate.value < level
        )

    @cached_property
    def _step(self) -> int:
        return self._first(self._level + _ROUNDING)

    @cached_property
    def value(self) -> float | None:
        """Where the curve lies on the level for a time, the middle of that time."""
        if self._step == len(self._times):
            return None
        last = min(self._first(self._level - _ROUNDING), len(self._times) - 1)
        return float(self._times[self._step] + self._times[last]) / 2

    def linearised(self, profiles: Profiles) -> Functional | None:
        """By the curve's slope over two standard errors either way, if it falls that far."""
        if self.value is None or (fit := profiles.of(there := self._at(self._step), "")) is None:
            return None
        reach = 2 * float(sandwich_variance(fit).errors[0])
        first, last = (self._first(self._level + side * reach) for side in (1, -1))
        if last in (first, len(self._times)):
            return None
        fall = self._at(first).estimate.value - self._at(last).estimate.value
        return Rescaled(there, self.value, float(self._times[last] - self._times[first]) / fall)

    def _side(self, profiles: Profiles, index: int, level: float) -> int:
        """1 or -1 where the curve is significantly above or below its level at this step."""
        functional = self._at(index)
        side = 1 if functional.estimate.value > self._level else -1
        if (fit := profiles.of(functional, "")) is None:
            return side
        quantity, z = fit.likelihood.space.quantities[""], fit.lr_width("", level)
        hold = Hold(quantity, quantity.working(self._level))
        root = abs(hold.value - quantity.value(fit.values)) / fit.working_error("")
        if z / _PLAINLY < root < z * _PLAINLY:
            with in_the_models_terms(fit):
                root = math.sqrt(
                    max(2 * (fit.best.peak - profile_point(fit, fit.best, [hold]).peak), 0)
                )
        return side * (root > z)

    def _limit(self, profiles: Profiles, level: float, side: int) -> Limit:
        """The first step at which the curve is no longer above its level, or is below it."""
        low, high = (0, self._step) if side < 0 else (self._step, len(self._times))
        try:
            while high - low > _CLOSE * min(abs(low - self._step), abs(high - self._step)):
                middle = (low + high) // 2
                if self._side(profiles, middle, level) < (side < 0):
                    high = middle
                else:
                    low = middle + 1
        except InfeasibleError, UndefinedError:
            return Limit(None, "failed")
        if high < len(self._times):
            return Limit(float(self._times[high]), "crossing")
        return (
            Limit(None, "open")
            if side > 0
            else Limit(float(self._times.max(initial=0)), "boundary")
        )

    def limits(self, profiles: Profiles, level: float) -> tuple[Limit, Limit]:
        """Of the times at which the likelihood-ratio test allows the curve to be on its level."""
        return self._limit(profiles, level, -1), self._limit(profiles, level, 1)
