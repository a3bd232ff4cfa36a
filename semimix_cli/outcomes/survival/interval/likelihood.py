"""The likelihood log(S(left) - S(right)), which is concave in the coefficients and log Λ."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats, Integers, sums_by
from semimix_cli.baseline.chains import Couplings
from semimix_cli.baseline.estimate import StepEstimate
from semimix_cli.baseline.grid import Grid
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.likelihood import Evaluation, Point, Quadratic
from semimix_cli.errors import InputError
from semimix_cli.latent.model import Model
from semimix_cli.latent.structure import Structure
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.interval.monotone import Blocks, LevelProblem
from semimix_cli.outcomes.survival.interval.turnbull import Turnbull
from semimix_cli.outcomes.survival.links import LINKS
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.terms.covariates import standardised
from semimix_cli.terms.predictor import weighted_gram

_CERTAIN = 300.0  # a log z past which failure is certain to the last digit, and z² still finite


class IntervalLikelihood(Model):
    """Its nuisance is log Λ after each of Turnbull's intervals."""

    # The exact curvature jumps whenever the baseline's support changes.
    default_variance = "curvature"
    curvature_cost = 1.0  # the baseline's step, which both need, is most of the work

    def __init__(self, structure: Structure, dataset: Dataset) -> None:
        super().__init__(structure, dataset)
        plan, survival = structure.blueprint.of(SurvivalPlan), dataset.of(Survival)
        self.link, self.turnbull = LINKS[plan.link], Turnbull(survival)
        rows = self.turnbull.rows
        if not len(rows):
            raise InputError(
                "All the intervals share a point in time, so they say nothing about when events "
                "happen or to whom. Check the time and event columns."
            )
        self.weights = dataset.weights[rows]
        self.columns = standardised(plan.covariates, survival.design, rows)

    def initial(self) -> Point:
        hazard = self.turnbull.rough_hazard(self.dataset.weights)
        return Point(self.space.initial, np.log(self.link.inverse(hazard)))

    def adopt(self, values: Floats, estimate: StepEstimate) -> Point:
        levels = self.turnbull.levels
        cumulative = estimate.at(levels.chain, levels.time)
        with np.errstate(divide="ignore"):
            point = Point(values, np.log(cumulative))
        if np.isfinite(point.nuisance).all() and np.isfinite(self.evaluate(point).loglik):
            return point
        # Other data may leave one of these rows no mass at all.
        return Point(values, self.initial().nuisance)

    def evaluate(self, point: Point) -> IntervalEvaluation:
        with np.errstate(all="ignore"):
            return IntervalEvaluation(self, point)


@dataclass(frozen=True, eq=False)
class _Side:
    """The weighted derivatives at one end of the rows that have a level there."""

    rows: slice
    level: Integers
    slope: Floats
    curvature: Floats
    cross: Floats  # with the linear predictor


class IntervalEvaluation(Evaluation):
    def __init__(self, model: IntervalLikelihood, point: Point) -> None:
        self.model, self.point = model, point
        turnbull, link = model.turnbull, model.link
        start, stop = turnbull.lower_start, turnbull.upper_stop
        eta, levels = point.values @ model.columns, point.nuisance
        self._lower = np.exp(levels[turnbull.lower] + eta[start:])
        self._upper = np.exp(np.minimum(levels[turnbull.upper] + eta[:stop], _CERTAIN))
        before = link.cumulative_hazard(self._lower)
        minus_within = -link.cumulative_hazard(self._upper)
        minus_within[start:] += before[: stop - start]
        self._failing = -np.expm1(minus_within)  # given survival to the left end
        loglik = model.weights[:stop] @ np.log(self._failing) - model.weights[start:] @ before
        self.loglik = float(loglik) if np.isfinite(loglik) else -np.inf

    @cached_property
    def _sides(self) -> tuple[_Side, _Side, Floats]:
        """The lower and upper ends, and the information between them for rows with both."""
        turnbull, weights = self.model.turnbull, self.model.weights
        start, stop = turnbull.lower_start, turnbull.upper_stop
        both = slice(stop - start)
        low, low_bend = self.model.link.slopes(self._lower)
        high, high_bend = self.model.link.slopes(self._upper)
        odds = weights[:stop] * (1 / self._failing - 1)
        # Minus the second derivative of a row's log chance of failing, in the fall of log survival.
        log_chance_bend = odds / self._failing
        held = weights[start:].copy()
        held[both] += odds[start:]
        bend_by_high, bend_by_low = log_chance_bend * high, log_chance_bend[start:] * low[both]
        gap = high[start:] - low[both]

        link_bend = odds * high_bend
        curvature = bend_by_high * high - link_bend
        cross = np.concatenate([curvature[:start], bend_by_high[start:] * gap - link_bend[start:]])
        upper = _Side(slice(stop), turnbull.upper, odds * high, curvature, cross)
        curvature = held * low_bend
        cross = curvature.copy()
        cross[both] -= bend_by_low * gap
        curvature[both] += bend_by_low * low[both]
        lower = _Side(slice(start, None), turnbull.lower, -held * low, curvature, cross)
        return lower, upper, -bend_by_low * high[start:]

    @cached_property
    def _level_step(self) -> tuple[LevelProblem, Floats, Blocks]:
        turnbull, levels = self.model.turnbull, self.point.nuisance
        lower, upper, between = self._sides
        size = len(levels)
        diagonal = sums_by(lower.level, lower.curvature, size) + sums_by(
            upper.level, upper.curvature, size
        )
        problem = LevelProblem(
            turnbull.levels,
            levels,
            sums_by(lower.level, lower.slope, size) + sums_by(upper.level, upper.slope, size),
            np.maximum(diagonal, 1e-12),
            Couplings(lower.level[: len(between)], upper.level[turnbull.lower_start :], between),
        )
        return problem, *problem.solve()

    def quadratic(self, like: Quadratic | None = None) -> Quadratic:
        columns, levels, sides = self.model.columns, self.point.nuisance, self._sides[:2]
        problem, target, blocks = self._level_step
        change = target - levels
        gradient = sum(columns[:, s.rows] @ (s.slope - s.cross * change[s.level]) for s in sides)
        if like is None:
            cross = self._cross(sides, blocks, columns)
            coupled = blocks.solve(cross)
            whole = sum(weighted_gram(columns[:, side.rows], side.cross) for side in sides)
            information = whole - (coupled @ cross.T + cross @ coupled.T) / 2

        def follow(step: Floats, fraction: float) -> Floats:
            if like is None:
                shift: Floats = step @ coupled
            else:
                shift = blocks.solve(self._cross(sides, blocks, (step @ columns)[None])[0])
            return problem.rising((1 - fraction) * levels + fraction * target - shift[blocks.label])

        return Quadratic(
            np.asarray(gradient),
            information if like is None else like.information,
            2 * max(problem.gain(target), 0.0),
            follow,
            factors=(blocks.label, coupled) if like is None else None,
        )

    @staticmethod
    def _cross(sides: tuple[_Side, _Side], blocks: Blocks, columns: Floats) -> Floats:
        """The information between these columns' coefficients and the blocks."""
        cross = np.zeros((len(columns), len(blocks.chain)))
        for side in sides:
            block = blocks.label[side.level]
            for total, column in zip(cross, columns[:, side.rows], strict=True):
                total += sums_by(block, column * side.cross, len(total))
        return cross

    def scores(self, quadratic: Quadratic) -> Floats:
        model, (label, coupled) = self.model, quadratic.factors
        scores = np.zeros((len(model.columns), model.dataset.n_rows))
        for side in self._sides[:2]:
            projected = model.columns[:, side.rows] - coupled[:, label[side.level]]
            scores[:, model.turnbull.rows[side.rows]] += (
                projected * side.slope / model.weights[side.rows]
            )
        return scores

    def estimate(self, quadratic: Quadratic | None = None) -> StepEstimate:
        turnbull, grid = self.model.turnbull, self.model.turnbull.grid
        jumps = np.full(len(grid), np.inf)
        cumulative = np.exp(np.minimum(self.point.nuisance, 2 * _CERTAIN))
        jumps[turnbull.has_level] = turnbull.levels.segments.increments(cumulative)
        kept = (jumps > 0) & np.isfinite(grid.time)
        return StepEstimate(Grid(grid.chain[kept], grid.time[kept]), jumps[kept])
