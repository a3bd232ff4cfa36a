"""Class membership: multinomial logistic."""

from __future__ import annotations

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Design
from semimix_cli.models.blueprint import Covariate
from semimix_cli.models.parts.part import Density, Part, softmax
from semimix_cli.models.parts.predictor import Predictor


class Membership(Part):
    def __init__(self, covariates: list[Covariate], design: Design) -> None:
        # Without covariates one column stands for every subject.
        columns = Predictor.of(covariates, design).columns if covariates else np.ones((1, 1))
        self.predictor = Predictor(columns, n_own=len(columns))

    def at(self, local: Floats, n_classes: int, cumulative: Floats) -> MembershipDensity:
        return MembershipDensity(self.predictor, self.predictor.value(local, n_classes))


class MembershipDensity(Density):
    def __init__(self, predictor: Predictor, logits: Floats) -> None:
        self.predictor = predictor
        self.shares, log_total = softmax(logits)
        self.log_density = logits - log_total

    def _by_column(self, resp: Floats) -> Floats:
        return resp if resp.shape == self.shares.shape else resp.sum(axis=1, keepdims=True)

    def gradient(self, resp: Floats) -> Floats:
        resp = self._by_column(resp)
        return self.predictor.gradient(resp - self.shares * resp.sum(axis=0))

    def information(self, resp: Floats) -> Floats:
        weights = self._by_column(resp).sum(axis=0)
        means = (self.shares[:, None] * self.predictor.columns).reshape(-1, len(weights))
        return self.predictor.information(self.shares * weights) - (means * weights) @ means.T

    def scores(self, mixes: Floats, out: Floats) -> None:
        self.predictor.scores(mixes, out)

    def common_scores(self) -> Floats:
        return -(self.shares[:, None] * self.predictor.columns).reshape(-1, self.shares.shape[1])
