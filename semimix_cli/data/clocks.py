"""Visit times on the clock of follow-up, and the signs that the two clocks disagree."""

from collections.abc import Iterator

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.times import TOLERANCE
from semimix_cli.records import Notice
from semimix_cli.spec.schema import ItemsSpec, Spec

UNIT_IN_DOUBT = "visit_time_unit"


def visit_origins(items: ItemsSpec, entry: Floats | None, n_subjects: int) -> Floats:
    """For each subject, the follow-up time from which their visit times count."""
    return entry if entry is not None and items.time_origin == "entry" else np.zeros(n_subjects)


def follow_up_times(items: ItemsSpec, dataset: Dataset) -> Floats | None:
    """Of each visit. None where the visits have no numeric times, or there is no follow-up."""
    visits, survival = dataset.items, dataset.survival
    if survival is None or visits is None or visits.time is None or visits.time_labels:
        return None
    origins = visit_origins(items, survival.entry, dataset.n_rows)
    return origins[visits.subject] + visits.time * items.time_factor


def two_clocks(spec: Spec, dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Under delayed entry, an origin that is not stated must be plain from the data."""
    items, visits, survival = spec.items, dataset.items, dataset.survival
    if items is None or items.time_origin or items.date or visits is None or survival is None:
        return
    times = follow_up_times(items, dataset)
    if times is None or survival.entry is None or not survival.entry.any():
        return
    entry, end = survival.entry[visits.subject], survival.time[visits.subject]
    # The visits that would lie outside follow-up under each reading.
    before_entry = np.count_nonzero(times < entry * (1 - TOLERANCE))
    after_the_end = np.count_nonzero(entry + times > end * (1 + TOLERANCE))
    if after_the_end <= before_entry:
        yield (
            "items.time_origin",
            f"visit times run from {times.min():g} to {times.max():g} and entry times from "
            f"{entry.min():g} to {entry.max():g}, so the two may be on different clocks. Write "
            "`time_origin: entry` if visit times count from each subject's entry, or "
            "`time_origin: survival` if from the same zero as follow-up.",
        )


def unit_warnings(spec: Spec, dataset: Dataset) -> Iterator[Notice]:
    """Visits in months beside follow-up in days would make every death look like a gap."""
    items, visits, survival = spec.items, dataset.items, dataset.survival
    if items is None or items.date or "time_factor" in items.model_fields_set:
        return
    if survival is None or visits is None or visits.time is None or visits.time_labels:
        return
    last_visit = visits.time.max(initial=0)
    usual = np.median(survival.time - visit_origins(items, survival.entry, dataset.n_rows))
    if 0 < 5 * last_visit < usual:
        yield Notice(
            code=UNIT_IN_DOUBT,
            message=f"The last visit is at {last_visit:g} but the median follow-up is {usual:g}. "
            "Set items.time_factor: to 1 if they are in the same unit.",
        )
