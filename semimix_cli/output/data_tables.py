"""Everything that `check` shows of the data."""

from collections.abc import Iterator
from itertools import groupby

from semimix_cli.data.summary import DataSummary
from semimix_cli.output.table import Cell, Column, Rounded, Table, facts
from semimix_cli.words import counted


def data_tables(summary: DataSummary, name: str) -> Iterator[Table]:
    files = {
        source.key: f"{source.path}, {counted(source.n_rows, 'rows')}" for source in summary.sources
    }
    span = summary.follow_up
    follow_up = None
    if span is not None:
        follow_up = f"median {span.median:g}, from {span.minimum:g} to {span.maximum:g}"
    data, visits = files.pop("data", None), "; ".join(dict.fromkeys(files.values()))
    about = {"Data": data, "Visits": visits or None, "Follow-up": follow_up}
    yield facts(f"{name}: {summary.model} model, not fitted", about)
    yield counts_table(summary)
    if summary.covariates:
        yield covariates_table(summary)
    yield from item_tables(summary)
    if len(summary.completion) > 1:
        yield completion_table(summary)


def counts_table(summary: DataSummary) -> Table:
    events = [
        ("Events" if cause == "event" else f"Events: {cause}", count)
        for cause, count in summary.events.items()
    ]
    counts = [
        ("Subjects read", summary.n_subjects_read),
        *((f"Left out ({entry.unit}): {entry.reason}", entry.count) for entry in summary.left_out),
        ("Subjects used", summary.n_subjects),
        ("Rows used", None if summary.n_rows == summary.n_subjects else summary.n_rows),
        *events,
        ("No event", summary.n_without_event),
        ("Strata", summary.n_strata),
        ("Clusters", summary.n_clusters),
        ("Visits", summary.n_visits),
        ("Answers", summary.n_answers),
        ("Measurements", summary.n_measurements),
        ("Subjects with no visit", summary.n_without_visits),
    ]
    rows = [(label, count) for label, count in counts if count is not None]
    return Table("Counts", [Column("What", "what"), Column("Count", "count")], rows)


def covariates_table(summary: DataSummary) -> Table:
    titles = ("Covariate", "Part", "Reference", "Count", "Mean", "Min", "Max", "By class")
    rows: list[list[Cell]] = []
    for coded in summary.covariates:
        spread = [coded.mean, coded.minimum, coded.maximum] if coded.count is None else [None] * 3
        by_class = "yes" if coded.by_class else None
        rows.append([coded.name, coded.part, coded.reference, coded.count, *spread, by_class])
    return Table("Covariates", list(map(Column, titles)), rows).without_empty_columns()


def item_tables(summary: DataSummary) -> Iterator[Table]:
    for scale, group in groupby(summary.items, key=lambda item: item.scale):
        items = list(group)
        columns = [Column("Item"), *map(Column, items[0].levels), Column("Missing")]
        rows: list[list[Cell]] = [[item.item, *item.counts, item.n_missing] for item in items]
        yield Table(f"Answers by level: {scale}" if scale else "Answers by level", columns, rows)
    if summary.measurements:
        titles = ("Marker", "Values", "Missing", "Min", "Median", "Max")
        rows = [
            [m.name, m.n, m.n_missing, m.minimum, m.median, m.maximum] for m in summary.measurements
        ]
        yield Table("Markers", list(map(Column, titles)), rows)


def completion_table(summary: DataSummary) -> Table:
    titles = ("Visit", "Expected", "Answered", "%", "Had event", "Not followed", "Items %")
    rows: list[list[Cell]] = [
        [
            visit.visit,
            visit.n_expected,
            visit.n_answered,
            Rounded(visit.share_answered and 100 * visit.share_answered, 1),
            visit.n_after_event,
            visit.n_not_followed,
            Rounded(100 * visit.share_of_items, 1),
        ]
        for visit in summary.completion
    ]
    note = (
        "A subject who has had the event, or is no longer followed, is not expected. "
        "Items % is the share of items answered at the visits that took place."
    )
    table = Table("Completion by visit", list(map(Column, titles)), rows, [note])
    return table.without_empty_columns()
