"""A yes-or-no outcome with a logit that is linear in covariates and spline columns."""

from __future__ import annotations

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Response
from semimix_cli.models.blueprint import ResponsePlan
from semimix_cli.models.parts.part import Density, Part
from semimix_cli.models.parts.predictor import Predictor
from semimix_cli.models.smooth.splines import smooth_columns


class Bernoulli(Part):
    def __init__(self, plan: ResponsePlan, response: Response) -> None:
        smooths = zip(plan.smooths, response.smooth.values, strict=True)
        linear = Predictor.of(plan.covariates, response.design).columns
        columns = np.concatenate([linear, *(smooth_columns(*smooth) for smooth in smooths)])
        self.predictor, self.outcome = Predictor(columns, n_own=1), response.outcome

    def at(self, local: Floats, n_classes: int, cumulative: Floats) -> BernoulliDensity:
        return BernoulliDensity(self, self.predictor.value(local, n_classes))


class BernoulliDensity(Density):
    def __init__(self, part: Bernoulli, logit: Floats) -> None:
        self.predictor = part.predictor
        sign = 2 * part.outcome - 1
        agreement = sign * logit
        odds = np.exp(-np.abs(logit))  # of the less likely outcome, so it cannot overflow
        likelier = 1 / (1 + odds)
        self.log_density = np.minimum(agreement, 0) + np.log(likelier)
        self._residual = sign * likelier * np.where(agreement > 0, odds, 1.0)
        self._variance = odds * likelier * likelier

    def gradient(self, resp: Floats) -> Floats:
        return self.predictor.gradient(resp * self._residual)

    def information(self, resp: Floats) -> Floats:
        if len(resp) > 1:
            return self.predictor.information(resp * self._variance)
        # With the many columns of a spline, a symmetric product is faster.
        scaled = self.predictor.columns * np.sqrt(resp * self._variance)
        return scaled @ scaled.T

    def scores(self, mixes: Floats, out: Floats) -> None:
        self.predictor.scores(mixes * self._residual, out)
