"""The distribution that given parameter values define, for any subjects' covariates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.baseline.estimate import StepEstimate
from semimix_cli.data.dataset import Dataset
from semimix_cli.latent.blueprint import Blueprint
from semimix_cli.latent.frame import Frame
from semimix_cli.latent.part import Density, Parts
from semimix_cli.latent.states import States
from semimix_cli.latent.structure import Structure


@dataclass(frozen=True, eq=False)
class Population:
    """Shapes use K for classes and n for subjects."""

    structure: Structure
    values: Floats
    baseline: StepEstimate | None = None

    @property
    def blueprint(self) -> Blueprint:
        return self.structure.blueprint

    @property
    def n_classes(self) -> int:
        return self.blueprint.n_classes

    @cached_property
    def coefficients(self) -> Floats:
        """Every part's local coefficients, end to end."""
        return self.structure.local(self.values)

    def local(self, kind: str, index: int = 0) -> Floats:
        return self.coefficients[self.structure.block(kind, index).span]

    def densities(self, parts: Parts, states: States) -> list[tuple[slice, Density]]:
        """Of parts that need no baseline, each beside the span of its coefficients."""
        return self.structure.densities(parts, self.coefficients, states, np.empty(0))

    def log_priors(self, dataset: Dataset) -> Floats:
        """Each class's log weight before any outcome is seen: (K, n)."""
        parts = self.blueprint.latent.prior(dataset).parts(np.arange(dataset.n_rows))
        terms = (
            density.log_density for _, density in self.densities(parts, States(self.n_classes))
        )
        return sum(terms, np.zeros((self.n_classes, dataset.n_rows)))

    def frame(self, parts: Parts, n: int) -> Frame | None:
        return self.structure.frame(parts, self.coefficients, n)

    def reported_effects(self, scaled: Floats) -> Floats:
        """The random effects in the user's units, from the scaled ones (D, ...)."""
        covariance = self.blueprint.covariance
        root = covariance.root(self.values[self.structure.root])
        return np.tensordot(covariance.to_reported @ root, scaled, 1)
