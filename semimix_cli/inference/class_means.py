"""Each class's mean of something that the model may not hold, in a second step after the fit.

If a value is independent of the outcomes given the class and the covariates, its mean given all the
data is the classes' means mixed by the class probabilities. Least squares on those probabilities
then finds the means, whatever the value's distribution.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.engine.likelihood import LatentEvaluation
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.moments import ScoreTest
from semimix_cli.inference.variance import score_products

_STEP = 1e-5  # in internal coordinates


@dataclass(frozen=True, eq=False)
class ClassMeans:
    means: Floats  # (n_values, n_classes)
    covariance: Floats  # of those, row after row

    def contrasts(self, reference: int) -> tuple[Floats, Floats]:
        """Each class less the reference, and the covariance of that."""
        identity = np.eye(self.means.shape[1])
        less = np.kron(np.eye(len(self.means)), identity - identity[reference])
        return self.means - self.means[:, [reference]], less @ self.covariance @ less.T

    def equality(self) -> ScoreTest:
        """Wald's test that the classes are alike in every value."""
        gaps, covariance = self.contrasts(0)
        variances, axes = np.linalg.eigh(covariance)
        kept = variances > 1e-9 * variances[-1] + 1e-300
        statistic = ((gaps.ravel() @ axes[:, kept]) ** 2 / variances[kept]).sum()
        return ScoreTest(float(statistic), int(kept.sum()))


class _SecondStep:
    """Shapes use L for values, K for classes, q for covariates and n for subjects."""

    def __init__(self, posteriors: Floats, weights: Floats, values: Floats, given: Floats) -> None:
        known = ~np.isnan(values[0])
        given = np.nan_to_num(given - np.nanmean(given, axis=1, keepdims=True))
        given = np.vstack([np.ones(len(weights)), given / (given.std(axis=1)[:, None] + 1e-300)])
        shape = (len(posteriors), len(given))
        design = (posteriors[:, None] * given).reshape(-1, len(weights)) * known
        inverse = np.linalg.pinv((design * weights) @ design.T, rtol=1e-11, hermitian=True)
        slopes = (np.nan_to_num(values) * weights) @ design.T @ inverse
        by_class = slopes.reshape(-1, *shape) @ given  # (L, K, n)
        residuals = np.nan_to_num(values) - slopes @ design
        shares = posteriors / (posteriors @ weights)[:, None]
        self.means = (by_class * shares) @ weights
        spread = (by_class - self.means[..., None]) / (posteriors @ weights)[:, None]

        # How each mean follows the normal equations: (K, K, q).
        by_equation = np.einsum(
            "kq,kqj->kj", (shares * weights) @ given.T, inverse.reshape(*shape, -1)
        )
        levers = by_equation @ design
        # A fit shrinks the residuals of the rows that it leans on; this restores them.
        leverage = np.einsum("pn,pn->n", inverse @ design, design) * weights.mean()
        restored = residuals / np.sqrt(1 - np.minimum(leverage, 0.9))
        self.influence = levers * restored[:, None] + spread * posteriors
        self._by_equation = by_equation.reshape(-1, *shape) @ given * (weights * known)
        self._levers, self._spread = levers * weights, spread * weights
        self._residuals, self._by_class = residuals, by_class

    def moved(self, change: Floats) -> Floats:
        """The means' change (L, K) when the class probabilities change by this."""
        by_design = self._residuals @ np.einsum("kjn,jn->nk", self._by_equation, change)
        by_fit = np.einsum("ljn,jn->ln", self._by_class, change) @ self._levers.T
        return by_design - by_fit + np.einsum("lkn,kn->lk", self._spread, change)


def _changes(fit: Fit, posteriors: Floats) -> Iterator[Floats]:
    """Of the class probabilities along each axis of the estimates, with the baseline following."""
    best = fit.best
    for step in _STEP * fit.identification.axes.T:
        nuisance = best.quadratic.follow(step, 0.0)
        point = replace(best.point, values=best.point.values + step, nuisance=nuisance)
        moved = cast(LatentEvaluation, fit.likelihood.evaluate(point)).posteriors()
        yield (moved - posteriors) / _STEP


def class_means(fit: Fit, questions: Sequence[tuple[Floats, Floats]]) -> list[ClassMeans]:
    """For each pair of values (L, n), NaN where missing, and covariates (q, n).

    The variance includes that of the fit's estimates.
    """
    dataset, found, posteriors = fit.likelihood.dataset, fit.identification, fit.posteriors()
    steps = [_SecondStep(posteriors, dataset.weights, *question) for question in questions]
    slopes = [[step.moved(change) for step in steps] for change in _changes(fit, posteriors)]
    shifts = (found.axes / found.curvatures).T @ fit.scores
    described = []
    for index, step in enumerate(steps):
        own = np.reshape([row[index] for row in slopes], (len(shifts), step.means.size))
        influence = step.influence.reshape(step.means.size, -1) + own.T @ shifts
        described.append(ClassMeans(step.means, score_products(influence, dataset)))
    return described
