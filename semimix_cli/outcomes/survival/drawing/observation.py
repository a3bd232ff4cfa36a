"""How a study observes event times: as a spec states it, or as a real study did."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import reduce

import numpy as np

from semimix_cli.arrays import Floats, Integers, Random, taken
from semimix_cli.data.cohort import Cohort
from semimix_cli.data.dataset import Dataset
from semimix_cli.outcomes.survival.at_risk import reaching
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.grouping import has_tied_events
from semimix_cli.sampling.stated import draw_numbers
from semimix_cli.spec.simulation import SimulateSpec

_EVENTS_A_MARK = 3  # on average, for a study's times to count as its whole calendar


class Observation(ABC):
    @abstractmethod
    def window(self, cohort: Cohort, random: Random) -> tuple[Floats | None, Floats]:
        """Any entry, and the horizon: when follow-up ends unless an event comes first."""

    @abstractmethod
    def recorded(self, time: Floats) -> Floats:
        """Right-censored event times as coarse as the study records them."""

    @abstractmethod
    def brackets(self, horizon: Floats, time: Floats, random: Random) -> tuple[Floats, Floats]:
        """The inspections (left, right] around each event time. All times count from entry."""


def _multiples(counts: Floats, unit: float) -> Floats:
    """Rounded, so that three tenths are written 0.3."""
    return np.round(counts * unit, 12 - math.floor(math.log10(unit)))


@dataclass(frozen=True)
class StatedObservation(Observation):
    stated: SimulateSpec

    def window(self, cohort: Cohort, random: Random) -> tuple[Floats | None, Floats]:
        stated, n = self.stated, cohort.n
        ends = (draw_numbers(end, n, random) for end in (stated.censoring, stated.dropout) if end)
        horizon = reduce(np.minimum, ends, np.full(n, np.inf))
        entry = draw_numbers(stated.entry, n, random) if stated.entry else None
        horizon = horizon if entry is None else entry + horizon
        if unit := stated.round_to:
            # A censored subject is known to have survived only the periods that they completed.
            horizon = _multiples(np.floor(horizon / unit + 1e-9), unit)
            if entry is not None:
                first = np.floor(entry / unit + 1e-9)
                entry = _multiples(first, unit)
                horizon = np.maximum(horizon, _multiples(first + 1, unit))
        return entry, horizon

    def recorded(self, time: Floats) -> Floats:
        unit = self.stated.round_to
        return _multiples(np.ceil(time / unit), unit) if unit else time

    def brackets(self, horizon: Floats, time: Floats, random: Random) -> tuple[Floats, Floats]:
        plan = self.stated.inspections
        assert plan is not None
        shape = (len(time), len(plan.times))
        seen = np.array(plan.times) + plan.jitter * random.uniform(-1, 1, shape)
        held = (random.random(shape) >= plan.missed) & (seen <= horizon[:, None])
        before = seen < time[:, None]
        left = seen.max(axis=1, where=held & before, initial=0.0)
        return left, seen.min(axis=1, where=held & ~before, initial=np.inf)


class Censoring:
    """The reverse Kaplan-Meier estimate, which supplies the censoring times that events hid."""

    def __init__(self, survival: Survival, copies: Floats) -> None:
        self.seen = survival.last_seen
        self.hidden = (survival.event > 0) & (survival.censoring != "current_status")
        times, position = np.unique(self.seen[~self.hidden], return_inverse=True)
        censored = np.bincount(position, copies[~self.hidden], len(times))
        at_risk = censored + reaching(self.seen, copies, times, strictly=True)
        if survival.entry is not None:
            at_risk -= reaching(survival.entry, copies, times)
        hazards = -np.log(np.maximum(1 - censored / at_risk, 1e-30))
        self.cumulative = np.append(0.0, hazards.cumsum())
        self.times = np.append(times, self.seen.max())

    def draw(self, rows: Integers, random: Random) -> Floats:
        """A row's own censoring time if it was seen, else one no earlier than its event."""
        spent = self.cumulative[np.searchsorted(self.times, self.seen[rows])]
        reached = spent + random.exponential(size=len(rows))
        drawn = self.times[np.searchsorted(self.cumulative[1:], reached, "right")]
        return np.where(self.hidden[rows], drawn, self.seen[rows])


class Calendar:
    """The times that a study with tied events could have recorded."""

    def __init__(self, survival: Survival, copies: Floats) -> None:
        failed = survival.event > 0
        self.marks = np.union1d([0.0], survival.time)
        gaps = np.diff(self.marks)
        # Where most events tie, the recorded times are all that there can be. Elsewhere the gaps
        # between them are cut as finely as the finest.
        is_full = copies @ failed >= _EVENTS_A_MARK * len(np.unique(survival.time[failed]))
        self.counts = np.ones(len(gaps)) if is_full else np.round(gaps / gaps.min(initial=np.inf))

    def rounded_up(self, time: Floats) -> Floats:
        inside = np.flatnonzero((time > 0) & (time <= self.marks[-1]))
        gap = np.searchsorted(self.marks, time[inside]) - 1
        end, step = self.marks[gap + 1], np.diff(self.marks)[gap] / self.counts[gap]
        rounded = time.copy()
        rounded[inside] = end - np.floor((end - time[inside]) / step) * step
        return rounded


class ResampledObservation(Observation):
    def __init__(self, dataset: Dataset) -> None:
        self.survival = survival = dataset.of(Survival)
        self.censoring, self.calendar = Censoring(survival, dataset.copies), None
        if survival.censoring == "right" and has_tied_events(survival, dataset.frequency):
            self.calendar = Calendar(survival, dataset.copies)

    def window(self, cohort: Cohort, random: Random) -> tuple[Floats | None, Floats]:
        assert cohort.origin is not None
        return taken(self.survival.entry, cohort.origin), self.censoring.draw(cohort.origin, random)

    def recorded(self, time: Floats) -> Floats:
        return self.calendar.rounded_up(time) if self.calendar else time

    def brackets(self, horizon: Floats, time: Floats, random: Random) -> tuple[Floats, Floats]:
        """The data do not show the inspections, so each subject is seen at even gaps, as long as
        one of the data's intervals. A gap of zero gives the exact time."""
        survival = self.survival
        assert survival.right is not None
        gaps = random.choice((survival.right - survival.time)[survival.event > 0], len(time))
        exact, seen = gaps == 0, np.minimum(time, horizon)
        passed = np.maximum(np.ceil(seen / np.where(exact, 1.0, gaps)) - 1, 0)
        left = np.where(exact, seen, passed * gaps)
        right = np.where(exact, seen, np.minimum((passed + 1) * gaps, horizon))
        happened = time <= horizon
        return np.where(happened, left, horizon), np.where(happened, right, np.inf)
