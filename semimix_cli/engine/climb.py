"""One climb: from class probabilities or a point to a local maximum with its classes in order."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeGuard, cast

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.engine import em, newton
from semimix_cli.engine.likelihood import (
    Evaluation,
    LatentEvaluation,
    LatentLikelihood,
    Likelihood,
    Point,
    Quadratic,
    UndefinedError,
)
from semimix_cli.engine.newton import Ascent
from semimix_cli.engine.quantities import Quantity
from semimix_cli.engine.region import Hold, Region, folded
from semimix_cli.engine.space import Space
from semimix_cli.engine.step import InfeasibleError, project

SCREENING_TOLERANCE = 1e-3
_DEAR_TOLERANCE = 4e-6  # 0.002 standard errors, which is within the error of the integrals
_MANY_ROWS = 8000  # with integrals, each step is then dear
ROUGH = 30.0  # a Newton decrement that is near enough for a start
_NEXT_TO_ZERO = 0.2  # standard errors
_NO_LOSS = 1e-4  # in the log-likelihood: less than the error of its integrals


@dataclass(frozen=True)
class Plan:
    """How to search. `fixed` and `start` hold reported parameters by name."""

    algorithm: str = "newton"
    starts: int = 10
    seed: int = 1
    fixed: Mapping[str, float] = field(default_factory=dict)
    start: Mapping[str, float] = field(default_factory=dict)
    max_iterations: int | None = None
    n_idle: int = 0  # the classes in a row, before the last, that brought no clear gain

    def unlabelled(self, space: Space) -> Plan:
        """The plan without whatever depends on the number or the numbering of the classes."""
        fixed = {
            name: value
            for name, value in self.fixed.items()
            if name in space.quantities and not space.quantities[name].labelled
        }
        return replace(self, fixed=fixed, start={})

    def holding(self, values: Mapping[str, float]) -> Plan:
        """The plan for a profile point, which the user's start and algorithm are not meant for."""
        return replace(self, algorithm="newton", fixed={**self.fixed, **values}, start={})

    def names_classes(self, space: Space) -> bool:
        return any(space[name].labelled for name in self.fixed)

    def region(self, space: Space) -> Region:
        """Classes may pass each other while they climb, unless a held value names one."""
        return space.region(self.fixed, ordered=self.names_classes(space))


def has_classes(likelihood: Likelihood) -> TypeGuard[LatentLikelihood]:
    return isinstance(likelihood, LatentLikelihood) and likelihood.n_classes > 1


def has_exchangeable_classes(likelihood: Likelihood) -> TypeGuard[LatentLikelihood]:
    return has_classes(likelihood) and likelihood.exchangeable


def rescue_for(likelihood: Likelihood) -> Callable[[Evaluation, Region], Evaluation] | None:
    """What takes over from a failed Newton step. EM cannot mend the error of an integral."""
    return em.em_step if has_classes(likelihood) and likelihood.is_exact else None


def climb(
    likelihood: Likelihood,
    point: Point,
    region: Region,
    plan: Plan,
    tolerance: float,
    like: Quadratic | None = None,
) -> Ascent:
    if plan.algorithm == "em" and has_classes(likelihood):
        return em.maximise_by_em(
            likelihood,
            point,
            region,
            tolerance=tolerance,
            max_iterations=plan.max_iterations or em.MAX_ITERATIONS,
        )
    return newton.maximise(
        likelihood,
        point,
        region,
        tolerance=tolerance,
        exact=tolerance < SCREENING_TOLERANCE,
        max_iterations=plan.max_iterations or newton.MAX_ITERATIONS,
        like=like,
        rescue=rescue_for(likelihood),
    )


def impose(likelihood: Likelihood, point: Point, region: Region) -> Point:
    """Move a point into the region, and let the nuisance follow."""
    values = project(point.values, region)
    if np.allclose(values, point.values, rtol=0, atol=1e-12):
        return point
    return likelihood.adopt(values, likelihood.evaluate(point).estimate())


def _pinning_multipliers(space: Space, values: Floats, region: Region) -> Region:
    axes = np.eye(space.size)
    return region.holding(Hold(Quantity("", axes[i]), values[i]) for i in space.multipliers)


def first_point(likelihood: Likelihood, point: Point, region: Region) -> Point:
    """A point of the region from which free steps find the right signs."""
    point = impose(likelihood, point, region)
    if not likelihood.space.multipliers:
        return point
    pinned = _pinning_multipliers(likelihood.space, point.values, region)
    return newton.maximise(
        likelihood, point, pinned, tolerance=ROUGH, exact=False, max_iterations=4
    ).point


def with_user_start(likelihood: Likelihood, point: Point, plan: Plan) -> Point:
    """The point moved to the user's starting values, the other parameters adapted to them."""
    region = likelihood.space.region({**plan.start, **plan.fixed})
    point = impose(likelihood, point, region)
    return newton.maximise(
        likelihood, point, region, tolerance=ROUGH, exact=False, max_iterations=5
    ).point


def renumbered(evaluation: LatentEvaluation, plan: Plan) -> Point:
    """The same fit with its classes in order.

    The M-step for permuted posteriors is the permuted fit, so no model needs code for this.
    """
    likelihood, order = evaluation.likelihood, evaluation.class_order()
    if np.array_equal(order, np.arange(len(order))):
        return evaluation.point
    region = plan.unlabelled(likelihood.space).region(likelihood.space)
    expected = likelihood.given(evaluation.posteriors()[order])
    point = first_point(expected, _afresh(expected, evaluation.point), region)
    return newton.maximise(expected, point, region).point


def _afresh(likelihood: LatentLikelihood, point: Point) -> Point:
    """The initial point with the multipliers of `point`, which no numbering changes."""
    initial, kept = likelihood.initial(), list(likelihood.space.multipliers)
    values = initial.values.copy()
    values[kept] = point.values[kept]
    return Point(values, initial.nuisance)


def _onto_folds(likelihood: Likelihood, ascent: Ascent) -> Ascent:
    """A variance that the climb has taken next to zero is put exactly there."""
    region, axes = ascent.region, np.eye(len(ascent.point.values))
    for group in region.folds:
        values = ascent.point.values
        precision = 1 / np.abs(
            np.diag(np.linalg.pinv(ascent.information, hermitian=True))[list(group)]
        )
        is_near = (
            folded((group,), values)
            or (values[list(group)] ** 2 * precision).max() < _NEXT_TO_ZERO**2
        )
        if not (is_near and values[list(group)].any()):
            continue
        held = region.holding(Hold(Quantity("", axes[index]), 0.0) for index in group)
        with suppress(InfeasibleError, UndefinedError):
            start = replace(ascent.point, values=project(values, held))
            found = newton.maximise(likelihood, start, held, max_iterations=15)
            if found.converged and found.evaluation.loglik > ascent.evaluation.loglik - _NO_LOSS:
                values = found.point.values.copy()
                values[list(group)] = 0
                evaluation = likelihood.evaluate(replace(found.point, values=values))
                settled = newton.survey(evaluation, region, last=ascent.step)
                ascent = settled.stopped(ascent.iterations, ascent.stop)
    return ascent


def _final_tolerance(likelihood: Likelihood) -> float:
    is_dear = not likelihood.is_exact and likelihood.dataset.n_rows > _MANY_ROWS
    return _DEAR_TOLERANCE if is_dear else newton.TOLERANCE


def maximum_near(likelihood: Likelihood, point: Point, plan: Plan) -> Evaluation | None:
    """For predictions, which need neither the curvature at the maximum nor classes in order."""
    top = newton.maximise(
        likelihood,
        point,
        plan.region(likelihood.space),
        tolerance=_final_tolerance(likelihood),
        exact=False,
        max_iterations=plan.max_iterations or newton.MAX_ITERATIONS,
        rescue=rescue_for(likelihood),
    )
    return top.evaluation if top.converged and top.decrement < newton.NEGLIGIBLE else None


def finish(
    likelihood: Likelihood, point: Point, plan: Plan, like: Quadratic | None = None
) -> Ascent:
    """Climb all the way, at first with the curvature of `like`.

    The result's classes are in order, and its region keeps them so.
    """
    space, tolerance = likelihood.space, _final_tolerance(likelihood)
    ascent = _onto_folds(
        likelihood, climb(likelihood, point, plan.region(space), plan, tolerance, like)
    )
    if not has_classes(likelihood) or plan.names_classes(space):
        return ascent
    ordered = space.region(plan.fixed)
    point = renumbered(cast(LatentEvaluation, ascent.evaluation), plan)
    if point is ascent.point:
        # Bounds that order the classes come last, so the active ones keep their positions.
        return replace(ascent, region=ordered)
    again = climb(likelihood, impose(likelihood, point, ordered), ordered, plan, tolerance)
    return _onto_folds(likelihood, again.stopped(ascent.iterations + again.iterations, again.stop))
