"""A maximum, with what the inference needs to know about it."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from semimix_cli.arrays import Flags, Floats
from semimix_cli.chi_square import normal_limit
from semimix_cli.engine.climb import (
    SCREENING_TOLERANCE,
    Plan,
    finish,
    has_classes,
    has_exchangeable_classes,
    impose,
)
from semimix_cli.engine.likelihood import (
    LatentEvaluation,
    LatentLikelihood,
    Likelihood,
    Point,
    UndefinedError,
)
from semimix_cli.engine.newton import NEGLIGIBLE, Ascent, Stop, survey
from semimix_cli.engine.search import SAME_MAXIMUM, LocalMaximum, Search, maximum_of, search_maximum
from semimix_cli.engine.step import InfeasibleError, free_directions
from semimix_cli.inference.accuracy import prepared, refined
from semimix_cli.inference.identification import Identification, identify
from semimix_cli.inference.path import follow, rough_maximum
from semimix_cli.inference.scaling import Scaling
from semimix_cli.parallel.runner import Runner

# A local maximum further below the best than this cannot enter a 99.9% interval.
RIVAL_RANGE = 5.5
# What not knowing the classes adds to a variance, in internal coordinates, where they are weak.
_WEAK_VARIANCE = 0.4
_LARGE = 50_000  # rows


@dataclass(frozen=True, eq=False)
class Fit:
    likelihood: Likelihood
    plan: Plan
    search: Search
    identification: Identification
    scaling: Scaling | None = None  # of the likelihood ratio, where that is not chi-square

    def __reduce__(self) -> tuple[object, ...]:
        """A worker is sent the point, and recomputes what hangs on it."""
        record = replace(self.search, best=None)  # type: ignore[arg-type]
        known = (self.identification, self.scaling)
        return _revive, (self.likelihood, self.plan, self.best.point, record, *known)

    @property
    def best(self) -> Ascent:
        return self.search.best

    @property
    def values(self) -> Floats:
        return self.best.point.values

    @property
    def loglik(self) -> float:
        return self.best.evaluation.loglik

    @property
    def is_large(self) -> bool:
        """Whether sending it to another process would cost about as much as working on it."""
        return self.likelihood.dataset.n_rows > _LARGE

    @property
    def ceiling(self) -> float:
        """A profile point above this shows that the fit was not the maximum."""
        # A ridge still has a little to give.
        left = SAME_MAXIMUM if self.best.has_run_off else NEGLIGIBLE
        return self.loglik + left + 20 * self.best.decrement

    @cached_property
    def held(self) -> frozenset[str]:
        """The parameters that are fixed, by name or because others are."""
        if not self.plan.fixed:
            return frozenset()
        free = free_directions(self.best.region.hold_rows(self.values))
        quantities = self.likelihood.space.quantities.items()
        gradients = ((name, quantity.gradient(self.values)) for name, quantity in quantities)
        return frozenset(
            n for n, g in gradients if np.linalg.norm(g @ free) < 1e-9 * np.linalg.norm(g)
        )

    @property
    def few_clusters(self) -> int | None:
        return self.scaling.few_clusters if self.scaling else None

    def scale_and_df(self, names: Collection[str]) -> tuple[float, float]:
        """What the LR statistic for these parameters is divided by, and its degrees of freedom."""
        if self.scaling is None:
            return 1.0, len(names)
        space, irregular = self.likelihood.space, self.identification.irregular
        return self.scaling.scale_and_df(
            [None if n in irregular else space[n].gradient(self.values) for n in names]
        )

    def working_error(self, name: str) -> float:
        """The model's own standard error, on the quantity's working scale."""
        gradient = self.likelihood.space[name].gradient(self.values)
        return math.sqrt(max(float(gradient @ self.identification.covariance @ gradient), 0))

    def lr_width(self, name: str, level: float) -> float:
        """The root of the unscaled statistic at the limits of an LR interval."""
        return normal_limit(level, self.few_clusters) * math.sqrt(self.scale_and_df([name])[0])

    def free_and_finite(self) -> Flags:
        """Whether each reported parameter is."""
        without = self.held | self.identification.lost
        return np.array([name not in without for name in self.likelihood.space.quantities], bool)

    @property
    def scores(self) -> Floats:
        """Each row's efficient score, before its weight: (n_parameters, n_rows)."""
        return self.best.scores

    def posteriors(self) -> Floats:
        """Class probabilities, for any model: (n_classes, n_rows)."""
        if has_classes(self.likelihood):
            return cast(LatentEvaluation, self.best.evaluation).posteriors()
        return np.ones((1, self.likelihood.dataset.n_rows))

    @property
    def rival_points(self) -> list[Point]:
        reach = RIVAL_RANGE * (self.scaling.largest if self.scaling else 1.0)
        return [r.point for r in self.search.rivals if self.loglik - r.loglik < reach]

    def rivals(self, within: float) -> list[Ascent]:
        """The other maxima, at most this far below the best, from which to follow a profile."""
        is_near = any(self.loglik - rival.loglik < within + 0.1 for rival in self.search.rivals)
        return [r for r in self._rivals if self.loglik - r.peak < within] if is_near else []

    def rough_rival(self, rival: LocalMaximum) -> Ascent:
        """Climbed again, once for all the limits, and with its classes in any order."""
        if rival not in self._rough_rivals:
            start, space = self.likelihood.evaluate(rival.point), self.likelihood.space
            self._rough_rivals[rival] = rough_maximum(
                self.likelihood, start, self.plan.region(space), SCREENING_TOLERANCE
            )
        return self._rough_rivals[rival]

    @cached_property
    def _rough_rivals(self) -> dict[LocalMaximum, Ascent]:
        return {}

    def rests_on_classes(self, name: str) -> bool:
        """False where random effects would estimate the parameter about as well without them.

        Rival arrangements of the classes then give it nearly the same profile.
        """
        likelihood = self.likelihood
        if likelihood.is_exact or not has_classes(likelihood):
            return True
        quantity = likelihood.space[name]
        return not quantity.is_effect or quantity.labelled or name not in self._without_classes

    @cached_property
    def _without_classes(self) -> Collection[str]:
        return cast(LatentLikelihood, self.likelihood).with_classes(1).space.quantities

    def needs_fresh_starts(self, name: str) -> bool:
        return self.rests_on_classes(name) and self.has_weak_classes

    @cached_property
    def has_weak_classes(self) -> bool:
        """Whether the classes are so unsure that a held value may favour quite different ones."""
        found, space = self.identification, self.likelihood.space
        if not has_exchangeable_classes(self.likelihood):
            return False
        names = {name for name, quantity in space.quantities.items() if quantity.labelled}
        names |= {space.keys[index] for index in space.multipliers}
        if names & found.lost:
            return True
        gradients = np.array([space.quantities[name].gradient(self.values) for name in names])
        used = gradients.reshape(-1, space.size).any(axis=0)
        axes, covariance = found.axes[used], found.covariance[np.ix_(used, used)]
        if np.linalg.eigvalsh(covariance).max(initial=0) < _WEAK_VARIANCE:
            return False
        known = cast(LatentEvaluation, self.best.evaluation).expected().quadratic().information
        if_known = axes @ np.linalg.pinv(found.axes.T @ known @ found.axes, hermitian=True) @ axes.T
        return bool(np.linalg.eigvalsh(covariance - if_known).max() > _WEAK_VARIANCE)

    @cached_property
    def _rivals(self) -> list[Ascent]:
        ascents = []
        for point in self.rival_points:
            with suppress(UndefinedError):
                ascents.append(
                    finish(self.likelihood, point, replace(self.plan, algorithm="newton"))
                )
        return [a for a in ascents if a.converged and abs(self.loglik - a.peak) > SAME_MAXIMUM]


def _revive(likelihood: Likelihood, plan: Plan, point: Point, search: Search, *known: Any) -> Fit:
    return Fit(likelihood, plan, replace(search, best=settled(likelihood, point, plan)), *known)


def fit_of(likelihood: Likelihood, plan: Plan, search: Search) -> Fit:
    return Fit(likelihood, plan, search, identify(likelihood, search.best))


def searched(
    likelihood: Likelihood, plan: Plan, runner: Runner, fewer: LatentEvaluation | None = None
) -> Fit:
    """The fit before its integrals are checked. Raises UndefinedError if no start gives one."""

    search = None
    with suppress(UndefinedError):
        likelihood, near = prepared(likelihood, plan)
        if near is None or plan.start:
            search = search_maximum(likelihood, plan, runner, fewer)
        else:
            with runner.stage("Fitting"):
                search = Search(finish(likelihood, near.point, plan, near.quadratic))
    if plan.fixed and not (search and search.best.converged):
        # Values far from the start may be within reach along the profile from the free fit.
        with suppress(UndefinedError, InfeasibleError):
            free = search_maximum(likelihood, replace(plan, fixed={}), runner, fewer)
            held = follow(
                likelihood, free.best, free.best.region, likelihood.space.holds(plan.fixed)
            )
            best = finish(likelihood, held.point, plan)
            if search is None or best.evaluation.loglik > search.best.evaluation.loglik - 1e-6:
                search = replace(free, best=best, rivals=())
    if search is None:
        raise UndefinedError
    return fit_of(likelihood, plan, search)


def accurate(fit: Fit) -> Fit:
    likelihood, search = refined(fit.likelihood, fit.plan, fit.search)
    return fit if search is fit.search else fit_of(likelihood, fit.plan, search)


def find_fit(
    likelihood: Likelihood, plan: Plan, runner: Runner, fewer: LatentEvaluation | None = None
) -> Fit:
    return accurate(searched(likelihood, plan, runner, fewer))


def refit(likelihood: Likelihood, plan: Plan, point: Point) -> Fit:
    """One climb from a warm start."""
    plan = replace(plan, algorithm="newton")
    return fit_of(likelihood, plan, Search(finish(likelihood, point, plan)))


def improved(fit: Fit, point: Point) -> Fit:
    """The fit again, from a point that turned out to be higher."""
    region = fit.plan.region(fit.likelihood.space)
    found = finish(fit.likelihood, impose(fit.likelihood, point, region), fit.plan)
    rivals = (maximum_of(fit.best), *fit.search.rivals)
    search = replace(fit.search, best=found, rivals=rivals, starts_at_best=0)
    likelihood, search = refined(fit.likelihood, fit.plan, search)
    return fit_of(likelihood, fit.plan, search)


def settled(likelihood: Likelihood, point: Point, plan: Plan) -> Ascent:
    """The ascent at a point that is known to be the maximum."""
    evaluation, region = likelihood.evaluate(point), likelihood.space.region(plan.fixed)
    ascent = survey(evaluation, region)
    if region.holds:
        ascent = survey(evaluation, region, last=ascent.step)
    return ascent.stopped(0, Stop.CONVERGED)
