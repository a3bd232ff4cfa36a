"""Compare numbers of classes, by information criteria and by the parametric bootstrap."""

from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from semimix_cli.checks.examined import model_of
from semimix_cli.data.loaded import Loaded
from semimix_cli.engine.climb import Plan
from semimix_cli.engine.likelihood import LatentLikelihood, UndefinedError
from semimix_cli.errors import InputError
from semimix_cli.inference.classes import classify_fit, criteria, fit_each
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.variance import is_design_based
from semimix_cli.latent.build import build
from semimix_cli.latent.mixture import Mixture
from semimix_cli.outcomes.outcome import settled_keys
from semimix_cli.output.selection import CRITERIA, BootstrapTest, Candidate, Selection
from semimix_cli.output.status import FAILED_STATUSES
from semimix_cli.parallel.runner import Runner
from semimix_cli.records import Notice
from semimix_cli.spec.schema import Spec
from semimix_cli.workflow.fitting import plan_of, simplified_without_classes
from semimix_cli.workflow.notices import blueprint_notices, fit_notices
from semimix_cli.workflow.performance import share
from semimix_cli.workflow.truth import Truth, draw_for, fitted_truth

_START_UNUSED = Notice(
    code="start_unused",
    message="fit.start is not used: its values belong to one number of classes.",
)
_WORKING_LIKELIHOOD = Notice(
    code="working_likelihood",
    message="The criteria take subjects as independent and weights as counts, so with clusters or "
    "sampling weights they are only a rough guide.",
)


def _candidate(fit: Fit, n_classes: int) -> Candidate:
    classes, everybody = classify_fit(fit), fit.likelihood.dataset.weights.sum()
    smallest = classes.shares.argmin() if classes else 0
    return Candidate.model_validate(
        {
            "classes": n_classes,
            "status": fit.identification.status,
            "loglik": fit.loglik,
            **criteria(fit, classes),
            "entropy": classes and classes.entropy,
            "smallest_share": classes.shares[smallest] if classes else 1.0,
            "smallest_size": classes.sizes[smallest] if classes else everybody,
            "starts_tried": fit.search.starts_tried,
            "starts_at_best": fit.search.starts_at_best,
        }
    )


def _statistic(fewer: Fit, more: Fit) -> float:
    return max(2 * (more.loglik - fewer.loglik), 0.0)


def _null_statistic(shared: tuple[Truth, Plan, int], number: int) -> float | None:
    """By the same search as on the real data. A collapsed class is to be expected here."""
    truth, plan, n_classes = shared
    draw, seed = draw_for(truth.sampler, truth.n, (plan.seed, n_classes, number))
    dataset = draw.dataset
    if dataset.n_events == 0:
        return None
    try:
        origins = truth.sampler.population.structure.blueprint.origins
        model = cast(LatentLikelihood, build(truth.spec, dataset, origins))
        *_, fewer, more = fit_each(model, replace(plan, seed=seed), n_classes, Runner())
    except InputError, UndefinedError:
        return None
    stalled = any(fit.identification.status == "not_converged" for fit in (fewer, more))
    return None if stalled else _statistic(fewer, more)


def _test(truth: Truth, plan: Plan, statistic: float, draws: int, runner: Runner) -> BootstrapTest:
    n_classes = truth.sampler.population.n_classes + 1
    label = f"Draws, {n_classes - 1} against {n_classes} classes"
    shared, key = (truth, plan, n_classes), truth.resume_key(n_classes)
    drawn = runner.map(_null_statistic, shared, range(draws), label, resume_key=key)
    failed = drawn.count(None)
    extreme = 1 + sum(null >= statistic for null in drawn if null is not None)
    tail = share(extreme, 1 + draws - failed) if failed < draws else None
    return BootstrapTest(
        statistic=statistic,
        p_value=tail.value if tail else None,
        mc_error=tail.mc_error if tail else None,
        p_value_at_most=(extreme + failed) / (1 + draws),
        draws=draws,
        failed=failed,
    )


def _notices(fit: Fit, row: Candidate, is_tested: bool) -> Iterator[Notice]:
    found = list(fit_notices(fit, classify_fit(fit), None))
    if row.status == "not_identified":
        message = "The data cannot tell this many classes apart, so this row cannot be chosen."
        found = found if row.classes == 1 else [Notice(code="too_many_classes", message=message)]
    elif is_tested and row.bootstrap is None:
        message = "There is no bootstrap test: it needs usable fits with this many and one fewer."
        found.append(Notice(code="no_bootstrap_test", message=message))
    if row.bootstrap and row.bootstrap.failed:
        message = (
            f"{row.bootstrap.failed} of {row.bootstrap.draws} draws gave no statistic. Were they "
            f"all extreme, p would be {row.bootstrap.p_value_at_most:.3f}."
        )
        found.append(Notice(code="draws_failed", message=message))
    classes = "1 class" if row.classes == 1 else f"{row.classes} classes"
    return (Notice(code=n.code, message=f"With {classes}: {n.message}") for n in found)


def select_classes(
    spec: Spec, loaded: Loaded, numbers: range, draws: int | None, runner: Runner
) -> Selection:
    """`spec` must have at least as many classes as are compared, and two or more."""
    model = cast(Mixture, build(spec, loaded.dataset))
    plan, robust = plan_of(spec, model.space), is_design_based(loaded.dataset)
    if bound := [name for name in plan.fixed if name not in plan.unlabelled(model.space).fixed]:
        raise InputError(
            f"fit.fixed holds {', '.join(bound)}, whose meaning changes with the number of "
            "classes. Remove it to compare numbers of classes."
        )
    if draws and robust:
        raise InputError(
            "The bootstrap test is not valid with clusters or sampling weights. Leave out "
            "--bootstrap."
        )
    try:
        model = cast(Mixture, simplified_without_classes(spec, model, runner))
        plan = plan_of(spec, model.space)
        spec = spec.setting({"fit.fixed": dict(plan.fixed)})  # for the draws too
        fits = list(fit_each(model, plan, numbers[-1], runner))
    except UndefinedError:
        raise InputError(
            "The likelihood cannot be computed at any starting point. Check fit.fixed, and that "
            "no covariate is extreme."
        ) from None
    warnings = [
        *loaded.notices,
        *(n for n in blueprint_notices(model.structure.blueprint) if n.code == "faint_effects"),
    ]
    if plan.start:
        warnings.append(_START_UNUSED)
    if robust:
        warnings.append(_WORKING_LIKELIHOOD)
    rows = []
    for n_classes in numbers:
        fit, fewer = fits[n_classes - 1], fits[n_classes - 2]
        row, is_tested = _candidate(fit, n_classes), bool(draws) and n_classes > 1
        if draws and is_tested and fit.identification.is_usable and fewer.identification.is_usable:
            truth = fitted_truth(spec, loaded, fewer)
            row.bootstrap = _test(truth, plan, _statistic(fewer, fit), draws, runner)
        rows.append(row)
        warnings += _notices(fit, row, is_tested)
    usable = [row for row in rows if row.status not in FAILED_STATUSES]

    return Selection(
        model=spec.model,
        n_subjects=loaded.provenance.n_subjects,
        loglik_kind=model.kind,
        ties=settled_keys(model_of(fits[0]).structure.blueprint).get("ties"),
        fits=rows,
        best={
            key: min(((getattr(row, key), row.classes) for row in usable), default=(0, None))[1]
            for key in CRITERIA
        },
        seed=plan.seed,
        data=loaded.provenance,
        warnings=warnings,
    )
