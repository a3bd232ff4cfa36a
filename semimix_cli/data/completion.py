"""Who answered at each visit, among those who could have."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.data.clocks import visit_origins
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.observed import Visits
from semimix_cli.records import Record
from semimix_cli.spec.schema import Spec

_MOST_WINDOWS = 12
_MOST_PLANNED_VISITS = 60


class VisitCompletion(Record):
    """The counts that need a visit's time are None for named visits in a survival model."""

    visit: str
    n_answered: int  # subjects with at least one answer
    n_expected: int | None  # those, and the others who were still followed
    n_after_event: int | None  # subjects not expected because their event came first
    n_not_followed: int | None  # subjects censored by then, or not yet entered
    share_answered: float | None  # of the expected subjects
    share_of_items: float  # of the items, at the visits that took place


@dataclass(frozen=True)
class VisitGroups:
    names: list[str]
    times: Floats | None  # a time for each group, unless the visits have names or no times
    codes: Integers  # (n_visits,) positions in `names`


def group_visits(visits: Visits) -> VisitGroups:
    """Planned visits stand alone; scattered times fall in windows around the usual spacing."""
    if visits.time is None or not len(visits.time):
        return VisitGroups(["all"], None, np.zeros(len(visits.subject), np.intp))
    times, codes = np.unique(visits.time, return_inverse=True)
    if visits.time_labels:
        return VisitGroups([visits.time_labels[int(time)] for time in times], None, codes)
    is_planned = len(times) <= min(_MOST_PLANNED_VISITS, 2 * int(np.bincount(visits.subject).max()))
    if is_planned or len(times) <= _MOST_WINDOWS:
        return VisitGroups([f"{time:g}" for time in times], times, codes)
    first, narrowest = times[0], (times[-1] - times[0]) / (_MOST_WINDOWS - 1)
    gaps = np.diff(visits.time)[np.diff(visits.subject) == 0]
    spacing = float(np.median(gaps)) if len(gaps) else narrowest
    width = float(f"{spacing * np.ceil(narrowest / spacing):.3g}")
    windows, codes = np.unique(np.floor((visits.time - first) / width + 0.5), return_inverse=True)
    centres = first + windows * width
    names = [f"{max(first, centre - width / 2):g} to {centre + width / 2:g}" for centre in centres]
    return VisitGroups(names, centres, codes)


def completion_by_visit(spec: Spec, dataset: Dataset, visits: Visits) -> Iterator[VisitCompletion]:
    if not len(visits.subject):
        return
    stated, groups, follow_up = visits.section(spec), group_visits(visits), dataset.follow_up
    given_shares = visits.given.mean(axis=0)
    for group, name in enumerate(groups.names):
        own = groups.codes == group
        absent = np.bincount(visits.subject[own], minlength=dataset.n_rows) == 0
        n_answered = dataset.n_rows - int(absent.sum())
        n_after_event = n_not_followed = n_expected = None
        if follow_up is None or visits.time is None:
            n_after_event, n_not_followed, n_expected = 0, 0, dataset.n_rows
        elif groups.times is not None:
            due = visit_origins(stated, follow_up) + groups.times[group] * stated.time_factor
            had_event = absent & (follow_up.event > 0) & (follow_up.last_seen <= due)
            unseen = (follow_up.last_seen < due) | (
                follow_up.entry is not None and follow_up.entry > due
            )
            n_after_event = int(had_event.sum())
            n_not_followed = int((absent & unseen & ~had_event).sum())
            n_expected = dataset.n_rows - n_after_event - n_not_followed
        yield VisitCompletion(
            visit=name,
            n_answered=n_answered,
            n_expected=n_expected,
            n_after_event=n_after_event,
            n_not_followed=n_not_followed,
            share_answered=n_answered / n_expected if n_expected else None,
            share_of_items=float(given_shares[own].mean()),
        )
