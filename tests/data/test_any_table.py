"""Seeded properties: a result or a refusal, and the same result however it was saved."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_tables import JOINT, SUBJECTS, VISITS, Folder, as_csv, assert_same, changed, rows_of

from semimix_cli.data.summary import describe
from semimix_cli.errors import InputError
from semimix_cli.outcomes.starter import starter_spec
from semimix_cli.outcomes.survival.data import Survival

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)
CELLS = st.text(max_size=4) | st.sampled_from(
    ["", "NA", "0", "1", "2", "-1", "1e400", "1e-320", "inf", '"1,5"', '"1,000"', "A1", "A9", '"']
    + ["+.5", "1 000", "2020-01-01", "placebo", "\n", ",", "nan(1)", "٣", "1e99"]
)
OPTIONS = st.sampled_from(
    [
        ["survival.entry=extra"],
        ["survival.strata=[arm, extra]"],
        ["survival.cluster=extra", "survival.frequency_weights=extra"],
        ["survival.event_values=1", "missing=[2, x]"],
        ["survival.event=extra", "survival.causes=[0, 1]"],
        ["survival.time=", "survival.start_date=extra", "survival.end_date=time"],
        ["items.covariates=[month, 'extra:arm']", "categorical=[month]"],
        ["items.item=pain", "items.answer=sleep", "items.columns=[1, 2]", "items.covariates=arm"],
        ["items.wide={0: '{item}'}", "items.after_event=drop"],
        ["where.extra=[1, '']", "items.where.pain=[1, 2]"],
        ["decimal=comma"],
        ["model=stereotype", "survival=", "membership.covariates=age"],
        ["model=cox", "classes=1", "items=", "survival.entry=extra"],
        [
            "model=cox",
            "classes=1",
            "items=",
            "survival={censoring: interval, left: extra, right: time}",
        ],
    ]
)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return Folder(tmp_path_factory.mktemp("tables"))


@st.composite
def damaged(draw, table):
    for _ in range(draw(st.integers(0, 2))):
        name, cell = draw(st.sampled_from(list(table))), draw(CELLS)
        row = draw(st.integers(-1, len(table[name]) - 1))
        table = (
            table | {name: [cell] * len(table[name])}
            if row < 0
            else changed(table, name, row, cell)
        )
    return table


@seeded
@given(damaged(SUBJECTS | {"extra": [1, 1, 0, 1, 0, 0]}), damaged(VISITS), OPTIONS)
def test_any_table_loads_or_is_refused(scratch, subjects, visits, options):
    try:
        loaded = scratch.load(subjects, *options, visits=visits, base=JOINT)
        summary = describe(scratch.spec, loaded)
        scratch.load_new(subjects, visits if scratch.spec.items else None)
    except InputError as error:
        assert error.problems
        return
    gone = sum(entry.count for entry in summary.left_out if entry.unit == "subjects")
    assert summary.n_subjects + gone == summary.n_subjects_read
    assert np.isfinite([column.mean for column in summary.covariates]).all()


@seeded
@given(st.binary(max_size=12), st.integers(0, 200), st.integers(0, 200))
def test_any_bytes_load_or_are_refused(scratch, junk, start, length):
    content = as_csv(SUBJECTS).encode()
    path = scratch.write("subjects.csv", content[:start] + junk + content[start + length :])
    try:
        assert "model:" in starter_spec([path])
        assert scratch.load(None).dataset.n_rows
    except InputError as error:
        assert error.problems


@seeded
@given(
    ages=st.lists(st.floats(-1e6, 1e6), min_size=5, max_size=5),
    delimiter=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    padding=st.sampled_from(["", " ", "\u00a0"]),
    title=st.sampled_from([[], [["Export, v2; final"], []]]),
)
def test_saving_another_way_changes_nothing(
    scratch, ages, delimiter, mark, quoting, line_end, encoding, padding, title
):
    table = SUBJECTS | {"age": [*ages, 2e6]}
    rows = [[padding + str(cell).replace(".", mark) for cell in row] for row in rows_of(table)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=line_end)
    writer.writerows(title + rows)
    loaded = scratch.load(text.getvalue().encode(encoding), "numeric=age")
    assert_same(loaded, scratch.load(table, "numeric=age"))
    assert loaded.dataset.of(Survival).design.values[1].tolist() == table["age"]
