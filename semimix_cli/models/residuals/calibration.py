"""A yes-or-no outcome beside its fitted probability."""

from __future__ import annotations

import numpy as np

from semimix_cli.arrays import Floats, sums_by
from semimix_cli.data.dataset import Dataset
from semimix_cli.models.parts.bernoulli import Bernoulli
from semimix_cli.models.population import Population
from semimix_cli.models.residuals.groups import quantile_codes


class Calibration:
    """Its scores hold each residual's standard deviation in place of the residual."""

    def __init__(self, population: Population, dataset: Dataset) -> None:
        plan, response = population.structure.blueprint.response, dataset.response
        assert plan is not None and response is not None
        self._columns = Bernoulli(plan, response).predictor.columns
        self._logit = population.logit(response)
        self._chance = np.exp(-np.logaddexp(0, -self._logit))
        self._deviation = np.sqrt(np.maximum(self._chance * (1 - self._chance), 1e-30))
        self.pearson = (response.outcome - self._chance) / self._deviation
        group = quantile_codes(self._logit.round(9), int(np.clip(dataset.n_rows // 30, 3, 10)))
        self.sizes = sums_by(group, dataset.weights)
        self.observed = sums_by(group, response.outcome * dataset.weights) / self.sizes
        self.fitted = sums_by(group, self._chance * dataset.weights) / self.sizes

    def scores(self) -> Floats:
        """Without the penalty, whose bias would otherwise be taken for a lack of fit."""
        return self._columns * self._deviation

    def bends(self) -> Floats:
        """The scores of a squared and a cubed logit."""
        logit = np.clip(self._logit, *np.quantile(self._logit, [0.025, 0.975]))
        logit = logit - logit.mean()
        return np.array([logit**2, logit**3]) * self._deviation
