"""What would be fitted, for a reader who has not fitted it yet."""

from collections.abc import Iterator

import numpy as np

from semimix_cli.data.completion import VisitCompletion, completion_by_visit
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.loaded import Loaded
from semimix_cli.data.provenance import Exclusion, Source
from semimix_cli.records import Notice, Record
from semimix_cli.spec.schema import Spec
from semimix_cli.terms.design import Coding


class Range(Record):
    minimum: float
    median: float
    maximum: float


class CodedColumn(Record):
    part: str  # an outcome's section, membership or smooth
    name: str  # as in a parameter's name, such as `arm.treated`
    reference: str | None  # the level that an indicator is compared with
    count: int | None  # the rows, or visits, at an indicator's level
    mean: float
    minimum: float
    maximum: float
    by_class: bool


class ItemCounts(Record):
    scale: str
    item: str
    levels: list[str]
    counts: list[int]
    n_missing: int  # at the visits that took place


class ValueSummary(Range):
    name: str
    n: int
    n_missing: int  # at the visits that took place


class DataSummary(Record):
    """Counts are of rows: weights are not applied."""

    model: str
    sources: list[Source]
    n_subjects_read: int
    n_subjects: int
    n_rows: int
    n_visits: int | None
    n_answers: int | None
    n_measurements: int | None
    n_without_visits: int | None
    n_strata: int | None
    n_clusters: int | None
    events: dict[str, int]  # by cause, or under `event`; empty for a model without events
    n_without_event: int | None
    follow_up: Range | None
    left_out: list[Exclusion]
    categories: dict[str, list[str]]  # each categorical column's levels, reference first
    covariates: list[CodedColumn]
    items: list[ItemCounts]
    measurements: list[ValueSummary]
    completion: list[VisitCompletion]
    warnings: list[Notice]


def describe(spec: Spec, loaded: Loaded) -> DataSummary:
    dataset, provenance = loaded.dataset, loaded.provenance
    follow_up, visits, n_events = None, dataset.visits, provenance.n_events
    if dataset.follow_up:
        low, middle, high = np.quantile(dataset.follow_up.time, [0, 0.5, 1])
        follow_up = Range(minimum=low, median=middle, maximum=high)
    return DataSummary(
        model=spec.model,
        sources=provenance.sources,
        n_subjects_read=provenance.n_subjects_read,
        n_subjects=provenance.n_subjects,
        n_rows=dataset.n_rows,
        n_visits=provenance.n_visits,
        n_answers=provenance.n_answers,
        n_measurements=provenance.n_measurements,
        n_without_visits=visits[0].n_absent(dataset.n_rows) if visits else None,
        n_strata=len(provenance.coding.strata) or None,
        n_clusters=None if dataset.cluster is None else int(dataset.cluster.max()) + 1,
        events=dataset.event_counts,
        n_without_event=None if n_events is None else dataset.n_rows - n_events,
        follow_up=follow_up,
        left_out=provenance.left_out,
        categories=provenance.coding.categories,
        covariates=list(_coded_columns(dataset, provenance.coding)),
        items=[ItemCounts(**counts) for each in visits for counts in each.level_counts(spec)],
        measurements=[ValueSummary(**row) for each in visits for row in each.value_summaries(spec)],
        completion=[row for each in visits[:1] for row in completion_by_visit(spec, dataset, each)],
        warnings=loaded.notices,
    )


def _coded_columns(dataset: Dataset, coding: Coding) -> Iterator[CodedColumn]:
    references = {
        f"{column}.{level}": reference
        for column, (reference, *levels) in coding.categories.items()
        for level in levels
    }
    designs = {part: d for outcome in dataset.outcomes for part, d in outcome.designs.items()}
    for part, design in (designs | {"membership": dataset.membership}).items():
        for name, values in zip(design.names, design.values, strict=True):
            yield CodedColumn(
                part=part,
                name=name,
                reference=references.get(name),
                count=int(values.sum()) if name in references else None,
                mean=values.mean(),
                minimum=values.min(),
                maximum=values.max(),
                by_class=name in design.by_class,
            )
