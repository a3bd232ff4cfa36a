"""What users see of the parameters: functions of the internal coordinates, in their own units."""

import math
from dataclasses import dataclass, field

import numpy as np

from semimix_cli.arrays import Floats


@dataclass(frozen=True, eq=False)
class Quantity:
    """A reported parameter that is linear in the internal coordinates.

    It is held and profiled on a working scale, which only shares distinguish from the shown one.
    """

    name: str
    row: Floats
    part: str = ""
    is_effect: bool = False
    testable: bool = True  # zero is an ordinary value, so that a p-value means something
    labelled: bool = False  # its meaning depends on how the classes are numbered
    ratio: str | None = None  # what its exponential is called
    term: str = ""  # of the spec, if it is a coefficient of one
    subject: str = ""  # of an effect that is no ratio: what it shifts
    lower: float = -math.inf  # on the working scale
    upper: float = math.inf

    def pivot(self, values: Floats) -> Floats:
        """A direction in which the quantity can be moved."""
        return self.row

    @property
    def shown_range(self) -> tuple[float, float]:
        return self.shown(self.lower), self.shown(self.upper)

    def clipped(self, shown: float) -> float:
        lowest, highest = self.shown_range
        return min(max(shown, lowest), highest)

    def value(self, values: Floats) -> float:
        return float(self.row @ values)

    def gradient(self, values: Floats) -> Floats:
        return self.row

    def hessian(self, values: Floats) -> Floats | None:
        return None

    def first_step(self, wald: float, side: int) -> float:
        """How far to look first for a limit that Wald's method puts this far off."""
        return wald

    def shown(self, working: float) -> float:
        return working

    def working(self, shown: float) -> float:
        return shown

    def shown_gradient(self, values: Floats) -> Floats:
        return self.gradient(values)


@dataclass(frozen=True, eq=False)
class Product(Quantity):
    """A linear part plus a product of linear factors, each a row and a constant."""

    factors: tuple[tuple[Floats, float], ...] = ()

    def _without(self, values: Floats, *left_out: int) -> float:
        return math.prod(
            float(row @ values) + constant
            for index, (row, constant) in enumerate(self.factors)
            if index not in left_out
        )

    def pivot(self, values: Floats) -> Floats:
        return self.row if self.row.any() else self.gradient(values)

    def value(self, values: Floats) -> float:
        return super().value(values) + self._without(values)

    def gradient(self, values: Floats) -> Floats:
        terms = (row * self._without(values, i) for i, (row, _) in enumerate(self.factors))
        return sum(terms, self.row)

    def hessian(self, values: Floats) -> Floats:
        hessian = np.zeros((len(values), len(values)))
        for i, (first, _) in enumerate(self.factors):
            for j, (second, _) in enumerate(self.factors):
                if i != j:
                    hessian += np.outer(first, second) * self._without(values, i, j)
        return hessian


@dataclass(frozen=True, eq=False)
class Share(Quantity):
    """A class's probability. Its working scale is its log odds against the other classes."""

    others: Floats = field(default_factory=lambda: np.empty((0, 0)))  # their logits, as rows

    def _relative_shares(self, values: Floats) -> Floats:
        logits = self.others @ values
        return np.exp(logits - np.logaddexp.reduce(logits))

    def pivot(self, values: Floats) -> Floats:
        return self.row if self.row.any() else -self.others.sum(axis=0)

    def value(self, values: Floats) -> float:
        return super().value(values) - float(np.logaddexp.reduce(self.others @ values))

    def gradient(self, values: Floats) -> Floats:
        return self.row - self._relative_shares(values) @ self.others

    def hessian(self, values: Floats) -> Floats:
        shares = self._relative_shares(values)
        return self.others.T @ (np.outer(shares, shares) - np.diag(shares)) @ self.others

    def shown(self, working: float) -> float:
        return math.exp(-np.logaddexp(0.0, -working))

    def working(self, shown: float) -> float:
        if not 0 < shown < 1:
            return math.nan
        return math.log(shown / (1 - shown))

    def shown_gradient(self, values: Floats) -> Floats:
        share = self.shown(self.value(values))
        return share * (1 - share) * self.gradient(values)


@dataclass(frozen=True, eq=False)
class Contrast(Quantity):
    """A weighted sum of other quantities, as they are shown."""

    parts: tuple[tuple[float, Quantity], ...] = ()

    def pivot(self, values: Floats) -> Floats:
        return self.gradient(values)

    def value(self, values: Floats) -> float:
        return sum(weight * part.shown(part.value(values)) for weight, part in self.parts)

    def gradient(self, values: Floats) -> Floats:
        return np.sum([weight * part.shown_gradient(values) for weight, part in self.parts], axis=0)
