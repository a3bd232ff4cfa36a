"""Draw many data sets, fit each as a user would, and sum up how the inference behaves."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from semimix_cli.data.checks import obstacles
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.likelihood import UndefinedError
from semimix_cli.errors import InputError
from semimix_cli.inference.fit import Fit, find_fit, improved
from semimix_cli.inference.limits import HigherPointError
from semimix_cli.inference.variance import is_robust
from semimix_cli.inference.verdicts import Questions, Verdict, verdicts
from semimix_cli.models.build import build
from semimix_cli.models.interval.likelihood import IntervalLikelihood
from semimix_cli.models.model import Model
from semimix_cli.models.sampling.sampler import Sampler
from semimix_cli.output.study import IntervalPerformance, Performance, Simulated, Study, StudyAtSize
from semimix_cli.parallel.runner import Runner
from semimix_cli.records import Notice
from semimix_cli.spec.loader import spec_from_mapping
from semimix_cli.workflow.fitting import plan_of
from semimix_cli.workflow.names import expand
from semimix_cli.workflow.truth import Truth

_MOST_REFITS = 20
Outcome = dict[str, Any]  # of one draw, as JSON holds it


def draw_for(sampler: Sampler, n: int, seeds: Sequence[int]) -> tuple[Dataset, int]:
    """A draw's data, and the seed for its own random work."""
    random = np.random.default_rng(seeds)
    return sampler.draw(n, random).dataset, int(random.integers(2**31))


def _judged(fit: Fit, questions: Questions) -> Outcome:
    for _ in range(_MOST_REFITS):
        found = fit.identification
        if not found.is_usable:
            return {"failure": found.status}
        try:
            answers = verdicts(fit, questions)
        except HigherPointError as higher:
            fit = improved(fit, higher.point)
            continue
        shown, lost = fit.likelihood.space.shown(fit.values), {*found.infinite, *found.undetermined}
        estimates = {name: shown[name] for name in questions.true_values if name not in lost}
        return {"status": found.status, "estimates": estimates, "verdicts": answers}
    return {"failure": "the profile kept finding higher maxima"}


def _outcome(shared: tuple[Sampler, Questions, int, int], number: int) -> Outcome:
    sampler, questions, seed, n = shared
    spec, (dataset, own_seed) = sampler.spec, draw_for(sampler, n, (seed, n, number))
    events = {"events": dataset.survival and int(np.count_nonzero(dataset.survival.event))}
    if obstacle := next(obstacles(spec, dataset), None):
        return events | {"failure": "refused as `fit` would: " + ": ".join(obstacle)}
    try:
        model = build(spec, dataset)
        plan = replace(plan_of(spec, model.space), seed=own_seed)
        return events | _judged(find_fit(model, plan, Runner()), questions)
    except UndefinedError:
        return events | {"failure": "the likelihood could not be computed"}


def share(hits: int, count: int) -> Simulated:
    value = hits / count
    return Simulated(value=value, mc_error=math.sqrt(value * (1 - value) / count))


def _mean(values: Sequence[float]) -> Simulated | None:
    if not len(values):
        return None
    error = np.std(values, ddof=1) / math.sqrt(len(values)) if len(values) > 1 else None
    return Simulated(value=float(np.mean(values)), mc_error=error)


def _spread(values: Sequence[float]) -> Simulated | None:
    """Its error is that of the mean square, so heavy tails show in it."""
    if len(values) < 2 or not (spread := float(np.std(values, ddof=1))):
        return None
    squares = (np.array(values) - np.mean(values)) ** 2
    return Simulated(value=spread, mc_error=squares.std() / math.sqrt(len(values)) / (2 * spread))


def _interval(given: list[Verdict], draws: int) -> IntervalPerformance:
    covered = sum(verdict.covers for verdict in given)
    tests = [verdict.excludes_zero for verdict in given if verdict.excludes_zero is not None]
    return IntervalPerformance(
        usable=len(given),
        mean_se=_mean([verdict.se for verdict in given if verdict.se is not None]),
        coverage=share(covered, len(given)) if given else None,
        coverage_of_all=share(covered, draws),
        power=share(sum(tests), draws) if tests else None,
    )


def _performance(usable: list[Outcome], name: str, questions: Questions, draws: int) -> Performance:
    true = questions.true_values[name]
    errors = [draw["estimates"][name] - true for draw in usable if name in draw["estimates"]]
    answers = [draw["verdicts"][name] for draw in usable]
    given = {i: [Verdict(*a[i]) for a in answers if i in a] for i in questions.intervals}
    rejections = [bool(verdict.rejects) for verdict in given.get("profile", [])]
    return Performance(
        true_value=true,
        n_finite=len(errors),
        bias=_mean(errors),
        spread=_spread(errors),
        lr_test_size=share(sum(rejections), len(rejections)) if rejections else None,
        intervals={interval: _interval(found, draws) for interval, found in given.items()},
    )


def _at_size(n: int, outcomes: list[Outcome], questions: Questions) -> StudyAtSize:
    usable = [draw for draw in outcomes if "failure" not in draw]
    events = [draw["events"] for draw in outcomes if draw["events"] is not None]
    return StudyAtSize(
        n=n,
        usable=len(usable),
        boundary=sum(draw["status"] == "boundary" for draw in usable),
        failures=dict(Counter(d["failure"] for d in outcomes if "failure" in d).most_common()),
        mean_events=np.mean(events) if events else None,
        parameters={
            name: _performance(usable, name, questions, len(outcomes))
            for name in questions.true_values
        },
    )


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
    robust = is_robust(draw_for(sampler, 2, [0])[0])
    if robust and {"profile", "calibrated"} & set(methods):
        raise InputError(
            "Likelihood-ratio intervals are not valid with clusters or sampling weights. Use "
            "--method bootstrap, or leave --method out."
        )
    is_bracketed = spec.survival is not None and spec.survival.censoring != "right"
    usual = (IntervalLikelihood if is_bracketed else Model).default_variance
    methods = methods or ["wald" if robust else "profile"]
    questions = Questions(
        _true_values(truth, names),
        level or spec.inference.level,
        tuple(dict.fromkeys(variances or [spec.inference.se or ("sandwich" if robust else usual)])),
        tuple(dict.fromkeys(method for method in methods if method != "wald")),
        resamples or spec.inference.resamples,
    )
    if resamples and not _resamples(questions):
        raise InputError("--resamples needs --se bootstrap, or --method bootstrap or calibrated.")
    needed = math.ceil(2 / (1 - questions.level) - 1e-9) if "bootstrap" in methods else 20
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
        results.append(_at_size(n, outcomes, questions))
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
