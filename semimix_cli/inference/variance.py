"""The covariance of the estimates, by each method."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from semimix_cli.arrays import Floats, row_sums_by
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.likelihood import UndefinedError
from semimix_cli.engine.quantities import Quantity
from semimix_cli.engine.region import Hold
from semimix_cli.engine.step import InfeasibleError, free_directions, principal_axes
from semimix_cli.errors import InputError
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.path import follow
from semimix_cli.inference.resampling import Resamples, bootstrap
from semimix_cli.inference.scaling import Scaling
from semimix_cli.parallel.runner import Runner

_LOPSIDED = 4.0
_FEW_CLUSTERS = 100


@dataclass(frozen=True, eq=False)
class Variance:
    method: str
    internal: Floats  # in internal coordinates
    reported: Floats  # of the reported parameters; NaN for those that have none
    resamples: Resamples | None = None

    @property
    def errors(self) -> Floats:
        return np.sqrt(np.maximum(np.diag(self.reported), 0))


def is_design_based(dataset: Dataset) -> bool:
    """Whether the likelihood is only a working one, whatever the outcomes are."""
    return dataset.cluster is not None or dataset.sampling_weights is not None


def few_clusters(dataset: Dataset) -> int | None:
    """Their number, if it is small enough for intervals to take Student's law."""
    count = 0 if dataset.cluster is None else len(np.unique(dataset.cluster))
    return count if 1 < count < _FEW_CLUSTERS else None


def weights_ratio(dataset: Dataset) -> float:
    """A mean's true variance over the one that takes its sampling weights for counts."""
    return float(dataset.weights @ (dataset.weights / dataset.copies) / dataset.weights.sum())


def weighted_scores(scores: Floats, dataset: Dataset) -> Floats:
    """So that, summed within units, their outer products add up to the variance of the total."""
    weights = dataset.weights
    if dataset.cluster is None and dataset.frequency is not None:
        weights = weights / np.sqrt(dataset.frequency)  # the copies of a row are independent
    return scores * weights


def score_products(scores: Floats, dataset: Dataset) -> Floats:
    """The sum of outer products over independent units."""
    scores = weighted_scores(scores, dataset)
    if dataset.unit is not None:
        scores = row_sums_by(dataset.unit, scores)
    return scores @ scores.T


def inverse_on(axes: Floats, matrix: Floats) -> Floats:
    curvatures, axes = principal_axes(matrix, axes)
    if curvatures.min(initial=1) <= 1e-13 * curvatures.max(initial=0):
        return np.full(matrix.shape, np.nan)
    return (axes / curvatures) @ axes.T


def _efficient_products(fit: Fit) -> Floats:
    return score_products(fit.scores, fit.likelihood.dataset)


def _observed(fit: Fit) -> Floats:
    return fit.identification.covariance


def _score(fit: Fit) -> Floats:
    return inverse_on(fit.identification.axes, _efficient_products(fit))


def _sandwich(fit: Fit) -> Floats:
    if fit.scaling is not None:
        return fit.scaling.root @ fit.scaling.ratios @ fit.scaling.root.T
    bread = fit.identification.covariance
    return bread @ _efficient_products(fit) @ bread


def with_scaling(fit: Fit, never_below_one: bool, by_student: bool) -> Fit:
    """The fit with its likelihood ratios scaled by the sandwich variance."""
    dataset, found = fit.likelihood.dataset, fit.identification
    root = found.axes / np.sqrt(found.curvatures)
    allowance = 1.0
    if never_below_one and fit.likelihood.space.folds:
        # The fit has shrunk the scores, and with random effects it has many parameters to do it.
        n_units = int(dataset.copies.sum() if dataset.unit is None else dataset.unit.max() + 1)
        allowance = n_units / max(n_units - root.shape[1], n_units / 2)
    ratios = allowance * (root.T @ _efficient_products(fit) @ root)
    typical = max(float(np.trace(ratios)) / max(len(ratios), 1), weights_ratio(dataset))
    floor = 1.0 if never_below_one and dataset.sampling_weights is None else 1e-6 * typical
    few = few_clusters(dataset) if by_student else None
    return replace(fit, scaling=Scaling(root, ratios, floor, typical, few, allowance))


def _plugin(fit: Fit) -> Floats:
    found = fit.best.evaluation.plugin_scores()
    if found is None:
        raise InputError(
            "inference.se: plugin is defined only for right-censored Cox hazards, without random "
            "effects, on one step baseline. Use observed or score."
        )
    scores, covered = found
    axes = fit.identification.axes
    axes = axes @ free_directions(
        np.where(np.abs(left_out := np.delete(axes, covered, axis=0)) > 1e-12, left_out, 0)
    )
    return inverse_on(axes, score_products(scores, fit.likelihood.dataset))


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
    except InfeasibleError, UndefinedError:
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
        scales[scales == 1] = runner.map(
            _curvature_ratio, fit, names, "Profile curvatures", is_large=fit.is_large
        )
    reported = variance.reported * np.outer(scales, scales)
    return Variance(method, variance.internal, reported, variance.resamples)


def sandwich_or_observed(fit: Fit) -> Floats:
    """Whichever the fit's likelihood ratios go with, in internal coordinates."""
    return _sandwich(fit) if fit.scaling else _observed(fit)


def sandwich_variance(fit: Fit) -> Variance:
    return estimate_variance(fit, "sandwich", Runner(), 0)
