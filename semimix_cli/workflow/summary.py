"""From a maximum to its result: checks, standard errors and Wald intervals."""

import platform

import numpy as np
import scipy

from semimix_cli import __version__
from semimix_cli.checks.examined import Examined, model_of
from semimix_cli.data.loaded import Loaded
from semimix_cli.inference.classes import classes_supported, classify_fit, criteria
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.variance import estimate_variance
from semimix_cli.latent.saved import SavedModel
from semimix_cli.outcomes.outcome import outcomes_of, residual_checks, settled_keys
from semimix_cli.output.result import FitResult, Origin
from semimix_cli.parallel.runner import Runner
from semimix_cli.spec.schema import Spec
from semimix_cli.workflow import estimates, notices
from semimix_cli.workflow.estimands import Estimands
from semimix_cli.workflow.fitted import Fitted, class_summary, smooths, with_nulls
from semimix_cli.workflow.robustness import design_reasons, reasons_for, robust_record, settle


def summarise(
    spec: Spec, origin: Origin, loaded: Loaded, fit: Fit, runner: Runner, checked: bool = True
) -> Fitted:
    """A saved fit that was made without checks is not `checked`, and so keeps its meaning."""
    model, best, inference = model_of(fit), fit.best, spec.inference
    usable, examined = fit.identification.is_usable, Examined(fit, spec, inference.level)
    blueprint = model.structure.blueprint

    checks, reasons = None, list(design_reasons(model.dataset))
    if checked:
        with runner.stage("Checking the fit"):
            checks = residual_checks(examined)
        reasons = reasons_for(model.dataset, checks)
    method = inference.se or model.default_variance
    if checked or reasons:
        fit, method = settle(fit, inference.se, reasons, checked)
    variance = estimate_variance(fit, method, runner, inference.resamples) if usable else None
    classes, supported = classify_fit(fit), None
    if fit.identification.status == "not_identified" and spec.classes > 1:
        supported = classes_supported(fit, runner)
    warnings = [*loaded.notices, *notices.blueprint_notices(blueprint)]
    warnings += notices.fit_notices(fit, classes, supported)
    if variance is not None:
        warnings += notices.variance_notices(variance)
        warnings += notices.dependence_notices(reasons, method, fit.scaling is not None)
    baseline = best.evaluation.estimate(best.quadratic if usable else None)
    for outcome in outcomes_of(blueprint) if baseline else ():
        baseline = outcome.baseline_to_keep(baseline, fit)
    saved = SavedModel(
        blueprint,
        fit.values,
        variance.internal if variance else None,
        baseline,
        fit.identification.flat_axes,
        tuple(point.values for point in fit.rival_points),
    )
    listed = estimates.parameters(fit, variance, inference.level)

    estimands = Estimands(spec, loaded.cohort, fit)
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
        "robust": robust_record(fit, reasons),
        **settled_keys(blueprint),
        "checks": None if checks is None else {check.key: check.result() for check in checks},
        "parameters": listed | estimands.parameters(inference.level),
        "ratios": estimates.ratios(fit, variance, listed, inference.level),
        "warnings": [*warnings, *estimands.notices()],
        "criteria": criteria(fit, classes),
        "classes": classes and class_summary(classes, blueprint.classes.names),
        "convergence": {
            "algorithm": fit.plan.algorithm if classes else "newton",
            "iterations": best.iterations,
            "newton_decrement": best.decrement,
            "starts_tried": fit.search.starts_tried,
            "starts_at_best": fit.search.starts_at_best,
            "screened_on": fit.search.screened_on,
            "classes_supported": supported,
            "nodes": blueprint.nodes or None,
        },
        "smooths": smooths(fit, variance, inference.level),
        "covariance": variance and {"names": list(listed), "matrix": with_nulls(variance.reported)},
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
        "state": saved.to_state(),
        **examined.own_checks,
    }
    for outcome in outcomes_of(blueprint):
        fields |= outcome.results(examined)
    return Fitted(spec, loaded, fit, variance, FitResult.model_validate(fields), estimands)
