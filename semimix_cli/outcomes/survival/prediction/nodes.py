"""The baselines at a few times in each stratum, and subjects' hazards at those times.

Shapes use C for causes, K for classes, S for strata, m for the times and n for subjects.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.baseline.estimate import is_infinite
from semimix_cli.baseline.segments import Segments
from semimix_cli.data.dataset import Dataset
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.hazards import Hazards
from semimix_cli.outcomes.survival.links import CERTAIN, cumulative_hazard
from semimix_cli.prediction.conditional import ByClass, Condition, Group, in_groups
from semimix_cli.prediction.uncertainty import Uncertainty


class Nodes:
    def __init__(
        self, hazards: Hazards, times: Floats, uncertainty: Uncertainty | None = None
    ) -> None:
        """`times` is (S, m), and minus infinity is the time before any event."""
        self.hazards, self.times, self.uncertainty = hazards, times, uncertainty
        strata, flat = np.repeat(np.arange(len(times)), times.shape[1]), times.ravel()
        table = np.array([hazards.baseline.cumulative(c, strata, flat) for c in hazards.causes])
        table[..., np.isneginf(flat)] = 0
        self._table = np.ascontiguousarray(
            table.reshape(*table.shape[:2], *times.shape).swapaxes(2, 3)
        )

    def cumulative(self, strata: Integers) -> Floats:
        """(C, K, m, n), or with one column that serves every subject."""
        return self._table if len(self.times) == 1 else np.take(self._table, strata, axis=-1)

    def moves(self, slopes: Floats, strata: Integers) -> tuple[Floats, Floats | float]:
        """From a quantity's slopes in the log baselines (C, K, m, n): its moves along the
        uncertainty's axes (n_axes, n), and its variance if the parameters were known."""
        is_shared = self.hazards.baseline.is_shared
        slopes = (slopes.sum(axis=1) if is_shared else slopes).reshape(-1, len(strata))
        products, runs = np.empty((self._loadings.shape[1], len(strata))), Segments(strata)
        for start, stop in zip(runs.starts.tolist(), runs.stops.tolist(), strict=True):
            run = slice(start, stop)
            np.matmul(self._loadings[strata[start]], slopes[:, run], out=products[:, run])
        if not is_shared:
            return products, 0.0
        moves, covariances = np.split(products, [-len(slopes)])
        return moves, np.einsum("jn,jn->n", covariances, slopes)

    @cached_property
    def _loadings(self) -> Floats:
        assert self.uncertainty is not None
        return self.hazards.baseline.loadings(self.uncertainty, self.times)


class Risks:
    """Of some subjects."""

    def __init__(self, hazards: Hazards, survival: Survival) -> None:
        self.strata, self.predictor = survival.stratum_numbers, hazards.predictor(survival.design)
        self.values = hazards.risks(self.predictor)


def by_stratum(hazards: Hazards, dataset: Dataset, n_times: int) -> Iterator[tuple[Group, Risks]]:
    """The rows in groups that are worked on together."""
    survival = dataset.of(Survival)
    labels = survival.stratum_numbers.astype(np.min_scalar_type(hazards.plan.n_strata))
    order, width = np.argsort(labels, kind="stable"), n_times * len(hazards.causes)
    for group in in_groups(hazards.population, dataset, order, width):
        yield group, Risks(hazards, survival.take(group.rows))


class Survived(Condition):
    """Survival to the first of the nodes."""

    def __init__(self, risks: Risks, nodes: Nodes) -> None:
        self._risks, self._nodes, self._link = risks, nodes, nodes.hazards.link
        self._z = nodes.cumulative(risks.strata) * risks.values[:, :, None]
        self.hazards = cumulative_hazard(self._link, self._z)  # (C, K, m, n)
        spent = self.hazards[:, :, 0].sum(axis=0)
        self.log_chance, self.impossible = -spent, is_infinite(spent)

    @cached_property
    def _growth(self) -> Floats:
        """The derivative of `hazards` in the log baseline, which is that in the predictor."""
        return self._link.slopes(np.minimum(self._z, CERTAIN))[0]

    def moves(
        self, by_class: ByClass, weights: Floats, weight_slopes: Floats | None, gradient: Floats
    ) -> tuple[Floats, Floats | float]:
        if by_class.condition_slopes is None:
            slopes = np.zeros(self.hazards.shape)
        else:
            slopes = by_class.condition_slopes * weights[:, None]
        if weight_slopes is not None:
            slopes[:, :, 0] -= weight_slopes
        slopes *= self._growth
        for cause, by_predictor in enumerate(slopes.sum(axis=2)):
            span = self._nodes.hazards.population.structure.block("hazard", cause).span
            gradient[span] = self._risks.predictor.mixed_scores(by_predictor)
        return self._nodes.moves(slopes, self._risks.strata)
