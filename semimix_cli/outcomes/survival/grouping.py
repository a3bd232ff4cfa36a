"""Events known only to lie in a period: between two inspections, or before a recorded time."""

from dataclasses import dataclass, replace

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers
from semimix_cli.baseline.grid import search, time_order
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.plan import SurvivalPlan


@dataclass(frozen=True, eq=False)
class Periods:
    """A value for each row."""

    grouped: Flags  # whether it has an event that counts as a period
    survived: Floats  # the last time known to be free of the event
    final: Flags  # whether it fails when all who are left do, so that the jump is infinite

    @staticmethod
    def none(time: Floats) -> Periods:
        nobody = np.zeros(len(time), bool)
        return Periods(nobody, time, nobody)

    @property
    def leading(self) -> slice:
        """The grouped rows, where they come first."""
        return slice(int(self.grouped.sum()))

    def take(self, rows: Integers) -> Periods:
        return Periods(self.grouped[rows], self.survived[rows], self.final[rows])


def has_tied_events(survival: Survival, frequency: Floats | None) -> bool:
    failed = survival.event > 0
    if frequency is not None and (frequency[failed] > 1).any():
        return True
    times = np.sort(survival.time[failed])
    return bool((times[1:] == times[:-1]).any())


def _inspected_periods(plan: SurvivalPlan, survival: Survival) -> Periods:
    start = survival.last_free
    grouped = (survival.event > 0) & (start < survival.last_seen)
    final = np.zeros(len(start), bool)
    if plan.plateau is not None:  # nobody at risk outlives its start
        final = grouped & (survival.last_seen >= plan.plateau.start_in(survival.strata))
    return Periods(grouped & ~final, start, final)


def recorded_periods(plan: SurvivalPlan, survival: Survival) -> Periods:
    """For baselines without steps: from the recorded time, or the knot, before each row's own."""
    if survival.censoring != "right":
        return _inspected_periods(plan, survival)
    time, failed = survival.time, survival.event > 0
    if plan.ties != "grouped":
        return Periods.none(time)
    marks = [time, *(np.array(pieces.starts) for pieces in plan.pieces)]
    times = np.unique(np.concatenate(marks if survival.entry is None else [*marks, survival.entry]))
    previous = times[np.maximum(np.searchsorted(times, time) - 1, 0)]
    return replace(Periods.none(np.where(failed, previous, time)), grouped=failed)


def step_periods(plan: SurvivalPlan, survival: Survival) -> Periods:
    time, failed = survival.time, survival.event > 0
    if plan.ties != "grouped":
        return Periods.none(time)

    strata = survival.stratum_numbers
    last_event, last_survivor = np.full((2, plan.n_strata), -np.inf)
    np.maximum.at(last_event, strata[failed], time[failed])
    if plan.class_effect != "immune":  # there the survivors are the cured
        np.maximum.at(last_survivor, strata[~failed], time[~failed])
    final = failed & (time == last_event[strata]) & (time > last_survivor[strata])
    grouped = failed
    if survival.entry is not None:
        # An infinite jump would leave nobody to enter later, so these keep Breslow's term.
        grouped = failed & (final | _have_survivors(survival, survival.entry))
    return Periods(grouped, np.where(grouped, np.nextafter(time, -np.inf), time), final)


def _have_survivors(survival: Survival, entry: Floats) -> Flags:
    """Whether anybody at risk at each row's time is still free of the event just after it."""
    strata, time = survival.stratum_numbers, survival.time
    rows = time_order(time, survival.strata)

    def count_before(values: Floats) -> Integers:
        order = time_order(values, survival.strata)
        return search(strata[order], values[order], strata[rows], time[rows], before=True)

    gone = np.where(survival.event > 0, np.nextafter(time, -np.inf), time)
    found = np.empty(len(time), bool)
    found[rows] = count_before(entry) > count_before(gone)
    return found
