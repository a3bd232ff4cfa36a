"""Right-censored follow-up as a factor of the mixture, on either kind of baseline."""

from abc import abstractmethod
from copy import copy
from dataclasses import replace

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.baseline.grid import time_order
from semimix_cli.latent.factor import Factor
from semimix_cli.latent.part import Parts
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.grouping import Periods
from semimix_cli.outcomes.survival.plan import SurvivalPlan


class FollowUpFactor(Factor):
    def __init__(self, plan: SurvivalPlan, survival: Survival, weights: Floats, nodes: int) -> None:
        self.plan, self.survival = plan, survival
        self.periods = self.periods_of(plan, survival)

    @staticmethod
    @abstractmethod
    def periods_of(plan: SurvivalPlan, survival: Survival) -> Periods: ...

    @abstractmethod
    def parts_of(self, survival: Survival, periods: Periods) -> Parts:
        """For rows of which those with a grouped event come first."""

    def parts(self, rows: Integers) -> Parts:
        return self.parts_of(self.survival.take(rows), self.periods.take(rows))

    def batches(self, n_chunks: int) -> list[Integers]:
        """Subjects go in order of time, so that each chunk touches a short run of the baseline."""
        batches = np.array_split(time_order(self.survival.time, self.survival.strata), n_chunks)
        for rows in batches:
            if (grouped := self.periods.grouped[rows]).any():
                rows[:] = np.concatenate([rows[grouped], rows[~grouped]])
        return batches

    def at_entry(self) -> Factor | None:
        if (entry := self.survival.entry) is None:
            return None
        entered = copy(self)
        entered.survival = replace(self.survival, time=entry, event=0 * self.survival.event)
        entered.periods = Periods.none(entry)
        return entered
