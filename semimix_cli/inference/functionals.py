"""Smooth functions of the parameters and the baseline, such as a standardised survival."""

import math
import operator
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

from semimix_cli.arrays import Floats
from semimix_cli.baseline.estimate import StepEstimate


@dataclass(frozen=True, eq=False)
class Linearised:
    """A functional's value, and its gradients."""

    value: float
    by_values: Floats  # with the baseline held
    by_jumps: Floats  # in the logarithms of a step baseline's; empty without one
    by_row: Floats | float = 0.0  # how each row's covariates move it, before the row's weight

    def __add__(self, other: Linearised) -> Linearised:
        return Linearised(
            *map(operator.add, vars(self).values(), vars(other).values(), strict=True)
        )

    def __mul__(self, factor: float) -> Linearised:
        return Linearised(*(factor * part for part in vars(self).values()))

    def __sub__(self, other: Linearised) -> Linearised:
        return self + other * -1.0


class Functional(ABC):
    lowest, highest = -math.inf, math.inf

    @property
    @abstractmethod
    def estimate(self) -> Linearised:
        """At the fit."""

    @abstractmethod
    def near(self, values: Floats, baseline: StepEstimate | None) -> Linearised:
        """Within some standard errors of the fit, and without `by_row`."""


class Difference(Functional):
    def __init__(self, first: Functional, second: Functional) -> None:
        self.first, self.second = first, second
        self.lowest, self.highest = first.lowest - second.highest, first.highest - second.lowest

    @cached_property
    def estimate(self) -> Linearised:
        return self.first.estimate - self.second.estimate

    def near(self, values: Floats, baseline: StepEstimate | None) -> Linearised:
        return self.first.near(values, baseline) - self.second.near(values, baseline)


class Rescaled(Functional):
    """`value` at the fit, and from there `slope` times another's change."""

    def __init__(self, other: Functional, value: float, slope: float) -> None:
        self.other, self.value, self.slope = other, value, slope

    def _of(self, found: Linearised) -> Linearised:
        change = found.value - self.other.estimate.value
        return replace(found * self.slope, value=self.value + self.slope * change)

    @cached_property
    def estimate(self) -> Linearised:
        return self._of(self.other.estimate)

    def near(self, values: Floats, baseline: StepEstimate | None) -> Linearised:
        return self._of(self.other.near(values, baseline))
