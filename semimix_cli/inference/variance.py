"""The covariance of the estimates, by each method."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Floats, sums_by
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.likelihood import Likelihood, UndefinedError
from semimix_cli.engine.space import Hold, Quantity
from semimix_cli.engine.step import InfeasibleError, free_directions
from semimix_cli.errors import InputError
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.path import follow
from semimix_cli.inference.resampling import Resamples, bootstrap
from semimix_cli.parallel.runner import Runner

_LOPSIDED = 4.0


@dataclass(frozen=True, eq=False)
class Variance:
    method: str
    internal: Floats  # in internal coordinates
    reported: Floats  # of the reported parameters; NaN for those that have none
    resamples: Resamples | None = None

    @property
    def errors(self) -> Floats:
        return np.sqrt(np.maximum(np.diag(self.reported), 0))


def is_robust(dataset: Dataset) -> bool:
    """Whether the likelihood is only a working one, so that its curvature and ratios mislead."""
    return dataset.cluster is not None or dataset.sampling_weights is not None


def default_method(kind: type[Likelihood], dataset: Dataset) -> str:
    return "sandwich" if is_robust(dataset) else kind.default_variance


def score_products(scores: Floats, dataset: Dataset) -> Floats:
    """The sum of outer products over independent units."""
    unit, weights = dataset.unit, dataset.weights
    if dataset.cluster is None and dataset.frequency is not None:
        weights = weights / np.sqrt(dataset.frequency)  # the copies of a row are independent
    scores = scores * weights
    if unit is not None and len(scores):
        scores = np.array([sums_by(unit, row) for row in scores])
    return scores @ scores.T


def _inverse_on(axes: Floats, matrix: Floats) -> Floats:
    curvatures, rotation = np.linalg.eigh(axes.T @ matrix @ axes)
    if curvatures.min(initial=1) <= 1e-13 * curvatures.max(initial=0):
        return np.full(matrix.shape, np.nan)
    return (axes @ rotation / curvatures) @ (axes @ rotation).T


def _efficient_products(fit: Fit) -> Floats:
    return score_products(fit.best.evaluation.scores(fit.best.quadratic), fit.likelihood.dataset)


def _observed(fit: Fit) -> Floats:
    return fit.identification.covariance


def _score(fit: Fit) -> Floats:
    return _inverse_on(fit.identification.axes, _efficient_products(fit))


def _sandwich(fit: Fit) -> Floats:
    bread = fit.identification.covariance
    return bread @ _efficient_products(fit) @ bread


def _plugin(fit: Fit) -> Floats:
    found = fit.best.evaluation.plugin_scores()
    if found is None:
        raise InputError(
            "inference.se: plugin is defined only for right-censored Cox hazards on one step "
            "baseline. Use observed or score."
        )
    scores, covered = found
    axes = fit.identification.axes
    axes = axes @ free_directions(
        np.where(np.abs(left_out := np.delete(axes, covered, axis=0)) > 1e-12, left_out, 0)
    )
    return _inverse_on(axes, score_products(scores, fit.likelihood.dataset))


_CLOSED_FORMS: dict[str, Callable[[Fit], Floats]] = {
    "observed": _observed,
    "score": _score,
    "sandwich": _sandwich,
    "plugin": _plugin,
    "curvature": _observed,
}


def _fall(fit: Fit, quantity: Quantity, step: float) -> float | None:
    value = quantity.value(fit.values) + step
    if not quantity.lower <= value <= quantity.upper:
        return None
    try:
        point = follow(fit.likelihood, fit.best, fit.best.region, [Hold(quantity, value)], 1e-2)
    except (InfeasibleError, UndefinedError):
        return None
    return fit.best.peak - point.peak


def _curvature_ratio(fit: Fit, name: str) -> float:
    """The standard error from second differences one standard error apart, over the exact one."""
    quantity = fit.likelihood.space.quantities[name]
    gradient = quantity.gradient(fit.values)
    step = math.sqrt(gradient @ fit.identification.covariance @ gradient)
    falls = [fall for side in (-1, 1) if (fall := _fall(fit, quantity, side * step)) is not None]
    if len(falls) == 2 and max(falls) > _LOPSIDED * min(falls):
        falls = [min(falls)]  # a wall on one side, as one outlier makes, says nothing of the other
    curvature = 2 * sum(falls) / max(len(falls), 1)
    return 1 / math.sqrt(curvature) if curvature > 0 else math.nan


def _resampled(fit: Fit, resamples: Resamples) -> Variance:
    """From the resamples in which every parameter that the fit determines is finite."""
    finite = np.isfinite(resamples.shown)
    complete = finite[:, fit.free_and_finite()].all(axis=1)
    tables = [resamples.values[complete], np.where(finite, resamples.shown, np.nan)[complete]]
    if complete.sum() < 2:
        tables = [np.full((2, table.shape[1]), np.nan) for table in tables]
    centred = [table - table.mean(axis=0) for table in tables]
    internal, reported = (table.T @ table / (len(table) - 1) for table in centred)
    return Variance("bootstrap", internal, reported, resamples)


def estimate_variance(
    fit: Fit, method: str, runner: Runner, resamples: int, only: Collection[str] | None = None
) -> Variance:
    """With `only`, the other parameters get no standard error, which spares their profiles."""
    space = fit.likelihood.space
    jacobian = space.jacobian(fit.values)
    if method == "bootstrap":
        variance = _resampled(fit, bootstrap(fit, resamples, runner))
    else:
        internal = _CLOSED_FORMS[method](fit)
        variance = Variance(method, internal, jacobian @ internal @ jacobian.T)
    # A bound, or the plug-in's silence about the shares, leaves a variance of zero.
    moves = np.diag(variance.reported) > 1e-20 * (jacobian**2).sum(axis=1)
    scales = np.where(moves & fit.free_and_finite(), 1.0, np.nan)
    if only is not None:
        scales[[name not in only for name in space.quantities]] = np.nan
    if method == "curvature":
        # Each standard error comes from its own profile; the correlations stay the exact ones.
        names = [name for name, scale in zip(space.quantities, scales, strict=True) if scale == 1]
        scales[scales == 1] = runner.map(_curvature_ratio, fit, names, "Profile curvatures")
    reported = variance.reported * np.outer(scales, scales)
    return Variance(method, variance.internal, reported, variance.resamples)
