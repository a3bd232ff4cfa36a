"""What a fit says about its classes, and the criteria that compare numbers of them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.engine.climb import Plan, has_classes
from semimix_cli.engine.likelihood import LatentEvaluation, LatentLikelihood
from semimix_cli.engine.search import for_a_further_class
from semimix_cli.engine.step import free_directions
from semimix_cli.inference.accuracy import allowed_error
from semimix_cli.inference.fit import Fit, find_fit
from semimix_cli.parallel.runner import Runner

# Starts of a search that only words a message:
_FEW_STARTS = 5
_FEWEST_STARTS = 3  # with integrals, where each is dear


@dataclass(frozen=True, eq=False)
class Classification:
    shares: Floats
    sizes: Floats
    mean_posteriors: Floats  # a row for each assigned class
    total_entropy: float
    entropy: float  # rescaled, so that 1 is certain membership


def classification(posteriors: Floats, weights: Floats) -> Classification:
    n_classes = len(posteriors)
    assigned = (posteriors.argmax(axis=0) == np.arange(n_classes)[:, None]) * weights
    sizes = assigned.sum(axis=1)
    total = -float((posteriors * np.log(np.maximum(posteriors, 1e-300))).sum(axis=0) @ weights)
    return Classification(
        posteriors @ weights / weights.sum(),
        sizes,
        assigned @ posteriors.T / np.where(sizes > 0, sizes, np.nan)[:, None],
        total,
        1 - total / (float(weights.sum()) * math.log(n_classes)),
    )


def classify_fit(fit: Fit) -> Classification | None:
    if not has_classes(fit.likelihood):
        return None
    return classification(fit.posteriors(), fit.likelihood.dataset.weights)


def criteria(fit: Fit, classes: Classification | None) -> dict[str, float]:
    """The baseline's jumps are not counted: they are the same in every model being compared."""
    likelihood = fit.likelihood
    n_held = likelihood.space.size - free_directions(fit.best.region.hold_rows(fit.values)).shape[1]
    count = likelihood.degrees_of_freedom(fit.best.quadratic) - n_held
    size = likelihood.effective_size
    deviance = -2 * fit.loglik - likelihood.penalty_at(fit.values)
    bic = deviance + count * math.log(size)
    return {
        "n_parameters": count,
        "aic": deviance + 2 * count,
        "bic": bic,
        "sabic": deviance + count * math.log((size + 2) / 24),
        "icl": bic + (2 * classes.total_entropy if classes else 0.0),
    }


def fit_each(likelihood: LatentLikelihood, plan: Plan, most: int, runner: Runner) -> Iterator[Fit]:
    """Fits with 1 to `most` classes, each of which also starts from the one before."""
    fewer: LatentEvaluation | None = None
    for n_classes in range(1, most + 1):
        model = likelihood.with_classes(n_classes)
        fit = find_fit(model, plan.unlabelled(model.space), runner, fewer)
        if fewer is not None:
            plan = for_a_further_class(plan, fit.loglik - fewer.loglik)
        fewer = cast(LatentEvaluation, fit.best.evaluation)
        yield fit


def classes_supported(fit: Fit, runner: Runner) -> int:
    """The largest smaller number of classes that the data can tell apart."""
    likelihood = cast(LatentLikelihood, fit.likelihood)
    most, same = _FEW_STARTS, 1e-4
    if not likelihood.is_exact:
        most, same = _FEWEST_STARTS, allowed_error(likelihood)
    plan, supported = replace(fit.plan, algorithm="newton", starts=min(fit.plan.starts, most)), 1
    for n_classes, smaller in enumerate(
        fit_each(likelihood, plan, likelihood.n_classes - 1, runner), 1
    ):
        if smaller.identification.is_usable:
            supported = n_classes
        if smaller.loglik > fit.loglik - same:
            break
    return supported
