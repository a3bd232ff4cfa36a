"""Reported parameters that are any smooth function of a few coordinates."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semimix_cli.arrays import Floats
from semimix_cli.engine.quantities import Quantity

_IMAGINARY = 1e-30  # a complex step, which has no rounding error
_STEP = 1e-5


@dataclass(frozen=True, eq=False, kw_only=True)
class Formula(Quantity):
    """It is NaN where the function is not defined, and has no gradient there."""

    coordinates: list[int]
    function: Callable[[NDArray[Any]], NDArray[Any]]  # from their complex values (n, m) to (m,)
    poles: Sequence[int] = ()  # coordinates at whose zero it can be infinite

    def is_endless_at(self, values: Floats, side: int) -> bool:
        """Whether, at one of its poles, it takes every large value on this side. A ratio does."""
        return True

    def _at(self, points: NDArray[Any]) -> NDArray[Any]:
        with np.errstate(all="ignore"):
            return self._to_working(self.function(points))

    def _to_working(self, shown: NDArray[Any]) -> NDArray[Any]:
        return shown

    def _gradients(self, points: Floats) -> Floats:
        steps = points[:, None] + 1j * _IMAGINARY * np.eye(len(points))[:, :, None]
        return self._at(steps.reshape(len(points), -1)).imag.reshape(points.shape) / _IMAGINARY

    def value(self, values: Floats) -> float:
        return float(self._at(values[self.coordinates, None])[0])

    def gradient(self, values: Floats) -> Floats:
        gradient = np.zeros(len(values))
        if math.isfinite(self.value(values)):
            gradient[self.coordinates] = self._gradients(values[self.coordinates, None])[:, 0]
        return gradient

    def pivot(self, values: Floats) -> Floats:
        return self.gradient(values)

    def hessian(self, values: Floats) -> Floats:
        own, hessian = values[self.coordinates, None], np.zeros((len(values),) * 2)
        up, down = (self._gradients(own + side * _STEP * np.eye(len(own))) for side in (1, -1))
        hessian[np.ix_(self.coordinates, self.coordinates)] = (up - down) / (2 * _STEP)
        return np.nan_to_num(hessian + hessian.T) / 2


class _Ranged(Formula):
    def is_endless_at(self, values: Floats, side: int) -> bool:
        return not side * self.value(values) < math.inf


class Deviation(_Ranged):
    """A standard deviation. Its working scale is its logarithm."""

    def _to_working(self, shown: NDArray[Any]) -> NDArray[Any]:
        return np.log(shown)

    def first_step(self, wald: float, side: int) -> float:
        # Near zero the logarithm's standard error is huge, and a step up would be astronomical.
        return 1 + math.log(wald) if side > 0 and wald > 1 else wald

    def shown(self, working: float) -> float:
        return math.exp(working) if not working > 700 else math.inf

    def working(self, shown: float) -> float:
        return math.log(shown) if shown > 0 else math.nan

    def shown_gradient(self, values: Floats) -> Floats:
        return self.shown(self.value(values)) * self.gradient(values)


class Correlation(_Ranged):
    """Its working scale is Fisher's z."""

    def _to_working(self, shown: NDArray[Any]) -> NDArray[Any]:
        return np.arctanh(np.where(abs(shown) > 1 - 1e-14, np.sign(shown.real), shown))

    def shown(self, working: float) -> float:
        return math.tanh(working)

    def working(self, shown: float) -> float:
        return math.atanh(shown) if abs(shown) < 1 else math.nan

    def shown_gradient(self, values: Floats) -> Floats:
        return np.nan_to_num(1 - self.shown(self.value(values)) ** 2) * self.gradient(values)
