"""Draw many data sets, fit each as a user would, and judge its intervals against the truth."""

import math
from collections.abc import Sequence
from dataclasses import replace

from semimix_cli.checks.examined import Examined
from semimix_cli.data.cohort import Cohort
from semimix_cli.engine.likelihood import UndefinedError
from semimix_cli.errors import InputError
from semimix_cli.inference.fit import Fit, improved
from semimix_cli.inference.points import MOST_REFITS, HigherPointError
from semimix_cli.inference.resampling import FEWEST_FOR_A_MEAN, fewest_for_percentiles
from semimix_cli.inference.variance import is_design_based
from semimix_cli.inference.verdicts import Questions, Verdict, Verdicts, verdicts
from semimix_cli.latent.build import build, model_type
from semimix_cli.outcomes.outcome import residual_checks
from semimix_cli.outcomes.registry import spec_from_mapping
from semimix_cli.output.result import Parameter
from semimix_cli.output.study import Study
from semimix_cli.parallel.runner import Runner
from semimix_cli.records import Notice
from semimix_cli.sampling.sampler import Sampler
from semimix_cli.spec.schema import Spec
from semimix_cli.workflow.estimands import Estimands
from semimix_cli.workflow.fitting import plan_of, supported_fit
from semimix_cli.workflow.names import expand, resampled_only
from semimix_cli.workflow.performance import Outcome, at_size
from semimix_cli.workflow.robustness import reasons_for, settle
from semimix_cli.workflow.targets import check_names
from semimix_cli.workflow.truth import Truth, draw_for, true_estimands

_REFUSED = "refused as `fit` would: "


def _of_estimand(
    estimands: Estimands, name: str, found: Parameter, questions: Questions
) -> dict[str, Verdict]:
    def between(lower: float | None, upper: float | None) -> Verdict:
        lower, upper = -math.inf if lower is None else lower, math.inf if upper is None else upper
        excludes_zero = None if found.p_value is None else not lower <= 0 <= upper
        return Verdict(lower <= questions.true_values[name] <= upper, excludes_zero)

    wald = found.wald_ci and between(*found.wald_ci)._replace(se=found.se)
    given = {f"wald_{method}": wald for method in questions.variances if wald}
    limits = estimands.limits(name, questions.level) if "profile" in questions.methods else None
    if limits and all(limit.kind != "failed" for limit in limits):
        verdict = between(limits[0].value, limits[1].value)
        given["profile"] = verdict._replace(rejects=not verdict.covers)
    return given


def _judged(fit: Fit, questions: Questions, spec: Spec, cohort: Cohort) -> Outcome:
    for _ in range(MOST_REFITS):
        found = fit.identification
        if not found.is_usable:
            return {"failure": found.status}
        examined = Examined(fit, spec, questions.level)
        checks = residual_checks(examined, examined.dataset.visits)  # the others change nothing
        fit, method = settle(fit, spec.inference.se, reasons_for(examined.dataset, checks))
        estimands = Estimands(spec, cohort, fit)
        averages = {
            n: estimands.parameter(n, questions.level)
            for n in estimands.names
            if n in questions.true_values
        }
        own = {
            n: v for n, v in questions.true_values.items() if n in fit.likelihood.space.quantities
        }
        try:
            answers: Verdicts = {name: {} for name in questions.true_values}
            answers |= verdicts(fit, replace(questions, true_values=own), method)
            answers |= {n: _of_estimand(estimands, n, p, questions) for n, p in averages.items()}
        except HigherPointError as higher:
            fit = improved(fit, higher.point)
            continue
        shown, lost = fit.likelihood.space.shown(fit.values), found.lost | fit.held

        estimates = {name: shown[name] for name in own if name not in lost}
        estimates |= {name: p.estimate for name, p in averages.items() if p.estimate is not None}
        return {"status": found.status, "estimates": estimates, "verdicts": answers}
    return {"failure": "the profile kept finding higher maxima"}


def _outcome(shared: tuple[Sampler, Questions, int, int], number: int) -> Outcome:
    sampler, questions, seed, n = shared
    draw, own_seed = draw_for(sampler, n, (seed, n, number))
    spec, dataset = sampler.spec, draw.dataset
    events = {"events": dataset.n_events if dataset.follow_up else None}
    if obstacle := next(dataset.obstacles(spec), None):
        return events | {"failure": _REFUSED + ": ".join(obstacle)}
    try:
        try:
            model = build(spec, dataset, sampler.population.structure.blueprint.origins)
        except InputError as refusal:  # of this draw's data; any later one is of the question
            return events | {"failure": _REFUSED + refusal.problems[0]}
        return events | _judged(
            supported_fit(spec, model, Runner(), own_seed), questions, spec, draw.cohort
        )
    except UndefinedError:
        return events | {"failure": "the likelihood could not be computed"}


def _true_values(truth: Truth, names: Sequence[str], is_resampled: bool) -> dict[str, float]:
    space, fixed = truth.sampler.population.structure.space, truth.spec.fit.fixed
    plan_of(truth.spec, space)
    check_names(truth.spec, space)
    averages = true_estimands(truth)
    chosen = expand(names or ["effects"], space, "--param", list(averages))
    if is_resampled:
        chosen = resampled_only(chosen, list(averages), are_named=bool(names))
    known = truth.values | averages
    values = {name: known[name] for name in chosen or space.quantities if name not in fixed}
    if lost := [name for name, value in values.items() if value is None]:
        raise InputError(
            f"The fit has no finite value of {', '.join(lost)} to take as true. Name other "
            "parameters with --param."
        )
    if not values:
        raise InputError("There is no free parameter to study. Name one that is not in fit.fixed.")
    return {name: value for name, value in values.items() if value is not None}


def questions_for(
    truth: Truth,
    names: Sequence[str] = (),
    variances: Sequence[str] = (),
    methods: Sequence[str] = (),
    level: float | None = None,
    resamples: int | None = None,
) -> Questions:
    """What is left out is what `fit` would report."""
    spec, sampler = truth.spec, truth.sampler
    for variance in variances:
        try:
            spec_from_mapping(spec.model_dump(mode="json"), [f"inference.se={variance}"])
        except InputError as error:
            raise InputError(f"--se {error.problems[0].partition('inference.se ')[2]}") from None
    specimen = draw_for(sampler, 2, [0])[0].dataset
    usual = model_type(sampler.population.structure.blueprint).default_variance
    if is_design_based(specimen):
        usual = "sandwich"
    methods = methods or ["profile"]
    questions = Questions(
        _true_values(truth, names, bool({"bootstrap", "calibrated"} & set(methods))),
        level or spec.inference.level,
        tuple(dict.fromkeys(variances or [spec.inference.se or usual])),
        tuple(dict.fromkeys(method for method in methods if method != "wald")),
        resamples or spec.inference.resamples,
        follows_the_fit=not variances,
    )
    if resamples and not _resamples(questions):
        raise InputError("--resamples needs --se bootstrap, or --method bootstrap or calibrated.")
    needed = FEWEST_FOR_A_MEAN
    if "bootstrap" in methods:
        needed = max(fewest_for_percentiles(questions.level), needed)
    if _resamples(questions) and questions.resamples < needed:
        raise InputError(f"{questions.resamples} resamples are too few. Ask for at least {needed}.")
    return questions


def _resamples(questions: Questions) -> bool:
    return bool({"bootstrap", "calibrated"} & {*questions.variances, *questions.methods})


def run_study(
    truth: Truth, questions: Questions, sizes: Sequence[int], draws: int, seed: int, runner: Runner
) -> Study:
    results, warnings = [], list(truth.warnings)
    for n in dict.fromkeys(sizes):
        shared, key = (truth.sampler, questions, seed, n), truth.resume_key(questions, seed, n)
        outcomes = runner.map(_outcome, shared, range(draws), f"Draws, n = {n:,}", resume_key=key)
        results.append(at_size(n, outcomes, questions))
        if failed := draws - results[-1].usable:
            message = (
                f"At n = {n:,}, {failed:,} of {draws:,} draws gave no usable fit. Bias and spread "
                "describe the others."
            )
            warnings.append(Notice(code="draws_failed", message=message))
    return Study(
        model=truth.spec.model,
        source=truth.source,
        seed=seed,
        draws=draws,
        level=questions.level,
        resamples=questions.resamples if _resamples(questions) else None,
        sizes=results,
        warnings=warnings,
    )
