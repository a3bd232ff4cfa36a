"""What a user must be told about a fit."""

from collections.abc import Iterator

import numpy as np

from semimix_cli.checks.examined import model_of
from semimix_cli.chi_square import residual_df
from semimix_cli.engine.newton import Stop
from semimix_cli.engine.region import folded
from semimix_cli.inference.calibration import Calibration
from semimix_cli.inference.classes import Classification
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.identification import close_classes
from semimix_cli.inference.resampling import Resamples
from semimix_cli.inference.variance import Variance
from semimix_cli.latent.blueprint import Blueprint
from semimix_cli.outcomes.outcome import outcomes_of
from semimix_cli.output.result import Reason
from semimix_cli.records import Notice
from semimix_cli.words import in_prose

_SMALL_CLASS = 10  # expected subjects
_RUNAWAY = 100.0  # in internal coordinates

REFITTED = Notice(
    code="refitted",
    message="A profile likelihood rose above the maximum that the starts had found, so the fit "
    "was redone from there. Raise fit.starts to be surer that this maximum is the highest.",
)

CLASS_RATIOS_LEFT = Notice(
    code="class_ratios_left",
    message="The ratios between classes have only Wald intervals, which weak classes make "
    "unreliable. `semimix ci` adds likelihood-ratio ones, at several times the cost of this fit.",
)


def _failure(fit: Fit, supported: int | None) -> Notice:
    found = fit.identification
    if unidentified := model_of(fit).structure.blueprint.unidentified:
        return unidentified
    if fit.best.stop is Stop.INEXACT:
        return Notice(
            code="inexact_integrals",
            message="The integral over the random effects could not be made accurate enough, as "
            "when a variance is huge beside what each subject's visits say. Remove a term from "
            "`random`.",
        )
    run = np.abs(fit.values - fit.likelihood.space.initial)
    if found.status == "not_converged" and run.max(initial=0) > _RUNAWAY:
        return Notice(
            code="runaway_estimate",
            message=f"The estimate of {fit.likelihood.space.keys[run.argmax()]} is heading for "
            "infinity and has outgrown the arithmetic. The covariate orders the outcomes almost "
            "perfectly, as one derived from follow-up does. Remove it, or correct its wild values.",
        )
    if found.status == "not_converged":
        advice = (
            "The climb stalled, as it does where a covariate has wild values or a class holds "
            "next to nobody. Check the covariates, give values in fit.start, or simplify the model."
        )
        if fit.best.stop is Stop.RAN_OUT:
            advice = "Raise fit.max_iterations, give values in fit.start, or simplify the model."
        return Notice(
            code="not_converged",
            message=f"No maximum was reached in {fit.best.iterations} iterations (Newton "
            f"decrement {fit.best.decrement:.2g}). {advice}",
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
    if is_singular := folded(fit.best.region.folds, fit.values, 0.0):
        edge = (
            f", with {in_prose(list(found.on_edge))} at the end of its range"
            if found.on_edge
            else ""
        )
        yield Notice(
            code="singular_effects",
            message=f"The random effects' covariance is singular{edge}: the subjects differ in "
            "fewer ways than the model allows. The other estimates stand. Fewer terms in "
            "`random` would fit as well.",
        )
    if found.undetermined:
        cause = "a singular covariance" if is_singular else "an infinite estimate"
        yield Notice(
            code="undetermined",
            message=f"With {cause} the data do not determine {', '.join(found.undetermined)}.",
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
            class_names = model_of(fit).structure.blueprint.classes.names
            which = f"The {class_names[smallest]} class" if class_names else f"Class {smallest + 1}"
            yield Notice(
                code="small_class",
                message=f"{which} holds about {expected.min():.1f} "
                "subjects, too few for its standard errors to be trusted.",
            )
    if count := fit.few_clusters:
        yield Notice(
            code="few_clusters",
            message=f"With only {count} clusters, robust standard errors tend to be too small. "
            f"Intervals and tests allow for that, by Student's law on {residual_df(count)} degrees "
            "of freedom.",
        )


def dependence_notices(reasons: list[Reason], method: str, is_scaled: bool) -> Iterator[Notice]:
    findings = {
        "recurrent_events": "Some ids have recurrent events, which are not independent.",
        "dependent_answers": "A subject's answers are more alike than the model allows.",
        "dependent_measurements": "A subject's measurements are more alike, or more varied, than "
        "the model allows.",
    }
    outcome = "Standard errors, intervals and tests are therefore robust."
    if not is_scaled:
        outcome = (
            f"The {method} standard errors that inference.se asks for ignore that, and so do the "
            "LR intervals and tests. Leave the key out for robust ones."
        )
    for reason in (reason for reason in reasons if reason in findings):
        yield Notice(code=reason, message=f"{findings[reason]} {outcome}")


def origin_notices(blueprint: Blueprint) -> Iterator[Notice]:
    if origins := blueprint.origins:
        where = " and ".join(f"{name} = {origin:g}" for name, origin in origins.items())
        yield Notice(
            code="class_origin",
            message=f"Classes are compared at {where}, as zero lies far outside the data.",
        )


def blueprint_notices(blueprint: Blueprint) -> Iterator[Notice]:
    wild = {c.source: c.wild_value for c in blueprint.covariates if c.wild_value is not None}
    for name, value in wild.items():
        yield Notice(
            code="wild_value",
            message=f"{name} has the value {value:g}, far from all the rest, which can decide its "
            "coefficient. If that is a code for no value, list it under `missing`.",
        )
    yield from origin_notices(blueprint)
    for outcome in reversed(outcomes_of(blueprint)):
        yield from outcome.notices()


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
        yield Notice(
            code="not_calibrated",
            message=f"The bootstrap cannot calibrate {', '.join(names)}: the estimate is "
            "infinite, undetermined or on a constraint. The interval keeps the usual cut-off.",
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
