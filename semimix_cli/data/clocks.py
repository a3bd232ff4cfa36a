"""Visit times on the clock of follow-up, and the signs that the two clocks disagree."""

from collections.abc import Iterator

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.observed import FollowUp, Visits
from semimix_cli.data.times import TOLERANCE
from semimix_cli.records import Notice
from semimix_cli.spec.outcome import VisitsSection
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.section import Faults

UNIT_IN_DOUBT = "visit_time_unit"


def visit_origins(section: VisitsSection, follow_up: FollowUp) -> Floats:
    """For each subject, the follow-up time from which their visit times count."""
    if follow_up.entry is not None and section.time_origin == "entry":
        return follow_up.entry
    return np.zeros(len(follow_up.time))


def follow_up_times(section: VisitsSection, visits: Visits, follow_up: FollowUp) -> Floats:
    """Of each visit, which must have a numeric time."""
    assert visits.numeric_time is not None
    origins = visit_origins(section, follow_up)
    return origins[visits.subject] + visits.numeric_time * section.time_factor


def _timed(spec: Spec, dataset: Dataset) -> Iterator[tuple[VisitsSection, Visits, FollowUp]]:
    """The visits whose times are numbers on a clock that the spec does not tie down."""
    for section, visits in zip(spec.visits, dataset.visits, strict=True):
        if dataset.follow_up and visits.numeric_time is not None and not section.date:
            yield section, visits, dataset.follow_up


def two_clocks(spec: Spec, dataset: Dataset) -> Faults:
    """Under delayed entry, an origin that is not stated must be plain from the data."""
    for section, visits, follow_up in _timed(spec, dataset):
        if section.time_origin or follow_up.entry is None or not follow_up.entry.any():
            continue
        times = follow_up_times(section, visits, follow_up)
        entry, end = follow_up.entry[visits.subject], follow_up.last_seen[visits.subject]
        # The visits that would lie outside follow-up under each reading.
        before_entry = np.count_nonzero(times < entry * (1 - TOLERANCE))
        after_the_end = np.count_nonzero(entry + times > end * (1 + TOLERANCE))
        if after_the_end <= before_entry:
            yield (
                f"{section.name}.time_origin",
                f"visit times run from {times.min():g} to {times.max():g} and entry times from "
                f"{entry.min():g} to {entry.max():g}, so the two may be on different clocks. Write "
                "`time_origin: entry` if visit times count from each subject's entry, or "
                "`time_origin: survival` if from the same zero as follow-up.",
            )


def unit_warnings(spec: Spec, dataset: Dataset) -> Iterator[Notice]:
    """Visits in months beside follow-up in days would make every death look like a gap."""
    for section, visits, follow_up in _timed(spec, dataset):
        if "time_factor" in section.model_fields_set or visits.time is None:
            continue
        last_visit = visits.time.max(initial=0)
        usual = np.median(follow_up.last_seen - visit_origins(section, follow_up))
        if 0 < 5 * last_visit < usual:
            yield Notice(
                code=UNIT_IN_DOUBT,
                message=f"The last visit is at {last_visit:g} but the median follow-up is "
                f"{usual:g}. Set {section.name}.time_factor: to 1 if they are in the same unit.",
            )
