"""The visits that a dynamic prediction may use: those made by the time that it starts from."""

import numpy as np

from semimix_cli.arrays import Flags
from semimix_cli.data.clocks import follow_up_times
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.observed import FollowUp, Visits
from semimix_cli.data.times import TOLERANCE
from semimix_cli.errors import InputError
from semimix_cli.records import Notice
from semimix_cli.spec.outcome import VisitsSection
from semimix_cli.spec.schema import Spec
from semimix_cli.words import counted, quoted


def visits_until(spec: Spec, dataset: Dataset, time: float) -> tuple[Dataset, list[Notice]]:
    notices: list[Notice] = []
    for visits in dataset.visits:
        section = visits.section(spec)
        kept = np.flatnonzero(_made_by(section, visits, dataset.follow_up, time, notices))
        dataset = dataset.having(earlier := visits.at(kept, visits.subject[kept]))
        if n_silent := earlier.n_absent(dataset.n_rows):
            message = (
                f"No {section.noun} by time {time:g} for {counted(n_silent, 'subjects')}, whose "
                "predictions rest on what else is known. Visits are read from --visits, or else "
                "from --data."
            )
            notices.append(Notice(code="no_answers", message=message))
    return dataset, notices


def _made_by(
    section: VisitsSection,
    visits: Visits,
    follow_up: FollowUp | None,
    time: float,
    notices: list[Notice],
) -> Flags:
    kept = np.logical_or.reduce(visits.given)
    if not kept.any():
        return kept
    if visits.time is None and section.time_name:
        raise InputError(
            f"The new {section.noun} have no column {quoted(section.time_name)}. Add it: only "
            "the visits up to --given may count."
        )
    if visits.numeric_time is None:
        message = (
            "The visits have no numeric times, so every answer counts as given by time "
            f"{time:g}. Leave any later visit out of the new data."
        )
        notices.append(Notice(code="visits_undated", message=message))
        return kept
    times = follow_up_times(section, visits, follow_up) if follow_up else visits.numeric_time
    late = kept & (times > time * (1 + TOLERANCE))
    if late.any():
        message = (
            f"Not used: the {section.noun} at {counted(int(late.sum()), 'visits')} after time "
            f"{time:g}. --given S uses those up to S."
        )
        notices.append(Notice(code="later_visits", message=message))
    return kept & ~late
