"""A fit together with its spec, its data and its result."""

from __future__ import annotations

import platform
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import scipy

from semimix_cli import __version__
from semimix_cli.chi_square import normal_limit
from semimix_cli.inference.classes import Classification, classes_supported, classify_fit, criteria
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.variance import Variance, default_method, estimate_variance
from semimix_cli.models.curves import baselines
from semimix_cli.models.model import Model
from semimix_cli.models.population import Population
from semimix_cli.models.saved import SavedModel
from semimix_cli.output.result import Baseline, FitResult, Origin
from semimix_cli.parallel.runner import Runner
from semimix_cli.spec.schema import Spec
from semimix_cli.workflow import estimates, notices

if TYPE_CHECKING:
    from semimix_cli.data.loading import Loaded


@dataclass(frozen=True, eq=False)
class Fitted:
    spec: Spec
    loaded: Loaded
    fit: Fit
    variance: Variance | None  # None when the fit failed
    result: FitResult

    @property
    def model(self) -> Model:
        return model_of(self.fit)

    @property
    def population(self) -> Population:
        return population_of(self.fit)


def model_of(fit: Fit) -> Model:
    """The inference knows it only as a likelihood."""
    return cast(Model, fit.likelihood)


def population_of(fit: Fit) -> Population:
    return Population(model_of(fit).structure, fit.values, fit.best.evaluation.estimate())


def class_summary(classes: Classification, names: tuple[str, ...]) -> dict[str, Any]:
    return {
        "names": names,
        "shares": classes.shares.tolist(),
        "sizes": classes.sizes.tolist(),
        "entropy": classes.entropy,
        "mean_posteriors": _table(classes.mean_posteriors),
    }


def _table(matrix: np.ndarray) -> list[list[float | None]]:
    return np.where(np.isfinite(matrix), matrix, np.array(None)).tolist()


def smooths(fit: Fit, variance: Variance | None, level: float) -> dict[str, dict[str, Any]]:
    covariance = variance.internal if variance else None
    return model_of(fit).curves(fit.values, fit.best.quadratic, covariance, normal_limit(level))


def summarise(spec: Spec, origin: Origin, loaded: Loaded, fit: Fit, runner: Runner) -> Fitted:
    """The result with standard errors and Wald intervals."""
    model, best, inference = model_of(fit), fit.best, spec.inference
    usable = fit.identification.is_usable
    method = inference.se or default_method(type(model), model.dataset)
    variance = estimate_variance(fit, method, runner, inference.resamples) if usable else None
    classes, supported = classify_fit(fit), None
    if fit.identification.status == "not_identified" and spec.classes > 1:
        supported = classes_supported(fit, runner)
    warnings = [*loaded.notices, *notices.blueprint_notices(model.structure.blueprint)]
    warnings += notices.fit_notices(fit, classes, supported, model.structure.blueprint.class_names)
    if variance is not None:
        warnings += notices.variance_notices(variance)
    baseline = best.evaluation.estimate(best.quadratic if usable else None)
    saved = SavedModel(
        model.structure.blueprint,
        fit.values,
        variance.internal if variance else None,
        baseline,
        fit.identification.flat_axes,
        tuple(point.values for point in fit.rival_points),
    )
    listed = estimates.parameters(fit, variance, inference.level)
    curves = baselines(Population(model.structure, fit.values, baseline), model.dataset)
    fields = {
        "model": spec.model,
        "status": fit.identification.status,
        "loglik": fit.loglik,
        "loglik_kind": model.kind,
        "n_subjects": loaded.provenance.n_subjects,
        "n_events": loaded.provenance.n_events,
        "n_classes": spec.classes,
        "level": inference.level,
        "se_method": method,
        "parameters": listed,
        "ratios": estimates.ratios(fit, variance, listed, inference.level),
        "warnings": warnings,
        "criteria": criteria(fit, classes),
        "classes": classes and class_summary(classes, model.structure.blueprint.class_names),
        "convergence": {
            "algorithm": fit.plan.algorithm if classes else "newton",
            "iterations": best.iterations,
            "newton_decrement": best.decrement,
            "starts_tried": fit.search.starts_tried,
            "starts_at_best": fit.search.starts_at_best,
            "screened_on": fit.search.screened_on,
            "classes_supported": supported,
        },
        "smooths": smooths(fit, variance, inference.level),
        "covariance": variance and {"names": list(listed), "matrix": _table(variance.reported)},
        "data": loaded.provenance,
        "origin": origin,
        "spec": spec.model_dump(mode="json"),
        "seed": fit.plan.seed,
        "versions": {
            "semimix": __version__,
            "python": platform.python_version(),
            "numpy": np.__version__,
            "scipy": scipy.__version__,
        },
        "baseline": [Baseline.model_construct(**curve) for curve in curves],
        "state": saved.to_state(),
        **(model.checks(best.evaluation, best.quadratic) if usable else {}),
    }
    return Fitted(spec, loaded, fit, variance, FitResult.model_validate(fields))
