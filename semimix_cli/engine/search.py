"""The search for the highest maximum: several starts, screened on a subsample of large data."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from semimix_cli.arrays import Floats, sample
from semimix_cli.engine import em, newton, starts
from semimix_cli.engine.climb import (
    ROUGH,
    SCREENING_TOLERANCE,
    Plan,
    climb,
    finish,
    first_point,
    has_classes,
    has_exchangeable_classes,
    impose,
    renumbered,
    with_user_start,
)
from semimix_cli.engine.likelihood import (
    LatentEvaluation,
    LatentLikelihood,
    Likelihood,
    Point,
    UndefinedError,
)
from semimix_cli.engine.newton import Ascent
from semimix_cli.parallel.runner import Runner

SAME_MAXIMUM = 0.01  # log-likelihoods this close belong to one maximum
_SAME_ROUGHLY = 0.05  # the same, where the integrals are still rough
_SUBSAMPLE_A_CLASS = 700
# On a subsample, a maximum this far behind may still win, and a last class that gains
# less than this may have been missed.
_DECISIVE = 8.0
_CLEAR_GAIN = 1.0  # over a class fewer, which a rough fit of it could not explain
_MOST_FINALISTS = 4
# A thorough search of few subjects gets more starts where another maximum is close to the best, or
# the last class has gained nothing.
_THOROUGH_STARTS = 10  # a user who asks for fewer wants speed
_MORE_STARTS = 30
_CLOSE_LOGLIK = 20.0
_FEW_SUBJECTS = 10_000  # beyond this the further starts would be slow
_SATURATED = 2  # classes in a row without a clear gain, after which no more are expected to gain


@dataclass(frozen=True, eq=False)
class LocalMaximum:
    """Where one start ended."""

    loglik: float
    point: Point
    iterations: int
    is_strict: bool  # a maximum that curves down in every direction


@dataclass(frozen=True, eq=False)
class Search:
    best: Ascent
    rivals: tuple[LocalMaximum, ...] = ()  # the other local maxima, highest first
    starts_tried: int = 1
    starts_at_best: int = 1
    screened_on: int | None = None


def maximum_of(ascent: Ascent) -> LocalMaximum:
    loglik = ascent.peak if ascent.converged else ascent.evaluation.loglik
    return LocalMaximum(
        loglik, ascent.point, ascent.iterations, ascent.converged and ascent.step.is_newton
    )


def _distinct(maxima: list[LocalMaximum], gap: float = SAME_MAXIMUM) -> list[LocalMaximum]:
    kept: list[LocalMaximum] = []
    for maximum in sorted(maxima, key=lambda maximum: -maximum.loglik):
        if not kept or kept[-1].loglik - maximum.loglik > gap:
            kept.append(maximum)
    return kept


def _run_start(shared: tuple[LatentLikelihood, Point, Plan], start: Floats | Point) -> LocalMaximum:
    likelihood, base, plan = shared
    space = likelihood.space
    region = plan.region(space)
    try:
        if isinstance(start, Point):
            point = start
        else:
            unlabelled = plan.unlabelled(space).region(space)
            point = em.partial_m_step(likelihood.given(start).evaluate(base), unlabelled)
        if plan.names_classes(space):
            point = impose(likelihood, renumbered(likelihood.evaluate(point), plan), region)
        if likelihood.is_exact:
            point = em.em_step(likelihood.evaluate(point), region).point
        return maximum_of(climb(likelihood, point, region, plan, SCREENING_TOLERANCE))
    except UndefinedError:
        return LocalMaximum(-np.inf, base, 0, False)


def _base_point(
    likelihood: LatentLikelihood, pooled: Point, keys: tuple[str, ...], first: Floats, plan: Plan
) -> Point:
    """The M-step for the first partition, from which every start's own M-step is short."""
    space = likelihood.space
    known = dict(zip(keys, pooled.values, strict=True))
    values = np.array([known.get(key, v) for key, v in zip(space.keys, space.initial, strict=True)])
    region = plan.unlabelled(space).region(space)
    return first_point(likelihood.given(first), Point(values, pooled.nuisance), region)


def _one_class(likelihood: LatentLikelihood, plan: Plan) -> LatentEvaluation:
    """A rough one-class fit. Its multipliers stay put, since it may know nothing of them."""
    single = likelihood.with_classes(1)
    region = plan.unlabelled(single.space).region(single.space)
    point = first_point(single, single.initial(), region)
    if not single.space.multipliers:
        point = newton.maximise(
            single, point, region, tolerance=ROUGH, exact=False, max_iterations=6
        ).point
    return single.evaluate(point)


def _try_starts(
    likelihood: LatentLikelihood,
    pooled: LatentEvaluation,
    fewer: LatentEvaluation | None,
    plan: Plan,
    runner: Runner,
) -> list[LocalMaximum]:
    """Run `plan.starts` starts, and more if the best is not clearly so."""
    label, space = f"Starts, {likelihood.n_classes} classes", likelihood.space
    candidates = starts.candidates(pooled, fewer, likelihood.n_classes, plan.seed)
    first = list(islice(candidates, plan.starts))
    base = _base_point(likelihood, pooled.point, pooled.likelihood.space.keys, first[0], plan)
    shared = (likelihood, base, plan)
    opening = with_user_start(likelihood, base, plan) if plan.start else base
    tasks: list[Floats | Point] = [opening, *first[1:]]
    # With integrals each start is dear, so the second half runs only if the first leaves doubt.
    count = len(tasks) if likelihood.is_exact else max((len(tasks) + 1) // 2, 3)
    maxima = runner.map(_run_start, shared, tasks[:count], label)
    leader, *others = _distinct(maxima, _SAME_ROUGHLY)
    if tasks[count:] and (others or not leader.loglik > (fewer or pooled).loglik + _CLEAR_GAIN):
        maxima += runner.map(_run_start, shared, tasks[count:], label)

    best, *others = _distinct(maxima)
    disagree = bool(others) and best.loglik - others[0].loglik < _CLOSE_LOGLIK
    gained_nothing = fewer is not None and best.loglik - fewer.loglik < SAME_MAXIMUM
    is_thorough = plan.starts >= _THOROUGH_STARTS and likelihood.dataset.n_rows <= _FEW_SUBJECTS
    is_in_doubt = plan.n_idle < _SATURATED if gained_nothing else disagree
    if is_thorough and likelihood.is_exact and is_in_doubt:
        maxima += runner.map(_run_start, shared, islice(candidates, _MORE_STARTS), label)
    if fewer is not None and max(maximum.loglik for maximum in maxima) < fewer.loglik - 1e-6:
        # A class can always be counted twice, so the likelihood never falls with one more.
        region = plan.unlabelled(space).region(space)
        twice = newton.maximise(likelihood.given(starts.duplicate(fewer)), base, region)
        maxima.append(_run_start(shared, twice.point))
    if not any(np.isfinite(maximum.loglik) for maximum in maxima):
        raise UndefinedError
    return maxima


def for_a_further_class(plan: Plan, gain: float) -> Plan:
    """After a class that raised the log-likelihood by `gain`."""
    return replace(plan, n_idle=plan.n_idle + 1 if gain < _CLEAR_GAIN else 0)


def _screen(
    likelihood: LatentLikelihood, plan: Plan, runner: Runner, fewer: LatentEvaluation | None
) -> tuple[list[LocalMaximum], float]:
    """The starts' maxima, and the best log-likelihood met with fewer classes."""
    pooled = _one_class(likelihood, plan)
    if fewer is None and plan.starts > 1:
        fewer, plan = pooled, replace(plan, n_idle=0)
        for n_classes in range(2, likelihood.n_classes):
            smaller = likelihood.with_classes(n_classes)
            count = min(plan.starts, 2 * n_classes - 3, _THOROUGH_STARTS - 1)
            brief = replace(
                plan.unlabelled(smaller.space), starts=count if plan.n_idle < _SATURATED else 1
            )
            best = _distinct(_try_starts(smaller, pooled, fewer, brief, runner))[0]
            plan = for_a_further_class(plan, best.loglik - fewer.loglik)
            fewer = smaller.evaluate(best.point)
    maxima = _try_starts(likelihood, pooled, fewer, plan, runner)
    return maxima, (fewer or pooled).loglik


def _conclude(
    finalists: list[Ascent], maxima: list[LocalMaximum], leaders: list[LocalMaximum]
) -> Search:
    """The search's record, once each of the leading maxima has been climbed to the end."""
    best = max(finalists, key=lambda ascent: ascent.evaluation.loglik)
    winners = [
        leader
        for leader, ascent in zip(leaders, finalists, strict=True)
        if best.evaluation.loglik - ascent.evaluation.loglik <= SAME_MAXIMUM
    ]
    at_best = sum(any(abs(s.loglik - w.loglik) <= SAME_MAXIMUM for w in winners) for s in maxima)
    best = best.stopped(best.iterations + winners[0].iterations, best.stop)
    rivals = _distinct([maximum_of(ascent) for ascent in finalists])[1:]
    return Search(best, tuple(rivals), len(maxima), at_best)


def _search_subsample(
    likelihood: LatentLikelihood, size: int, plan: Plan, runner: Runner
) -> Search | None:
    """None when the subsample is too small to tell the classes apart."""
    dataset = likelihood.dataset
    try:
        subsample = likelihood.on(dataset.take(sample(dataset.n_rows, size, plan.seed)))
        maxima, fewer_loglik = _screen(subsample, plan, runner, None)
        leaders = _distinct(maxima)[:_MOST_FINALISTS]
        decisive = _DECISIVE * subsample.dataset.weights.mean()
        if not leaders[0].is_strict or leaders[0].loglik - fewer_loglik < decisive:
            return None
        leaders = [s for s in leaders if s.is_strict and leaders[0].loglik - s.loglik < decisive]
        finalists = []
        for leader in leaders:
            ordered = subsample.evaluate(renumbered(subsample.evaluate(leader.point), plan))
            with runner.stage("Fitting all the data"):
                point = likelihood.adopt(ordered.point.values, ordered.estimate())
                finalists.append(finish(likelihood, point, plan))
    except UndefinedError:
        return None
    search = _conclude(finalists, maxima, leaders)
    return replace(search, screened_on=size) if search.best.converged else None


def _search_classes(
    likelihood: LatentLikelihood, plan: Plan, runner: Runner, fewer: LatentEvaluation | None
) -> Search:
    size = _SUBSAMPLE_A_CLASS * max(likelihood.n_classes, 3)
    while 3 * size <= likelihood.dataset.n_rows:
        search = _search_subsample(likelihood, size, plan, runner)
        if search and (fewer is None or search.best.evaluation.loglik > fewer.loglik):
            return search
        size *= 4
    maxima, _ = _screen(likelihood, plan, runner, fewer)
    leader, *others = _distinct(maxima, SAME_MAXIMUM if likelihood.is_exact else _SAME_ROUGHLY)
    search = _conclude([finish(likelihood, leader.point, plan)], maxima, [leader])
    return replace(
        search, rivals=tuple(others if likelihood.is_exact else others[:_MOST_FINALISTS])
    )


def search_maximum(
    likelihood: Likelihood, plan: Plan, runner: Runner, fewer: LatentEvaluation | None = None
) -> Search:
    """Find the maximum. `fewer` is the fit with one class fewer, where that is at hand."""
    if has_exchangeable_classes(likelihood):
        return _search_classes(likelihood, plan, runner, fewer)
    region = plan.region(likelihood.space)
    with runner.stage("Fitting"):
        point = first_point(likelihood, likelihood.initial(), region)
        if plan.start:
            point = with_user_start(likelihood, point, plan)
        if has_classes(likelihood):
            point = em.em_step(likelihood.evaluate(point), region).point
        return Search(finish(likelihood, point, plan))
