"""A family's part of the likelihood, for one value a subject."""

from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.families.base import Family
from semimix_cli.latent.mixes import Mixes
from semimix_cli.latent.part import Density, Part
from semimix_cli.latent.states import States
from semimix_cli.terms.predictor import Predictor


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
