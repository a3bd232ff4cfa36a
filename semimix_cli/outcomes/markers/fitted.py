"""One marker under a population's parameters, at any visits."""

import numpy as np

from semimix_cli.arrays import Floats, Random, Rows
from semimix_cli.latent.population import Population
from semimix_cli.latent.predictor import StatePredictor
from semimix_cli.latent.quadrature import gauss_hermite
from semimix_cli.latent.states import States
from semimix_cli.outcomes.markers.data import Markers
from semimix_cli.outcomes.markers.plan import MarkersPlan
from semimix_cli.terms.design import Design

_NODES = 30  # for a mean over a normal predictor


class FittedMarker:
    """Predictors are on the modelled scale: that of the transformed value, or of the link."""

    def __init__(self, population: Population, index: int) -> None:
        self.population, self.index = population, index
        self.plan = plan = population.blueprint.of(MarkersPlan).markers[index]
        self.series, self.family, self.transform = plan.series, plan.family, plan.transform
        self.span = population.structure.block(plan.kind, index).span
        leading, self.coefficients = np.split(population.coefficients[self.span], [plan.n_leading])
        self.sigma, self.shape = plan.series.unit * float(np.exp(leading[:1].sum())), leading[1:]

    @staticmethod
    def every(population: Population) -> list[FittedMarker]:
        count = len(population.blueprint.of(MarkersPlan).markers)
        return [FittedMarker(population, index) for index in range(count)]

    @property
    def label(self) -> str:
        return self.transform.label(self.plan.name)

    def eta(self, predictor: StatePredictor) -> Floats:
        """(S, n_visits)."""
        return self.plan.centre + self.series.unit * predictor.value(self.coefficients)

    def eta_at(self, data: Markers, visits: Rows, states: States) -> Floats:
        """`states` are the subjects'."""
        own = states.take(data.subject[visits], self.series.stop)
        return self.eta(self.series.predictor(data.columns.take(visits), own))

    def modelled(self, values: Floats) -> Floats:
        return self.transform.of_values(values, self.shape)

    def residuals(self, values: Floats, eta: Floats) -> tuple[Floats, Floats]:
        """With mean zero, and their variances."""
        if self.family:
            return self.family.terms(values, eta)[1:]
        return (self.modelled(values) - eta) / self.sigma, np.ones(eta.shape)

    def draw(self, eta: Floats, random: Random) -> Floats:
        if self.family:
            return self.family.draw(eta, random)
        return self.transform.inverse(random.normal(eta, self.sigma), self.shape)

    def class_means(self, design: Design) -> Floats:
        """Of the modelled value, over the random effects: (K, n_visits)."""
        predictor = self.series.predictor(design, States(self.population.n_classes))
        eta = self.eta(predictor)
        if self.family is None:
            return eta
        loadings = np.zeros((self.series.stop, eta.shape[1]))
        for (d, e), entry in zip(
            predictor.pairs, self.coefficients[predictor.n_fixed :], strict=True
        ):
            loadings[e] += entry * predictor.columns[d]
        rule, spread = gauss_hermite(_NODES, 1), np.linalg.norm(loadings, axis=0)
        return np.tensordot(
            rule.weights, self.family.mean(eta + rule.nodes[0, :, None, None] * spread)[0], 1
        )
