"""Rows cut at the times at which an effect changes, with each period as a stratum."""

import numpy as np

from semimix_cli.arrays import Floats, row_sums_by, taken
from semimix_cli.baseline.grid import time_order
from semimix_cli.data.dataset import Dataset
from semimix_cli.outcomes.survival.data import Survival


class Episodes:
    """In the order of the risk sets: by stratum, period and time."""

    def __init__(self, dataset: Dataset, cuts: list[float]) -> None:
        survival, self.n_periods, self.n_rows = dataset.of(Survival), len(cuts) + 1, dataset.n_rows
        rows = time_order(survival.time, survival.strata)
        self.time, self.event = survival.time[rows], survival.event[rows]
        self.strata, self.entry = survival.stratum_numbers[rows], taken(survival.entry, rows)
        self.rows, self.opened = rows, self.entry  # from when each is at risk
        if cuts:
            self._cut(np.array([-np.inf, *cuts, np.inf]))
        self.weights = dataset.weights[self.rows]
        self.frequency = taken(dataset.frequency, self.rows)

    def _cut(self, edges: Floats) -> None:
        at_risk = self.time > edges[:-1, None]
        if self.entry is not None:
            at_risk &= self.entry < edges[1:, None]
        period, own = np.nonzero(at_risk)
        if self.strata[-1]:
            by_stratum = np.argsort(self.strata[own], kind="stable")
            period, own = period[by_stratum], own[by_stratum]
        time, end = self.time[own], edges[period + 1]
        self.time, self.event = np.minimum(time, end), self.event[own] * (time <= end)
        self.rows, self.strata = self.rows[own], self.strata[own] * self.n_periods + period
        self.entry, self.opened = taken(self.entry, own), edges[period]
        if self.entry is not None:
            self.opened = np.maximum(self.opened, self.entry)

    def by_row(self, values: Floats) -> Floats:
        """Summed within the dataset's rows, along the last axis."""
        return row_sums_by(self.rows, values.reshape(-1, len(self.rows)), self.n_rows).reshape(
            *values.shape[:-1], self.n_rows
        )
