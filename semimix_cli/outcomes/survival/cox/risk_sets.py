"""Who is at risk at each event time, as running sums over rows sorted by stratum and time."""

from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats, sums_by
from semimix_cli.baseline.grid import Grid, search, time_order
from semimix_cli.baseline.segments import Segments
from semimix_cli.errors import InputError
from semimix_cli.outcomes.survival.cox.episodes import Episodes
from semimix_cli.outcomes.survival.cox.spans import Spans

_MOST_TIED_EVENTS = 50_000_000
_CANCELLATION = 1e-6  # a difference this small, against its terms, has lost six digits


class RiskSets:
    def __init__(self, episodes: Episodes, cause: int) -> None:
        self.episodes, self.time, self.event = episodes, episodes.time, episodes.event == cause + 1
        self.weights, self.frequency = episodes.weights, episodes.frequency
        self.strata, self.entry = episodes.strata, episodes.entry
        self._rows = Segments(self.strata)

        times, position = Grid.of_sorted(self.strata, self.time)
        self.event_rows = np.flatnonzero(self.event)
        has_event = np.zeros(len(times), dtype=bool)
        has_event[position[self.event_rows]] = True
        self.grid = Grid(times.chain[has_event], times.time[has_event])
        self.steps = self.grid  # of the baseline, which runs on through the periods
        if episodes.n_periods > 1:
            self.steps = Grid(self.grid.chain // episodes.n_periods, self.grid.time)
        self._first_rows = np.flatnonzero(np.diff(position, prepend=-1))[has_event]
        # Each row's last event time, counted from 1, or 0 when its stratum has had none yet.
        count = np.cumsum(has_event)[position]
        self._exit = np.where(self.grid.chain[count - 1] == self.strata, count, 0)
        self.event_position = count[self.event_rows] - 1
        self.events = sums_by(self.event_position, self.weights[self.event_rows])

        if self.entry is not None:
            self._by_entry = time_order(self.entry, self.strata if self.strata[-1] else None)
            entries = self.entry[self._by_entry]
            waiting = search(self.strata, entries, self.grid.chain, self.grid.time, before=True)
            self._first_waiting = np.minimum(waiting, len(entries) - 1)
            self._any_waiting = (waiting < len(entries)) & (
                self.strata[self._first_waiting] == self.grid.chain
            )
            last, started = self.grid.locate(self.strata, entries)
            self._entry = np.empty_like(last)
            self._entry[self._by_entry] = (last + 1) * started

    @cached_property
    def _spans(self) -> Spans:
        first = np.maximum(self._entry, np.searchsorted(self.grid.chain, self.strata))
        return Spans(first, self._exit - 1, len(self.grid))

    def for_risks(self, risk: Floats) -> tuple[RiskSets | Spans, Floats]:
        """A way to sum that loses no digits at these risks, and their totals."""
        totals = self.totals(risk)
        if self.entry is not None:
            unentered = self._rows.running(risk, backward=True)[self._first_rows]
            if not (totals > _CANCELLATION * unentered).all():
                return self._spans, self._spans.totals(risk)
        return self, totals

    def totals(self, values: Floats) -> Floats:
        """The sum of the rows' values over each risk set."""
        totals = self._rows.running(values, backward=True)[self._first_rows]
        if self.entry is not None:
            waiting = self._rows.running(values[self._by_entry], backward=True)
            totals -= waiting[self._first_waiting] * self._any_waiting
        return totals

    def accumulated(self, jumps: Floats) -> Floats:
        """For each row, the sum of the jumps at which it is at risk."""
        cumulative = np.append(0, self.grid.segments.running(jumps))
        if self.entry is None:
            return cumulative[self._exit]
        return cumulative[self._exit] - cumulative[self._entry]


class Ties:
    """Efron's method: of d tied events, the one numbered j from 0 sees j/d of their risk gone."""

    def __init__(self, sets: RiskSets, efron: bool) -> None:
        copies = None if sets.frequency is None else sets.frequency[sets.event_rows]
        counts = np.bincount(sets.event_position, copies).astype(np.intp)
        is_tied = (counts > 1) & efron
        self.times = np.flatnonzero(is_tied)
        self.counts = counts[self.times]
        if self.counts.sum() > _MOST_TIED_EVENTS:
            raise InputError(
                f"The frequency weights add up to more than {_MOST_TIED_EVENTS:,} tied events, "
                "the most that Efron's method takes. Set survival.ties to breslow."
            )
        tied = is_tied[sets.event_position]
        self.rows = sets.event_rows[tied]
        self.row_group = (np.cumsum(is_tied) - 1)[sets.event_position[tied]]
        self._starts = np.cumsum(self.counts) - self.counts
        number = np.arange(self.counts.sum()) - np.repeat(self._starts, self.counts)
        self.fractions = number / np.repeat(self.counts, self.counts)
        self._mean_weights = sets.events[self.times] / self.counts

    def over_rows(self, values: Floats) -> Floats:
        return sums_by(self.row_group, values, len(self.times))

    def over_terms(self, values: Floats) -> Floats:
        """The sum over each tied time's events, which all carry their mean weight."""
        return self._mean_weights * np.add.reduceat(values, self._starts)
