"""What a user must be told about a fit."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from semimix_cli.inference.calibration import Calibration
from semimix_cli.inference.classes import Classification
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.identification import close_classes
from semimix_cli.inference.resampling import Resamples
from semimix_cli.inference.variance import Variance
from semimix_cli.models.blueprint import Blueprint
from semimix_cli.records import Notice

_SMALL_CLASS = 10  # expected subjects
_FEW_CLUSTERS = 20
_RARE_LEVEL = 5  # answers
_RUNAWAY = 100.0  # in internal coordinates

NO_LR = Notice(
    code="no_lr_intervals",
    message="Likelihood-ratio intervals are left out: with clusters or sampling weights the "
    "statistic is not chi-square. Use the Wald intervals, or `ci --method bootstrap` or "
    "`calibrated`.",
)
REFITTED = Notice(
    code="refitted",
    message="A profile likelihood rose above the maximum that the starts had found, so the fit "
    "was redone from there. Raise fit.starts to be surer that this maximum is the highest.",
)


def _failure(fit: Fit, supported: int | None) -> Notice:
    found = fit.identification
    run = np.abs(fit.values - fit.likelihood.space.initial)
    if found.status == "not_converged" and run.max(initial=0) > _RUNAWAY:
        return Notice(
            code="runaway_estimate",
            message=f"The estimate of {fit.likelihood.space.keys[run.argmax()]} is heading for "
            "infinity and has outgrown the arithmetic. The covariate orders the outcomes almost "
            "perfectly, as one derived from follow-up does. Remove it, or correct its wild values.",
        )
    if found.status == "not_converged":
        return Notice(
            code="not_converged",
            message=f"No maximum was reached in {fit.best.iterations} iterations (Newton "
            f"decrement {fit.best.decrement:.2g}). Raise fit.max_iterations or fit.starts, give "
            "values in fit.start, or simplify the model.",
        )
    if supported is not None:
        reason = "one is empty or the same as another"
        if not found.collapsed:
            reason = f"the likelihood is flat in {', '.join(found.undetermined)}"
        return Notice(
            code="too_many_classes",
            message=f"The data cannot tell this many classes apart: {reason}. They support "
            f"{supported}; `semimix select` compares numbers of classes.",
        )
    return Notice(
        code="not_identified",
        message=f"The likelihood is flat in {', '.join(found.undetermined) or 'some direction'}, "
        "so the data do not determine the model. Remove or fix one of these parameters.",
    )


def _boundaries(fit: Fit) -> Iterator[Notice]:
    found = fit.identification
    for name, sign in found.infinite.items():
        yield Notice(
            code="infinite_estimate",
            message=f"The estimate of {name} is {'plus' if sign > 0 else 'minus'} infinity: the "
            "likelihood keeps rising that way, as when a group has no events or only events, or "
            "never gives some answer. It has no standard error; use its one-sided "
            "likelihood-ratio interval.",
        )
    if found.undetermined:
        yield Notice(
            code="undetermined",
            message="With an infinite estimate the data do not determine "
            f"{', '.join(found.undetermined)}.",
        )
    if found.constrained:
        yield Notice(
            code="on_constraint",
            message=f"The order constraint binds for {', '.join(found.constrained)}: each ties "
            "with a neighbour or an end of its range. Standard errors take the tie as known, and "
            "likelihood-ratio intervals do not. Levels with tied scores (phi) could be merged.",
        )


def fit_notices(
    fit: Fit,
    classes: Classification | None,
    supported: int | None,
    class_names: tuple[str, ...] = (),
) -> Iterator[Notice]:
    if not fit.identification.is_usable:
        yield _failure(fit, supported)
        return
    yield from _boundaries(fit)
    for names in close_classes(fit.best, fit.identification.covariance):
        yield Notice(
            code="close_classes",
            message=f"{' and '.join(names if len(names) > 1 else ('0', *names))} are within two "
            "standard errors of each other, so these two classes could be numbered the other "
            "way. Intervals for a class's own parameters take the numbering as known.",
        )
    if fit.search.starts_tried > 1 and fit.search.starts_at_best == 1:
        yield Notice(
            code="single_best_start",
            message=f"Only one of {fit.search.starts_tried} starts reached this maximum, so a "
            "higher one may exist. Raise fit.starts.",
        )
    if classes is not None:
        expected = classes.shares * fit.likelihood.dataset.weights.sum()
        if expected.min() < _SMALL_CLASS:
            smallest = int(expected.argmin())
            which = f"The {class_names[smallest]} class" if class_names else f"Class {smallest + 1}"
            yield Notice(
                code="small_class",
                message=f"{which} holds about {expected.min():.1f} "
                "subjects, too few for its standard errors to be trusted.",
            )
    cluster = fit.likelihood.dataset.cluster
    if cluster is not None and (count := len(np.unique(cluster))) < _FEW_CLUSTERS:
        yield Notice(
            code="few_clusters",
            message=f"With only {count} clusters, robust standard errors tend to be too small.",
        )


def blueprint_notices(blueprint: Blueprint) -> Iterator[Notice]:
    wild = {c.name: c.wild_value for c in blueprint.covariates if c.wild_value is not None}
    for name, value in wild.items():
        yield Notice(
            code="wild_value",
            message=f"{name} has the value {value:g}, far from all the rest, which can decide its "
            "coefficient. If that is a code for no value, list it under `missing`.",
        )

    for scale in blueprint.items.scales if blueprint.items else ():
        for end in (0, -1) if len(scale.levels) > 2 else ():
            if scale.counts[end] < _RARE_LEVEL:
                yield Notice(
                    code="rare_level",
                    message=f"Level {scale.levels[end]} of {scale.name or 'the items'} was given "
                    f"only {scale.counts[end]} times. The end levels set the scale of every item "
                    "parameter, so these are poorly determined. Merge it with its neighbour.",
                )


def limit_failed(name: str) -> Notice:
    message = f"A limit is missing: the profile of {name} could not be followed that far."
    return Notice(code="limit_failed", message=message)


def calibration_notices(calibration: Calibration, count: int) -> Iterator[Notice]:
    if calibration.n_failed:
        yield Notice(
            code="failed_resamples",
            message=f"Of {count} resamples, {calibration.n_failed} gave no fit and are left out.",
        )
    if names := calibration.irregular:
        outcome = "There is no calibrated interval; use --method bootstrap."
        if names[0] in calibration.scales:
            outcome = "The interval keeps the usual chi-square cut-off."
        yield Notice(
            code="not_calibrated",
            message=f"The bootstrap cannot calibrate {', '.join(names)}: the estimate is "
            f"infinite, undetermined or on a constraint. {outcome}",
        )


def resample_notices(resamples: Resamples) -> Iterator[Notice]:
    n_lost = int((~np.isfinite(resamples.shown)).any(axis=1).sum())
    total = resamples.n_failed + len(resamples.shown)
    if resamples.n_failed or n_lost:
        yield Notice(
            code="failed_resamples",
            message=f"Of {total} resamples, {resamples.n_failed} gave no fit and are left out, "
            f"and {n_lost} gave an infinite estimate, which counts in intervals but not in "
            "standard errors.",
        )


def variance_notices(variance: Variance) -> Iterator[Notice]:
    if variance.method == "plugin":
        yield Notice(
            code="plugin_variance",
            message="The plugin standard errors hold the class probabilities fixed and leave the "
            "shares out, so they are too small when classes overlap. Use them only to reproduce "
            "published work.",
        )
    if np.isnan(variance.internal).any():
        yield Notice(
            code="no_variance",
            message=f"Too few subjects or resamples for {variance.method} standard errors.",
        )
    if variance.resamples is not None:
        yield from resample_notices(variance.resamples)
