"""A functional's profile likelihood, as a likelihood with that one parameter.

The model's parameters and baseline are together its nuisance, and move by Lagrange steps. Every
limit, test and curve of a parameter then serves a functional too.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.baseline.elimination import Elimination
from semimix_cli.engine.climb import Plan
from semimix_cli.engine.likelihood import Evaluation, Likelihood, Point, Quadratic, UndefinedError
from semimix_cli.engine.quantities import Quantity
from semimix_cli.engine.search import LocalMaximum, Search
from semimix_cli.engine.space import Space
from semimix_cli.inference.fit import RIVAL_RANGE, Fit, settled
from semimix_cli.inference.functionals import Functional, Linearised
from semimix_cli.inference.identification import Identification
from semimix_cli.inference.points import HigherPointError
from semimix_cli.inference.scaling import Scaling
from semimix_cli.inference.variance import inverse_on, score_products

_STANDARD_ERRORS = 4.0  # in one internal coordinate of a functional that has no range
_AT_AN_END = 1e-9  # of its range


@dataclass(frozen=True, eq=False)
class _Bounded(Quantity):
    """Its working scale is the log odds of its place in its range."""

    lowest: float = 0.0
    width: float = 1.0

    def shown(self, working: float) -> float:
        return self.lowest + self.width * math.exp(-np.logaddexp(0.0, -working))

    def working(self, shown: float) -> float:
        share = (shown - self.lowest) / self.width
        return math.log(share / (1 - share)) if 0 < share < 1 else math.nan

    def shown_gradient(self, values: Floats) -> Floats:
        share = (self.shown(self.value(values)) - self.lowest) / self.width
        return self.width * share * (1 - share) * self.row


@dataclass(frozen=True, eq=False)
class _Metric:
    """The inverse of the model's information, with its baseline eliminated."""

    quadratic: Quadratic
    covariance: Floats

    def of(self, found: Linearised) -> Quadratic:
        """As if the functional were the log-likelihood."""
        if not len(jumps := found.by_jumps):
            return Quadratic(found.by_values, self.covariance, 0.0, lambda step, fraction: jumps)
        elimination: Elimination = self.quadratic.factors
        return elimination.quadratic(found.by_values, np.zeros(len(jumps)), jumps)

    def square(self, of: Quadratic) -> float:
        return float(of.gradient @ self.covariance @ of.gradient) + of.nuisance_decrement


class _Profile(Likelihood):
    def __init__(self, fit: Fit, functional: Functional, quantity: Quantity, free: _Free) -> None:
        self.fit, self.functional, self.quantity, self.free = fit, functional, quantity, free
        self.dataset, self.curvature_cost = fit.likelihood.dataset, fit.likelihood.curvature_cost
        self.space = Space((quantity.name,), np.zeros(1), {quantity.name: quantity})

    @property
    def is_exact(self) -> bool:
        return self.fit.likelihood.is_exact

    def coordinate(self, value: float) -> Floats:
        return self.quantity.working(value) / self.quantity.row

    def outer(self, point: Point, value: float) -> Point:
        return Point(self.coordinate(value), np.append(point.values, point.nuisance), point.guide)

    def inner(self, point: Point) -> Point:
        values, nuisance = np.split(point.nuisance, [len(self.fit.values)])
        return Point(values, nuisance, point.guide)

    def initial(self) -> Point:
        return self.outer(self.free.evaluation.point, self.functional.estimate.value)

    def evaluate(self, point: Point) -> _Evaluation:
        with np.errstate(all="ignore"):
            return _Evaluation(self, point)


class _Evaluation(Evaluation):
    """Its height is what the model's would be, once the functional had the point's value."""

    def __init__(self, profile: _Profile, point: Point) -> None:
        self.profile, free, inner = profile, profile.free, profile.inner(point)
        is_fit = np.array_equal(point.nuisance, profile.initial().nuisance)
        self.inner = free.evaluation if is_fit else free.likelihood.evaluate(inner)
        self.point, self.loglik = replace(point, guide=self.inner.point.guide), -np.inf
        self.is_rough = self.inner.is_rough
        if not np.isfinite(self.inner.loglik):
            return
        found = profile.functional.estimate
        if not is_fit:
            found = profile.functional.near(inner.values, self.inner.estimate())
        reached = profile.coordinate(found.value)
        self.gap = float(point.values[0] - reached[0])
        self.found = replace(found, by_row=0.0) * (1 / profile.quantity.shown_gradient(reached)[0])
        if math.isfinite(self.gap):
            own = free.metric.quadratic
            self._usual = self._in(free.metric, own if is_fit else self.inner.quadratic(own))
            slope, curvature = self._usual.gradient[0], self._usual.information[0, 0]
            loglik = float(self.inner.loglik + self.gap * (slope + curvature * self.gap / 2))
            self.loglik = loglik if math.isfinite(loglik) else -np.inf

    def _in(self, metric: _Metric, own: Quadratic) -> Quadratic:
        point, pushed, covariance = self.inner.point, metric.of(self.found), metric.covariance
        still, gap, region = np.zeros(len(point.values)), self.gap, self.profile.fit.best.region
        variance = np.float64(metric.square(pushed))
        # How far a free Newton step would move the functional.
        drift = own.gradient @ covariance @ pushed.gradient
        if len(point.nuisance):
            drift += self.found.by_jumps @ (own.follow(still, 1.0) - point.nuisance)

        def follow(step: Floats, fraction: float) -> Floats:
            multiplier = (fraction * (gap - drift) + step[0]) / variance
            change = covariance @ (fraction * own.gradient + multiplier * pushed.gradient)
            values = region.restore(point.values + change)
            return np.append(
                values, own.follow(change, fraction) + multiplier * pushed.follow(still, 1.0)
            )

        left = max(float(metric.square(own) - drift**2 / variance), 0.0)
        gradient = np.array([(drift - gap) / variance])
        information = np.array([[1 / variance]])
        return Quadratic(gradient, information, left, follow, factors=metric)

    def quadratic(self, like: Quadratic | None = None) -> Quadratic:
        free = self.profile.free
        if self.inner is free.evaluation or (like and like.factors is free.metric):
            return self._usual
        if like is not None:
            return self._in(like.factors, self.inner.quadratic(like.factors.quadratic))
        own = self.inner.quadratic()
        covariance = inverse_on(self.profile.fit.identification.axes, own.information)
        return (
            self._usual if np.isnan(covariance).any() else self._in(_Metric(own, covariance), own)
        )

    def scores(self, quadratic: Quadratic) -> Floats:
        raise UndefinedError

    def estimate(self, quadratic: Quadratic | None = None) -> None:
        return None


class _Free:
    """A fit's maximum in a likelihood whose baseline is free to leave its profiled values."""

    def __init__(self, fit: Fit) -> None:
        self.likelihood, point = fit.likelihood.with_baseline(fit.best.point)
        self.evaluation, quadratic = fit.best.evaluation, fit.best.quadratic
        if self.likelihood is not fit.likelihood:
            self.evaluation = self.likelihood.evaluate(point)
            quadratic = self.evaluation.quadratic()
        self.metric = _Metric(quadratic, fit.identification.covariance)


class Profiles:
    """Of one fit's functionals."""

    def __init__(self, fit: Fit) -> None:
        self.fit, self._free = fit, _Free(fit)

    def _ratio(self, found: Linearised, pushed: Quadratic, variance: float) -> float:
        """The whole variance over the model's, which takes the covariates as given."""
        fit, dataset = self.fit, self.fit.likelihood.dataset
        influence = found.by_row + np.zeros((1, dataset.n_rows))
        if fit.scaling is None:
            return 1 + float(score_products(influence, dataset)[0, 0]) / variance
        influence += pushed.gradient @ fit.identification.covariance @ fit.scores
        if len(found.by_jumps):
            sums = pushed.factors.by_value(found.by_jumps)[None]
            influence += fit.best.evaluation.baseline_influence(fit.best.quadratic, sums)
        return fit.scaling.allowance * float(score_products(influence, dataset)[0, 0]) / variance

    def _rivals(self, profile: _Profile) -> Iterator[LocalMaximum]:
        for rival in self.fit.rivals(within=RIVAL_RANGE) if self.fit.likelihood.is_exact else ():
            value = profile.functional.near(rival.point.values, rival.evaluation.estimate()).value
            yield LocalMaximum(rival.peak, profile.outer(rival.point, value), 0, True)

    def has_variance(self, functional: Functional) -> bool:
        found, width = functional.estimate, functional.highest - functional.lowest
        pushed = self._free.metric.of(found)
        room = min(found.value - functional.lowest, functional.highest - found.value)
        if room < _AT_AN_END * width < math.inf:
            return False
        is_lost = self.fit.identification.is_lost(pushed.gradient, pushed.nuisance_decrement)
        return not is_lost and self._free.metric.square(pushed) > (_AT_AN_END * found.value) ** 2

    def of(self, functional: Functional, name: str, is_difference: bool = False) -> Fit | None:
        """A fit whose one parameter is the functional. None where that has no variance."""
        if not self.has_variance(functional):
            return None
        found, metric, scaling = functional.estimate, self._free.metric, self.fit.scaling
        pushed, width = metric.of(found), functional.highest - functional.lowest
        variance = metric.square(pushed)

        traits: dict[str, Any] = {"is_effect": True, "testable": is_difference}
        quantity = Quantity(name, np.array([_STANDARD_ERRORS * math.sqrt(variance)]), **traits)
        if math.isfinite(width):
            quantity = _Bounded(name, np.ones(1), lowest=functional.lowest, width=width, **traits)
        profile, plan = _Profile(self.fit, functional, quantity, self._free), Plan()
        best = settled(profile, profile.initial(), plan)
        curvatures, ratio = best.information[0], self._ratio(found, pushed, variance)
        return Fit(
            profile,
            plan,
            Search(best, tuple(self._rivals(profile))),
            Identification("converged", np.eye(1), curvatures, np.empty((1, 0))),
            Scaling(
                np.diag(curvatures**-0.5),
                np.array([[ratio]]),
                scaling.floor if scaling else 1.0,
                ratio,
                self.fit.few_clusters,
            ),
        )


@contextmanager
def in_the_models_terms(fit: Fit) -> Iterator[None]:
    """So that a higher point on a functional's profile is one that its model can start from."""
    try:
        yield
    except HigherPointError as higher:
        if isinstance(fit.likelihood, _Profile):
            raise HigherPointError(fit.likelihood.inner(higher.point)) from None
        raise
