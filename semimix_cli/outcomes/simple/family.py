"""What a simple family is, and its part of the likelihood."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from semimix_cli.arrays import Floats, Random
from semimix_cli.latent.mixes import Mixes
from semimix_cli.latent.part import Density, Part
from semimix_cli.latent.states import States
from semimix_cli.terms.predictor import Predictor


class Family(ABC):
    """A distribution with one parameter, the linear predictor eta."""

    model: ClassVar[str]  # as in "follows a logistic model"
    ratio: ClassVar[str | None] = None  # what the exponential of a coefficient is called

    @staticmethod
    @abstractmethod
    def limits(mean: Floats, half: Floats, /) -> tuple[Floats, Floats]:
        """Of an interval for the mean with this half-width, within the mean's range."""

    @abstractmethod
    def terms(self, values: Floats, eta: Floats) -> tuple[Floats, Floats, Floats]:
        """The log density, its derivative in eta, and minus its second derivative."""

    @abstractmethod
    def mean(self, eta: Floats) -> tuple[Floats, Floats]:
        """The mean, and its derivative in eta."""

    @abstractmethod
    def draw(self, eta: Floats, random: Random) -> Floats: ...


@dataclass(frozen=True, eq=False)
class FamilyPart(Part):
    family: Family
    predictor: Predictor
    values: Floats

    def at(self, local: Floats, states: States, moments: Floats) -> FamilyDensity:
        eta = self.predictor.value(local, states.n_classes)
        return FamilyDensity(self.predictor, *self.family.terms(self.values, eta))


@dataclass(eq=False)
class FamilyDensity(Density):
    predictor: Predictor
    log_density: Floats
    slope: Floats
    curvature: Floats

    def gradient(self, resp: Floats) -> Floats:
        return self.predictor.gradient(resp * self.slope)

    def information(self, resp: Floats) -> Floats:
        if len(resp) > 1:
            return self.predictor.information(resp * self.curvature)
        # With the many columns of a spline, a symmetric product is faster.
        scaled = self.predictor.columns * np.sqrt(resp * self.curvature)
        return scaled @ scaled.T

    def scores(self, mixes: Mixes, out: Floats) -> None:
        self.predictor.scores(mixes.of_classes * self.slope, out)
