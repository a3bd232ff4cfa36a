"""Draw many data sets, fit each as a user would, and judge its intervals against the truth."""

from collections.abc import Sequence

from semimix_cli.checks.examined import Examined
from semimix_cli.engine.likelihood import UndefinedError
from semimix_cli.errors import InputError
from semimix_cli.inference.fit import Fit, improved
from semimix_cli.inference.points import MOST_REFITS, HigherPointError
from semimix_cli.inference.resampling import FEWEST_FOR_A_MEAN, fewest_for_percentiles
from semimix_cli.inference.variance import is_design_based
from semimix_cli.inference.verdicts import Questions, verdicts
from semimix_cli.latent.build import build, model_type
from semimix_cli.outcomes.outcome import residual_checks
from semimix_cli.outcomes.registry import spec_from_mapping
from semimix_cli.output.study import Study
from semimix_cli.parallel.runner import Runner
from semimix_cli.records import Notice
from semimix_cli.sampling.sampler import Sampler
from semimix_cli.spec.schema import Spec
from semimix_cli.workflow.fitting import plan_of, supported_fit
from semimix_cli.workflow.names import expand
from semimix_cli.workflow.performance import Outcome, at_size
from semimix_cli.workflow.robustness import reasons_for, settle
from semimix_cli.workflow.truth import Truth, draw_for

_REFUSED = "refused as `fit` would: "


def _judged(fit: Fit, questions: Questions, spec: Spec) -> Outcome:
    for _ in range(MOST_REFITS):
        found = fit.identification
        if not found.is_usable:
            return {"failure": found.status}
        examined = Examined(fit, spec, questions.level)
        checks = residual_checks(examined, examined.dataset.visits)  # the others change nothing
        fit, method = settle(fit, spec.inference.se, reasons_for(examined.dataset, checks))
        try:
            answers = verdicts(fit, questions, method)
        except HigherPointError as higher:
            fit = improved(fit, higher.point)
            continue
        shown, lost = fit.likelihood.space.shown(fit.values), found.lost | fit.held

        estimates = {name: shown[name] for name in questions.true_values if name not in lost}
        return {"status": found.status, "estimates": estimates, "verdicts": answers}
    return {"failure": "the profile kept finding higher maxima"}


def _outcome(shared: tuple[Sampler, Questions, int, int], number: int) -> Outcome:
    sampler, questions, seed, n = shared
    spec, (dataset, own_seed) = sampler.spec, draw_for(sampler, n, (seed, n, number))
    events = {"events": dataset.n_events if dataset.follow_up else None}
    if obstacle := next(dataset.obstacles(spec), None):
        return events | {"failure": _REFUSED + ": ".join(obstacle)}
    try:
        try:
            model = build(spec, dataset, sampler.population.structure.blueprint.origins)
        except InputError as refusal:  # of this draw's data; any later one is of the question
            return events | {"failure": _REFUSED + refusal.problems[0]}
        return events | _judged(supported_fit(spec, model, Runner(), own_seed), questions, spec)
    except UndefinedError:
        return events | {"failure": "the likelihood could not be computed"}


def _true_values(truth: Truth, names: Sequence[str]) -> dict[str, float]:
    space, fixed = truth.sampler.population.structure.space, truth.spec.fit.fixed
    plan_of(truth.spec, space)
    chosen = expand(names or ["effects"], space, "--param") or list(space.quantities)
    values = {name: truth.values[name] for name in chosen if name not in fixed}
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
    specimen, _ = draw_for(sampler, 2, [0])
    usual = model_type(sampler.population.structure.blueprint).default_variance
    if is_design_based(specimen):
        usual = "sandwich"
    methods = methods or ["profile"]
    questions = Questions(
        _true_values(truth, names),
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
