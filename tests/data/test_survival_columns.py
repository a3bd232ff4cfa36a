import numpy as np
import pytest
from small_tables import SUBJECTS, changed, left_out, said

from semimix_cli.data.times import merge_close_times
from semimix_cli.outcomes.survival.data import Survival

EVENTS = SUBJECTS["event"]
DATES = ("survival.time=", "survival.start_date=start", "survival.end_date=end")
INTERVAL = ("survival={censoring: interval, left: left, right: right}",)


def coded(event, none):
    return SUBJECTS | {"event": [event if flag else none for flag in EVENTS]}


@pytest.mark.parametrize(
    ("table", "overrides"),
    [
        (coded(" Yes", "NO "), ()),
        (coded("TRUE", "False"), ()),
        (coded("1.0", "0.0"), ()),
        (coded(2, 1), ("survival.event_values=2",)),
        (coded("relapse", "no relapse"), ("survival.event_values=Relapse",)),
        (changed(coded(0, 1), "event", 1, 2), ("survival.event_values=0",)),
        (
            changed(coded("died", "alive"), "event", 1, "lost"),
            ("survival.event_values=died", "survival.censored_values=[alive, lost]"),
        ),
    ],
)
def test_event_codings(folder, table, overrides):
    assert folder.load(table, *overrides).dataset.of(Survival).event.tolist() == EVENTS


@pytest.mark.parametrize(
    ("table", "overrides", "expected"),
    [
        (coded(2, 1), (), "holds '1', '2'. List the values that mean an event"),
        (SUBJECTS | {"Censored": EVENTS}, ("survival.event=Censored",), "may flag censoring"),
        (SUBJECTS | {"alive": EVENTS}, ("survival.event=alive",), "event_values"),
        (
            changed(coded("died", "alive"), "event", 2, "deid"),
            ("survival.event_values=died",),
            "line 4, column 'event': 'deid'",
        ),
        (
            changed(coded("died", "died"), "event", 2, "deid"),
            ("survival.event_values=died",),
            "'deid'",
        ),
        (changed(coded(2, 1), "event", 2, "?"), ("survival.event_values=2",), "censored_values"),
        (coded(2, 3), ("survival.event_values=2", "survival.censored_values=1"), "'3' is not one"),
        (coded(0, 0), (), "no row in use has an event"),
        (coded("a", "none"), ("survival.causes=[a, b]",), "no row in use has 'b'"),
        (coded(1, 1), ("survival.censoring=current_status",), "every row has had the event"),
        (changed(SUBJECTS, "time", 1, -3), (), "line 3, column 'time': '-3' is a negative time"),
        (changed(SUBJECTS, "time", 1, "Inf"), (), "'Inf' is infinite"),
        (
            SUBJECTS | {"from": [0, 4, 0, 0, 0, 0]},
            ("survival.entry=from",),
            "line 3, column 'from'",
        ),
        (
            changed(SUBJECTS, "id", 3, "A1"),
            (),
            "line 5, column 'id': 'A1' repeats the id on line 2",
        ),
        (changed(SUBJECTS, "id", 3, ""), (), "line 5, column 'id': '' is not an id"),
        (SUBJECTS | {"n": [1, 1.5, 1, 1, 1, 1]}, ("survival.frequency_weights=n",), "not a whole"),
        (
            SUBJECTS | {"w": [1, -1, 1, 1, 1, 1]},
            ("survival.sampling_weights=w",),
            "negative weight",
        ),
        (SUBJECTS | {"site": "aaaaaa"}, ("survival.cluster=site",), "one cluster"),
        (SUBJECTS | {"left": "131111", "right": "222222"}, INTERVAL, "'3' is after the right end"),
    ],
)
def test_refusals(folder, table, overrides, expected):
    assert expected in folder.refusal(table, *overrides)


def test_every_problem_is_listed_at_once_and_only_the_first_few_of_a_kind(folder):
    table = changed(SUBJECTS, "age", 0, "sixty") | {"time": [-1] * 6, "event": "101x01"}
    problems = folder.refusal(table).splitlines()
    assert [problem.split("'")[1] for problem in problems] == ["time"] * 3 + ["event", "age"]
    assert problems[2].endswith("Likewise 3 more rows.")


def test_everyone_may_have_the_event_even_at_time_zero(folder):
    loaded = folder.load(changed(coded(1, 1), "time", 0, 0))
    assert (loaded.provenance.n_events, loaded.dataset.of(Survival).time[0]) == (6, 0)


def test_causes_are_numbered_as_declared(folder):
    table = SUBJECTS | {"event": ["graft", "none", "death", "Death", "none", "graft"]}
    survival = folder.load(table, "survival.causes=[graft, death]").dataset.of(Survival)
    assert (survival.event.tolist(), survival.causes) == ([1, 0, 2, 2, 0, 1], ("graft", "death"))


def test_weights_strata_and_clusters(folder):
    table = SUBJECTS | {"n": [2, 0, 1, 3, 1, 1], "site": [10, 9, 9, 10, 9, -99], "sex": "fffmff"}
    loaded = folder.load(
        table,
        "survival={time: time, event: event, frequency_weights: n, strata: [site, sex]}",
        "survival.cluster=arm",
        "missing=-99",
    )
    assert left_out(loaded) == [
        (1, "subjects", "missing site"),
        (1, "subjects", "zero weight in n"),
    ]
    survival, provenance = loaded.dataset.of(Survival), loaded.provenance
    names = [survival.strata_names[code] for code in survival.strata]
    assert names == ["10 / f", "9 / f", "10 / m", "9 / f"]
    assert loaded.dataset.frequency.tolist() == [2, 1, 3, 1]
    assert loaded.dataset.cluster.tolist() == [0, 1, 0, 0]
    assert (provenance.n_subjects_read, provenance.n_subjects, provenance.n_events) == (6, 4, 3)


def test_start_stop_rows(folder):
    table = SUBJECTS | {"id": "abacde", "start": [1.25, 0, 0, 0, 0, 0]}
    loaded = folder.load(changed(table, "age", 1, ""), "survival.entry=start")
    assert loaded.dataset.subject.tolist() == [0, 0, 1, 2, 3]
    assert (loaded.provenance.n_subjects, loaded.ids) == (4, list("aacde"))
    assert [entry[:2] for entry in left_out(loaded)] == [(1, "rows"), (1, "subjects")]
    assert "overlaps that on line 4" in folder.refusal(
        changed(table, "start", 0, 1), "survival.entry=start"
    )
    assert "repeats the id" in folder.refusal(table, "survival.entry=start", "classes=2")


def test_intervals(folder):
    table = SUBJECTS | {"left": [1, "", 2, 3, 4, ""], "right": [2, 3, "", "Inf", 4, ""]}
    loaded = folder.load(table, *INTERVAL)
    survival = loaded.dataset.of(Survival)
    assert survival.time.tolist() == [1, 0, 2, 3, 4]
    assert survival.right.tolist() == [2, 3, np.inf, np.inf, 4]
    assert survival.event.tolist() == [1, 1, 0, 0, 1]
    assert "left-censored" in said(loaded)


def test_rounding_error_is_merged_across_columns(folder):
    table = SUBJECTS | {"time": [0.3, 0.1 + 0.2, 1, 2, 3, 4], "start": [0, 0, 0.7 - 0.4, 0, 0, 0]}
    survival = folder.load(table, "survival.entry=start").dataset.of(Survival)
    assert survival.time[0] == survival.time[1] == survival.entry[2]


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_merging_ignores_the_unit_and_does_not_chain(unit):
    times = unit * (1 + 4e-12 * np.arange(300))
    merge_close_times([times])
    assert len(np.unique(times)) == 100
    continuous = unit * np.random.default_rng(1).exponential(size=1_000_000)
    assert merge_close_times([continuous]) < 20


@pytest.mark.parametrize(
    ("start", "end", "overrides", "expected"),
    [
        ("2020-02-01", "2020-03-02", (), 30),
        ("20200201", "2020-03-02T12:00:00", (), 30.5),
        ("01FEB2020", "2 March 2020", (), 30),
        ("01/02/2020", "13/02/2020", (), 12),
        ("01/02/2020", "02/13/2020", (), 42),
        ("01.02.2020", "02.03.2020", ("date_order=dmy",), 30),
        ("12/01/99", "02/01/00", ("date_order=mdy",), 62),
        ("2020-01-01", "2024-01-01", ("survival.time_unit=years",), 4),
    ],
)
def test_dates(folder, start, end, overrides, expected):
    table = SUBJECTS | {"start": [start] * 6, "end": [end] * 6}
    assert folder.load(table, *DATES, *overrides).dataset.of(Survival).time[0] == expected


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("01/02/2020", "02/03/2020", "can be read as dmy or mdy"),
        ("13/02/20", "14/03/21", "can be read as dmy or ymd"),
        ("13/01/2020", "02/14/2020", "is not a date"),
        ("2020-02-30", "2020-03-01", "'2020-02-30' is not a date"),
        ("2020-03-02", "2020-03-01", "is before the start"),
    ],
)
def test_bad_dates(folder, start, end, expected):
    assert expected in folder.refusal(SUBJECTS | {"start": [start] * 6, "end": [end] * 6}, *DATES)
