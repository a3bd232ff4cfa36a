"""One face for every baseline: its value, its draws, and how it varies between samples.

Shapes use K for classes, S for strata and m for the times asked about in each.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

from semimix_cli.arrays import Floats, Integers, sums_by
from semimix_cli.baseline.grid import Grid, time_order
from semimix_cli.latent.population import Population
from semimix_cli.outcomes.survival.factor import FollowUpFactor
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.prediction.uncertainty import Uncertainty


class Baseline(ABC):
    @abstractmethod
    def cumulative(self, cause: int, strata: Integers | None, time: Floats) -> Floats:
        """Each class's at each (stratum, time): (K, n). Infinite where none survive."""


class FittedBaseline(Baseline):
    shape: ClassVar[str]
    is_nuisance: ClassVar[bool]  # and shared by the classes; else each has it among its parameters
    factor: ClassVar[type[FollowUpFactor]]  # which fits it to data

    def __init__(self, plan: SurvivalPlan, population: Population) -> None:
        self.plan, self.population = plan, population

    @abstractmethod
    def corners(self, cause: int, stratum: int, end: float) -> tuple[Floats, Floats]:
        """The times up to `end` at which it changes course, and the curves there, a row each."""

    def knots(self, cause: int, stratum: int, end: float, is_rounded: bool) -> Floats:
        """The times between which it is taken as straight when data are drawn from it."""
        return self.corners(cause, stratum, end)[0]

    @abstractmethod
    def last_events(self) -> Floats:
        """Each stratum's last event time of any cause, or minus infinity if it had none."""

    @abstractmethod
    def block_edges(self) -> Grid:
        """By stratum, the times between which the causes' shares are taken as constant."""

    @abstractmethod
    def route(self, stratum: int, end: float, count: int) -> tuple[Floats, Floats]:
        """About `count` times from 0 to `end`, and their weights in the integral of a curve."""

    @abstractmethod
    def carried_back(self, slopes: Floats, times: Floats) -> tuple[Floats, Floats]:
        """From slopes (C, K, S, m) in the log values at `times` (S, m), those in the local
        coefficients and in any log jumps."""

    @abstractmethod
    def loadings(self, uncertainty: Uncertainty, times: Floats) -> Floats:
        """For each stratum, a column per log value at the `times` (S, m), by cause and any class.

        The rows are its moves along the uncertainty's axes. A shared baseline adds its covariances
        when the parameters are known.
        """


def merged(strata: Integers, time: Floats, amounts: Floats) -> tuple[Grid, Floats]:
    """The distinct (stratum, time), with the sum of the amounts at each."""
    order = time_order(time, strata)
    grid, position = Grid.of_sorted(strata[order], time[order])
    return grid, sums_by(position, amounts[order])
