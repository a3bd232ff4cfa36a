"""The baselines at a few times in each stratum, and subjects' hazards at those times.

Shapes use C for causes, K for classes, S for strata, m for the times and n for subjects.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.baseline.estimate import INFINITE_JUMP, is_infinite
from semimix_cli.baseline.segments import Segments
from semimix_cli.data.dataset import Dataset
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.hazards import Hazards, Risks
from semimix_cli.outcomes.survival.links import CERTAIN, cumulative_hazard
from semimix_cli.outcomes.survival.predictors import MovingPredictor
from semimix_cli.prediction.conditional import ByClass, Condition, Group, in_groups
from semimix_cli.prediction.uncertainty import Uncertainty


class Nodes:
    def __init__(
        self, hazards: Hazards, times: Floats, uncertainty: Uncertainty | None = None
    ) -> None:
        """`times` is (S, m), and minus infinity is the time before any event."""
        self.asked = None  # where those times are, if others have been put between them
        if hazards.plan.is_moving:
            edges = np.tile(hazards.plan.cuts, (len(times), 1))
            if hazards.plan.degree:
                edges = np.concatenate([edges, hazards.block_edges(always=True)], axis=1)
            edges = edges[:, (edges < times.max()).any(axis=0)]
            merged = np.concatenate([times, np.minimum(edges, times.max())], axis=1)
            order = np.argsort(merged, axis=1, kind="stable")
            self.asked = np.argsort(order, axis=1)[:, : times.shape[1]].T
            times = np.take_along_axis(merged, order, axis=1)
        self.hazards, self.times, self.uncertainty = hazards, times, uncertainty
        strata, flat = np.repeat(np.arange(len(times)), times.shape[1]), times.ravel()
        table = np.array([hazards.baseline.cumulative(c, strata, flat) for c in hazards.causes])
        table[..., np.isneginf(flat)] = 0
        self._table = np.ascontiguousarray(
            table.reshape(*table.shape[:2], *times.shape).swapaxes(2, 3)
        )

    @cached_property
    def mean_times(self) -> Floats:
        """Of the jumps since the time before, weighted by their sizes: (C, m, S)."""
        baseline, strata = self.hazards.population.baseline, np.arange(len(self.times))
        assert baseline is not None
        grid, found, ends = baseline.grid, [], np.maximum(self.times, 0)
        timed = grid.segments.running(baseline.jumps * grid.time)
        # Rounding must not take a mean across the cut between two periods.
        previous: Floats = np.pad(ends[:, :-1], [(0, 0), (1, 0)])
        starts = np.nextafter(previous, np.inf).clip(max=ends)
        for cause in self.hazards.causes:
            chain = self.hazards.plan.chain(cause, np.repeat(strata, self.times.shape[1]))
            position, started = grid.locate(chain, self.times.ravel())
            whole, part = (
                np.diff((v[position] * started).reshape(self.times.shape), prepend=0)
                for v in (baseline.cumulative, timed)
            )
            found.append(np.clip(part / np.maximum(whole, 1e-300), starts, ends).T)
        return np.array(found)

    def cumulative(self, strata: Integers) -> Floats:
        """(C, K, m, n), or with one column that serves every subject."""
        return self._table if len(self.times) == 1 else np.take(self._table, strata, axis=-1)

    def moves(self, slopes: Floats, strata: Integers) -> tuple[Floats, Floats | float]:
        """From a quantity's slopes in the log baselines (C, K, m, n): its moves along the
        uncertainty's axes (n_axes, n), and its variance if the parameters were known."""
        is_nuisance = self.hazards.baseline.is_nuisance
        slopes = (slopes.sum(axis=1) if is_nuisance else slopes).reshape(-1, len(strata))
        products, runs = np.empty((self._loadings.shape[1], len(strata))), Segments(strata)
        for start, stop in zip(runs.starts.tolist(), runs.stops.tolist(), strict=True):
            run = slice(start, stop)
            products[:, run] = self._loadings[strata[start]] @ slopes[:, run]
        if not is_nuisance:
            return products, 0.0
        moves, covariances = np.split(products, [-len(slopes)])
        return moves, np.einsum("jn,jn->n", covariances, slopes)

    @cached_property
    def _loadings(self) -> Floats:
        assert self.uncertainty is not None
        return self.hazards.baseline.loadings(self.uncertainty, self.times)


def by_stratum(hazards: Hazards, dataset: Dataset, n_times: int) -> Iterator[tuple[Group, Risks]]:
    """The rows in groups that are worked on together."""
    survival = dataset.of(Survival)
    labels = survival.stratum_numbers.astype(np.min_scalar_type(hazards.plan.n_strata))
    order, width = np.argsort(labels, kind="stable"), n_times * len(hazards.causes)
    for group in in_groups(hazards.population, dataset, order, width):
        yield group, Risks(hazards, survival.take(group.rows), group.states)


class Survived(Condition):
    """Survival to the first of the nodes."""

    def __init__(self, risks: Risks, nodes: Nodes) -> None:
        self._risks, self._nodes, self._link = risks, nodes, nodes.hazards.link
        self._z = self._exposures()
        self.hazards = cumulative_hazard(self._link, self._z)  # (C, states, m, n)
        spent = self.hazards[:, :, 0].sum(axis=0)
        self.log_chance, self.impossible = -spent, is_infinite(spent)

    def _exposures(self) -> Floats:
        table, states = self._nodes.cumulative(self._risks.strata), self._risks.states
        by_state = table if states.rule is None else np.repeat(table, states.n_nodes, axis=1)
        return by_state * self._risks.values[:, :, None]

    @cached_property
    def _growth(self) -> Floats:
        """The derivative of `hazards` in the log baseline, which is that in the predictor."""
        return self._link.slopes(np.minimum(self._z, CERTAIN))[0]

    def slopes(
        self, by_class: ByClass, weights: Floats, weight_slopes: Floats | None, gradient: Floats
    ) -> Floats:
        if by_class.condition_slopes is None:
            slopes: Floats = np.zeros(self.hazards.shape)
        else:
            slopes = by_class.condition_slopes * weights[:, None]
        if weight_slopes is not None:
            slopes[:, :, 0] -= weight_slopes
        by_predictor, by_baseline = self._carried_back(slopes)
        for cause, scores in enumerate(by_predictor):
            gradient[self._nodes.hazards.population.structure.block("hazard", cause).span] = scores
        return by_baseline

    def moves(self, slopes: Floats) -> tuple[Floats, Floats | float]:
        return self._nodes.moves(slopes, self._risks.strata)

    def _carried_back(self, slopes: Floats) -> tuple[list[Floats], Floats]:
        """From slopes in `hazards` to those in each cause's coefficients and the log baselines."""
        slopes *= self._growth
        by_class = self._risks.states.collapse(slopes.swapaxes(1, 2)).swapaxes(1, 2)
        return list(map(self._risks.predictor.mixed_scores, slopes.sum(axis=2))), by_class


class _SurvivedMoving(Survived):
    """Between two nodes the predictor is taken at the mean time of the baseline's jumps."""

    def _exposures(self) -> Floats:
        risks, nodes, hazards = self._risks, self._nodes, self._nodes.hazards
        assert nodes.asked is not None
        self._predictor = predictor = MovingPredictor(hazards.plan, risks.survival, risks.states)
        shares = map(predictor.shares, nodes.mean_times)
        self._shares = [own if own.shape[2] == 1 else own[..., risks.strata] for own in shares]
        self._factors = hazards.moving_risks(predictor, self._shares)
        self._baseline = np.minimum(nodes.cumulative(risks.strata)[:, :1], INFINITE_JUMP)
        self._rises = np.diff(self._baseline, axis=2, prepend=0) * self._factors
        self._asked = nodes.asked[None, None][..., risks.strata]
        return np.take_along_axis(self._rises.cumsum(axis=2), self._asked, axis=2)

    def _carried_back(self, slopes: Floats) -> tuple[list[Floats], Floats]:
        by_rise: Floats = np.zeros(self._rises.shape)
        np.put_along_axis(by_rise, self._asked, slopes, axis=2)
        by_rise = by_rise[:, :, ::-1].cumsum(axis=2)[:, :, ::-1]
        by_value = -np.diff((by_rise * self._factors).sum(axis=1, keepdims=True), axis=2, append=0)
        by_rise *= self._rises
        scores = list(map(self._predictor.mixed_scores, by_rise, self._shares, strict=True))
        return scores, by_value * self._baseline


def survived(risks: Risks, nodes: Nodes) -> Survived:
    return (Survived if nodes.asked is None else _SurvivedMoving)(risks, nodes)
