"""The partial likelihood, by Efron's or Breslow's method."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.likelihood import Evaluation, Point, Quadratic
from semimix_cli.models.baseline.chains import ChainSystem
from semimix_cli.models.baseline.estimate import StepEstimate
from semimix_cli.models.blueprint import standardised
from semimix_cli.models.cox.concordance import concordance
from semimix_cli.models.cox.proportionality import proportionality_tests, time_scale
from semimix_cli.models.cox.risk_sets import RiskSets, Ties
from semimix_cli.models.model import Model
from semimix_cli.models.parts.predictor import weighted_gram
from semimix_cli.models.structure import Structure

_NOTHING = np.empty(0)
_DOUBLE_RANGE = 600.0  # of a linear predictor whose exponentials still fit in a double


class PartialLikelihood(Model):
    kind = "partial"

    def __init__(self, structure: Structure, dataset: Dataset) -> None:
        super().__init__(structure, dataset)
        plan = structure.blueprint.survival
        assert plan is not None and dataset.survival is not None
        self.sets = RiskSets(dataset)
        self.ties = Ties(self.sets, efron=plan.ties == "efron")
        self.columns = standardised(plan.covariates, dataset.survival.design, self.sets.order)
        self.event_weights = self.sets.weights * self.sets.event
        self.event_totals = self.columns @ self.event_weights

    @property
    def effective_size(self) -> float:
        return float(self.sets.events.sum())

    def initial(self) -> Point:
        return Point(self.space.initial, _NOTHING)

    def adopt(self, values: Floats, estimate: Any) -> Point:
        return Point(values, _NOTHING)

    def evaluate(self, point: Point) -> PartialEvaluation:
        with np.errstate(all="ignore"):
            return PartialEvaluation(self, point)

    def checks(self, evaluation: Evaluation, quadratic: Quadratic) -> dict[str, Any]:
        assert isinstance(evaluation, PartialEvaluation)
        if not self.space.size:
            return {}
        scale = time_scale(self.sets)
        information = [quadratic.information, *map(evaluation.information, (scale, scale**2))]
        tests = proportionality_tests(evaluation.scaled_gradient(scale), *information)
        # Column by column, so that equal rows get exactly equal scores.
        score = sum(
            value * column
            for value, column in zip(evaluation.point.values, self.columns, strict=True)
        )
        return {
            "proportional_hazards": dict(
                zip([*self.space.quantities, "global"], tests, strict=True)
            ),
            "concordance": {"estimate": concordance(self.sets, np.asarray(score))},
        }


class PartialEvaluation(Evaluation):
    """Sums over a risk set are kept relative to its total risk, so that none overflows.

    A tied event sees the share 1 / `_boost` of that total. `_first` and `_second` sum the boost
    and its square over each time's events, then again with powers of Efron's fraction.
    """

    def __init__(self, model: PartialLikelihood, point: Point) -> None:
        self.model, self.point = model, point
        sets, ties = model.sets, model.ties
        eta = point.values @ model.columns
        if np.abs(point.values).sum() > _DOUBLE_RANGE / 2 and np.ptp(eta) > _DOUBLE_RANGE:
            eta = eta.astype(np.longdouble)  # only on the way to an infinite estimate
        self._risk = np.exp(eta, out=eta)
        self._risk *= sets.weights
        self._sums, self._at_risk = sets.for_risks(self._risk)
        self._tied_risk = (
            self._risk[ties.rows] / self._at_risk[ties.times][ties.row_group]
        ).astype(float)
        self._boost = 1 / (
            1 - ties.fractions * np.repeat(ties.over_rows(self._tied_risk), ties.counts)
        )
        loglik = model.event_totals @ point.values - sets.events @ np.log(self._at_risk)
        loglik += ties.over_terms(np.log(self._boost)).sum()
        self.loglik = float(loglik) if np.isfinite(loglik) else -np.inf

    def _tie_sum(self, boosts: int, fractions: int) -> Floats:
        ties = self.model.ties
        return ties.over_terms(self._boost**boosts * ties.fractions**fractions)

    def _with_ties(self, boosts: int) -> Floats:
        sums = self.model.sets.events.copy()
        sums[self.model.ties.times] = self._tie_sum(boosts, 0)
        return sums

    @cached_property
    def _first(self) -> tuple[Floats, Floats]:
        return self._with_ties(1), self._tie_sum(1, 1)

    @cached_property
    def _second(self) -> tuple[Floats, Floats, Floats]:
        return self._with_ties(2), self._tie_sum(2, 1), self._tie_sum(2, 2)

    def _spread(self, by_time: Floats, spared: Floats) -> Floats:
        """Share each time's amount among its risk set by risk, less `spared` for tied events."""
        ties = self.model.ties
        shares = self._sums.accumulated(by_time / self._at_risk)
        shares *= self._risk
        shares[ties.rows] -= self._tied_risk * spared[ties.row_group]
        return shares.astype(float, copy=False)

    def _expected_events(self, scale: Floats | None) -> Floats:
        by_time, spared = self._first
        if scale is None:
            return self._spread(by_time, spared)
        return self._spread(by_time * scale, spared * scale[self.model.ties.times])

    @cached_property
    def _plain_expected(self) -> Floats:
        return self._expected_events(None)

    @cached_property
    def _means(self) -> tuple[Floats, Floats]:
        """The covariates' means over each risk set, and the tied events' part of those."""
        sets, ties, columns = self.model.sets, self.model.ties, self.model.columns
        means = np.empty((len(columns), len(sets.grid)))
        tied = np.empty((len(columns), len(ties.times)))
        for column, mean, part in zip(columns, means, tied, strict=True):
            mean[:] = self._sums.totals(column * self._risk) / self._at_risk
            part[:] = ties.over_rows(column[ties.rows] * self._tied_risk)
        return means, tied

    @cached_property
    def _gradient(self) -> Floats:
        return self.model.event_totals - self.model.columns @ self._plain_expected

    def scaled_gradient(self, scale: Floats) -> Floats:
        """For covariates that are multiplied by `scale` at each event time."""
        model = self.model
        observed = model.event_weights.copy()
        observed[model.sets.event_rows] *= scale[model.sets.event_position]
        return model.columns @ (observed - self._expected_events(scale))

    def information(self, scale: Floats | None = None) -> Floats:
        """With `scale`, each event time's term is multiplied by it."""
        (means, tied), times = self._means, self.model.ties.times
        whole, mixed, own = self._second
        expected = self._plain_expected if scale is None else self._expected_events(scale)
        if scale is not None:
            whole, mixed, own = whole * scale, mixed * scale[times], own * scale[times]
        cross = (means[:, times] * mixed) @ tied.T
        information = weighted_gram(self.model.columns, expected) - weighted_gram(means, whole)
        return information + cross + cross.T - weighted_gram(tied, own)

    def quadratic(self, like: Quadratic | None = None) -> Quadratic:
        information = self.information() if like is None else like.information
        return Quadratic(self._gradient, information, 0.0, lambda step, fraction: _NOTHING)

    def _mean_terms(self, whole: Floats, tied_part: Floats) -> Floats:
        means, tied = self._means
        terms = means * whole
        terms[:, self.model.ties.times] -= tied * tied_part
        return terms

    def scores(self, quadratic: Quadratic) -> Floats:
        model, sets, (means, tied) = self.model, self.model.sets, self._means
        whole, mixed, own = self._second
        spared = means[:, model.ties.times] * mixed - tied * own
        scores = model.columns * (model.event_weights - self._plain_expected)
        for row, by_time, less in zip(scores, self._mean_terms(whole, mixed), spared, strict=True):
            row += self._spread(by_time, less)
        scores /= sets.weights
        event_means = self._mean_terms(*self._first) / sets.events
        scores[:, sets.event_rows] -= event_means[:, sets.event_position]
        unsorted = np.empty_like(scores)
        unsorted[:, sets.order] = scores
        return unsorted

    def plugin_scores(self) -> tuple[Floats, Integers]:
        return self.scores(self.quadratic()), np.arange(len(self.point.values))

    def estimate(self, quadratic: Quadratic | None = None) -> StepEstimate:
        grid = self.model.sets.grid
        with np.errstate(all="ignore"):
            at_risk = self._at_risk.astype(float)
            jumps = self._first[0] / at_risk
            if quadratic is None:
                return StepEstimate(grid, jumps)
            whole, mixed, _ = self._second
            information = ChainSystem.of_jumps(grid.segments, at_risk**2 / whole)
            sensitivity = grid.segments.running(self._mean_terms(whole, mixed) / -at_risk)
        return StepEstimate(grid, jumps, information, sensitivity)
