import pytest
from small_tables import (
    ITEMS,
    JOINT,
    SUBJECTS,
    VISITS,
    assert_same,
    changed,
    left_out,
    rows_of,
    said,
    with_row,
)

from semimix_cli.errors import InputError
from semimix_cli.outcomes.answers.data import Items
from semimix_cli.outcomes.survival.data import Survival

TREND = "items.covariates=[month, arm, 'month:arm']"
ADQS = ("items.item=PARAMCD", "items.answer=AVAL")
WIDE = "items.wide={0: '{item}_base', 2: '{item}_m2'}"
STEREOTYPE = {"model": "stereotype", "data": "subjects.csv", "id": "id", "items": ITEMS}


def joined(visits):
    """One long table; A5 has no visit, so a row without answers."""
    visits = with_row(visits, "A5", *[""] * (len(visits) - 1))
    order = sorted(range(len(visits["id"])), key=visits["id"].__getitem__)
    rows = [SUBJECTS["id"].index(visits["id"][row]) for row in order]
    subjects = {name: [values[row] for row in rows] for name, values in SUBJECTS.items()}
    return subjects | {name: [values[row] for row in order] for name, values in visits.items()}


def by_answer():
    table = {"id": [], "month": [], "PARAMCD": [], "AVAL": []}
    for subject, month, pain, sleep in rows_of(VISITS)[:0:-1]:
        for item, answer in [("PAIN", pain), ("TOTAL", 17.5), ("SLEEP", sleep)]:
            table = with_row(table, subject, month, item, answer)
    return table


def wide():
    table = {"id": SUBJECTS["id"]}
    for item in ("pain", "sleep"):
        answers = dict(
            zip(zip(VISITS["id"], VISITS["month"], strict=True), VISITS[item], strict=True)
        )
        for month, suffix in [(0, "base"), (2, "m2")]:
            table[f"{item}_{suffix}"] = [answers.get((s, month), "") for s in SUBJECTS["id"]]
    return table


def test_two_tables(folder):
    loaded = folder.load(SUBJECTS, TREND, visits=VISITS)
    items, provenance = loaded.dataset.of(Items), loaded.provenance
    assert items.subject.tolist() == [0, 0, 1, 1, 2, 3, 3, 5]
    assert items.scales[0].answers.tolist() == [
        [0, 1, 2, -1, 1, 0, 0, 2],
        [1, 1, 2, 0, -1, 0, 1, 2],
    ]
    assert items.design.names == ("month", "arm.placebo", "month:arm.placebo")
    assert items.design.values[2].tolist() == [0, 2, 0, 0, 0, 0, 2, 0]
    assert (provenance.n_subjects, provenance.n_visits, provenance.n_answers) == (6, 8, 14)


@pytest.mark.parametrize(
    ("subjects", "visits", "overrides"),
    [
        (SUBJECTS, {name: values[::-1] for name, values in VISITS.items()}, ()),
        (SUBJECTS, VISITS | {"id": [f" {name.lower()}" for name in VISITS["id"]]}, ()),
        (joined(VISITS), None, ("items.data=",)),
        (SUBJECTS, by_answer(), ADQS),
        (joined(by_answer()), None, (*ADQS, "items.data=")),
        (SUBJECTS, wide(), (WIDE,)),
        (SUBJECTS | wide(), None, (WIDE, "items.data=")),
        (SUBJECTS | wide(), None, (WIDE, "items.data=", "id=")),
    ],
    ids=["reversed", "id case", "long", "adqs", "adqs alone", "wide", "wide alone", "no id"],
)
def test_every_layout_gives_the_same_data(folder, subjects, visits, overrides):
    loaded = folder.load(subjects, TREND, *overrides, visits=visits, base=JOINT)
    assert_same(loaded, folder.load(SUBJECTS, TREND, visits=VISITS))


def test_filters_account_for_everyone(folder):
    subjects = with_row(SUBJECTS, "B1", "junk", 1, "x", 1) | {"ITT": "YYYYYYN"}
    visits = with_row(with_row(VISITS, "B1", 0, 77, 1), "A1", 0, 1, 1) | {"FLAG": [*"Y" * 9, ""]}
    loaded = folder.load(subjects, "where.ITT=Y", "items.where.FLAG=y", visits=visits)
    assert_same(loaded, folder.load(visits=VISITS))
    assert [entry[:2] for entry in left_out(loaded)] == [(1, "subjects"), (1, "rows"), (1, "rows")]
    assert loaded.provenance.n_subjects_read == 7
    assert "keeps no row with 'Yes'" in folder.refusal(subjects, "where.ITT=Yes", visits=visits)


def test_ids_are_text(folder):
    names = dict(
        zip(
            SUBJECTS["id"],
            ["7", "007", "7.0", "99", "x" * 70 + "1", "y" + "x" * 69 + "1"],
            strict=True,
        )
    )
    subjects, visits = (t | {"id": [names[s] for s in t["id"]]} for t in (SUBJECTS, VISITS))
    assert_same(folder.load(subjects, "missing=99", visits=visits), folder.load(visits=VISITS))


def test_a_code_for_missing_answers_need_not_touch_the_times(folder):
    coded = changed(VISITS, "pain", 3, 4)
    assert_same(folder.load(SUBJECTS, "items.missing=4", visits=coded), folder.load(visits=VISITS))
    assert "'time': 4 is read as missing" in said(folder.load(SUBJECTS, "missing=4", visits=coded))


def test_word_levels_and_scales(folder):
    words = {1: "No", 2: "some", 3: "YES", "": ""}
    scales = "{a: {columns: pain, levels: [3, 2, 1]}, b: {columns: sleep, levels: [no, some, yes]}}"
    overrides = ("items.columns=", "items.levels=", f"items.scales={scales}")
    visits = VISITS | {"sleep": [words[answer] for answer in VISITS["sleep"]]}
    first, second = folder.load(SUBJECTS, *overrides, visits=visits).dataset.of(Items).scales
    assert first.answers.tolist() == [[2, 1, 0, -1, 1, 2, 2, 0]]
    assert second.answers.tolist() == [[1, 1, 2, 0, -1, 0, 1, 2]]


@pytest.mark.parametrize(
    ("visits", "overrides", "expected"),
    [
        (changed(VISITS, "pain", 2, 9), (), "visits.csv, line 4, column 'pain': '9' is not one"),
        (
            with_row(VISITS, "A2", "2.0", 1, 1),
            (),
            "line 10, column 'month': '2.0' repeats the subject and visit on line 5",
        ),
        (with_row(VISITS, "Z9", 0, 1, 1), (), "line 10, column 'id': 'Z9' is not a subject"),
        (
            with_row(VISITS, "A3", 2, 1, 1),
            (),
            "event at 1.25. Correct it, or set items.after_event",
        ),
        (VISITS, ("items.levels=[1, 2, 3, 4]",), "items.levels: nobody in use answered '4'"),
        (VISITS | {"sleep": [""] * 8}, (), "nobody in use answered 'sleep'"),
        (VISITS, ("items.covariates=months",), "Did you mean 'month'?"),
        (VISITS | {"age": range(8)}, ("items.covariates=age",), "could mean either column"),
        (with_row(by_answer(), "A1", 0, "PAIN", 3), ADQS, "line 26, column 'PARAMCD'"),
        (changed(by_answer(), "AVAL", 0, 4), ADQS, "line 2, column 'AVAL': '4' is not one"),
        (changed(wide(), "pain_m2", 0, 4), (WIDE,), "line 2, column 'pain_m2': '4' is not one"),
    ],
)
def test_refusals(folder, visits, overrides, expected):
    assert expected in folder.refusal(SUBJECTS, *overrides, visits=visits)


def test_subject_columns_of_a_long_table_are_constant(folder):
    respelt = changed(joined(VISITS), "age", 1, "61.50")
    assert folder.load(respelt, "items.data=", base=JOINT).dataset.n_rows == 6
    refusal = folder.refusal(changed(respelt, "age", 1, 62), "items.data=", base=JOINT)
    assert "line 3, column 'age': '62' differs from '61.5' on line 2" in refusal


def test_visits_after_the_event(folder):
    late = with_row(VISITS, "A3", 2, 1, 1)
    dropped = folder.load(SUBJECTS, "items.after_event=drop", visits=late)
    assert left_out(dropped) == [(1, "visits", "dated after the subject's event")]
    assert folder.load(SUBJECTS, "items.after_event=keep", visits=late).provenance.n_visits == 9
    assert folder.load(SUBJECTS, "items.time_factor=0.5", visits=late).provenance.n_visits == 9
    assert folder.load(visits=with_row(VISITS, "A3", 2, "", "")).provenance.n_visits == 8


def test_visits_as_names_categories_and_dates(folder):
    named = VISITS | {"month": [f"Week {10 if month else 2}" for month in VISITS["month"]]}
    loaded = folder.load(visits=named)
    assert loaded.dataset.of(Items).time_labels == ("Week 2", "Week 10")
    assert "none is checked against" in said(loaded)
    items = folder.load(
        SUBJECTS, "items.covariates=month", "categorical=month", visits=VISITS
    ).dataset.of(Items)
    assert (items.design.names, items.time.tolist()) == (("month.2",), VISITS["month"])
    subjects = SUBJECTS | {"start": ["2021-05-01"] * 6, "end": ["2021-06-01"] * 6}
    dated = VISITS | {"month": [f"2021-05-0{month + 1}" for month in VISITS["month"]]}
    keys = ("survival.time=", "survival.start_date=start", "survival.end_date=end", "items.time=")
    loaded = folder.load(subjects, *keys, "items.date=month", visits=dated)
    assert loaded.dataset.of(Items).time.tolist() == VISITS["month"]


def test_visits_follow_their_subject_out(folder):
    visits = with_row(VISITS, "A5", 0, "", "") | {"dose": [1, 2, 3, 4, 5, "", 7, 8, ""]}
    loaded = folder.load(changed(SUBJECTS, "age", 0, ""), "items.covariates=dose", visits=visits)
    assert loaded.dataset.of(Items).subject.tolist() == [0, 0, 1, 2, 4]
    assert [(count, reason) for count, _, reason in left_out(loaded)] == [
        (1, "missing age"),
        (1, "no answers"),
        (2, "the subject is left out"),
        (1, "missing dose"),
    ]


def test_items_alone(folder):
    loaded = folder.load(visits=VISITS, base=STEREOTYPE)
    assert left_out(loaded) == [(1, "subjects", "no usable answers")]
    rows = folder.load(VISITS, "id=", "items.data=", base=STEREOTYPE)
    assert rows.dataset.of(Items).subject.tolist() == list(range(8))


def test_new_data_are_coded_as_the_fit_was(folder):
    folder.load(SUBJECTS | {"site": "aabbab"}, TREND, "survival.strata=site", visits=VISITS)
    subjects = {"id": ["N1", "N2"], "arm": ["Placebo", "placebo"], "age": [50, ""], "site": "bb"}
    new = folder.load_new(subjects, {"id": ["N1", "N1"], "month": [0, 9], "pain": [3, ""]})
    assert (new.ids, left_out(new)) == (["N1"], [(1, "subjects", "missing age")])
    survival, items = new.dataset.of(Survival), new.dataset.of(Items)
    assert survival.design.values.tolist() == [[1], [50]]
    assert (survival.time.tolist(), survival.strata.tolist()) == ([0], [1])
    assert items.scales[0].answers.tolist() == [[2, -1], [-1, -1]]
    assert items.design.values.tolist() == [[0, 9], [1, 1], [0, 9]]
    assert "No column 'sleep'" in said(new)
    bare = folder.load_new({"arm": ["médicament"], "age": [1], "site": "a"})
    assert (bare.ids, bare.dataset.of(Items).design.values.shape) == (["2"], (3, 0))
    followed = folder.load_new(SUBJECTS | {"site": "aaaaaa"}, VISITS, outcomes=True)
    assert followed.dataset.of(Survival).time.tolist() == SUBJECTS["time"]
    for column in ("arm", "site"):
        with pytest.raises(InputError, match=f"line 2, column '{column}': 'other'"):
            folder.load_new(changed(subjects, column, 0, "other"))
