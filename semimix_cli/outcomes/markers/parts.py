"""The parts that need each visit: a marker of another family, and the slope of a transformation."""

import math
from dataclasses import replace

import numpy as np
lazy from scipy.sparse import csr_array

from semimix_cli.arrays import Floats, row_sums_by
from semimix_cli.latent.mixes import EachState, Mixes
from semimix_cli.latent.part import Density, Part
from semimix_cli.latent.predictor import StatePredictor
from semimix_cli.latent.states import States
from semimix_cli.outcomes.markers.data import Markers
from semimix_cli.outcomes.markers.plan import MarkerPlan
from semimix_cli.terms.predictor import weighted_gram


class FamilyMarker(Part):
    def __init__(self, plan: MarkerPlan, data: Markers, index: int, n: int) -> None:
        rows = data.measured(index)
        self.plan, self.subject, self.values = plan, data.subject[rows], data.values[index, rows]
        self.predictor = plan.series.predictor(data.columns.take(rows), States(1))
        visits = np.arange(len(self.subject))
        self._sums = csr_array((np.ones(len(visits)), (self.subject, visits)), (n, len(visits)))

    def by_subject(self, by_visit: Floats) -> Floats:
        rows = by_visit.reshape(math.prod(by_visit.shape[:-1]), -1)
        return np.asarray((self._sums @ rows.T).T.reshape(*by_visit.shape[:-1], -1))

    def at(self, local: Floats, states: States, moments: Floats) -> FamilyMarkerDensity:
        at_visits = states.take(self.subject, self.plan.series.stop)
        return FamilyMarkerDensity(self, replace(self.predictor, states=at_visits), local)


class FamilyMarkerDensity(Density):
    def __init__(self, part: FamilyMarker, predictor: StatePredictor, local: Floats) -> None:
        family = part.plan.family
        assert family is not None
        self._part, self._predictor = part, predictor
        eta = part.plan.centre + predictor.value(local)
        log_density, self._slope, self._curvature = family.terms(part.values, eta)
        self.log_density = part.by_subject(log_density)

    def gradient(self, resp: Floats) -> Floats:
        return self._predictor.gradient(resp.take(self._part.subject, axis=1) * self._slope)

    def information(self, resp: Floats) -> Floats:
        return self._predictor.information(resp.take(self._part.subject, axis=1) * self._curvature)

    def scores(self, mixes: Mixes, out: Floats) -> None:
        predictor, by_visit = self._predictor, np.empty((len(out), *self._slope.shape))
        predictor.scores(EachState(predictor.states, self._slope.shape[1]), self._slope, by_visit)
        out[:] = mixes.of(self._part.by_subject(by_visit))


class Stretch(Part):
    """The Jacobian of an estimated transformation, which is the same in every state."""

    def __init__(self, plan: MarkerPlan, data: Markers, index: int, weights: Floats) -> None:
        rows = data.measured(index)
        self.subject = data.subject[rows]
        self.slopes = plan.transform.terms(data.values[index, rows], 1)
        self.weights, self.n = weights[self.subject], len(weights)

    def at(self, local: Floats, states: States, moments: Floats) -> StretchDensity:
        return StretchDensity(self, 1 + local @ self.slopes, states)


class StretchDensity(Density):
    def __init__(self, part: Stretch, slope: Floats, states: States) -> None:
        self._part, self._slope = part, slope
        self.log_density = np.zeros((states.size, 1))
        self.common_loglik = float(part.weights @ np.log(slope))

    def gradient(self, resp: Floats) -> Floats:
        return self._part.slopes @ (self._part.weights / self._slope)

    def information(self, resp: Floats) -> Floats:
        return weighted_gram(self._part.slopes, self._part.weights / self._slope**2)

    def scores(self, mixes: Mixes, out: Floats) -> None:
        out[:] = 0

    def common_scores(self) -> Floats:
        return row_sums_by(self._part.subject, self._part.slopes / self._slope, self._part.n)
