"""`predict` as a user runs it: its files, its refusals, and what it flags."""

import json

import pandas as pd
import pytest
from as_a_user import enter_study, printed_json, refusal, semimix
from asking import predicted, printed_csv, save_fit, write_new_data
from catalogue import TIED, TWO, study_of
from studies import joint_study, survival_study

NEW = "id,arm,age\n=cmd(),treated,50\nb,control,70\n"


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A saved fit whose data and spec are gone, and two new subjects."""
    folder = enter_study(tmp_path, monkeypatch)
    semimix("fit study.yaml")
    (folder / "study.csv").rename("many.csv")
    (folder / "study.yaml").unlink()
    (folder / "new.csv").write_text(NEW)
    return folder


def test_the_three_forms_agree_without_the_training_data(home):
    line = "predict --data new.csv --times 2,0.5 --times 1"
    table, record = printed_csv(line), printed_json(line)
    assert list(table) == ["id", "quantity", "time", "estimate", "se", "lower", "upper", "flag"]
    assert list(table.id) == ["'=cmd()"] * 3 + ["b"] * 3
    assert list(table.time) == [0.5, 1, 2] * 2
    assert [row["upper"] for row in record["predictions"]] == pytest.approx(list(table.upper))
    assert (record["fit"], record["level"]) == ("study.fit.json", 0.95)
    assert f"({table.lower[0]:.3f}, {table.upper[0]:.3f})" in semimix(line).stdout
    narrower = printed_csv("predict --data - --times 0.5,1,2 --level 0.8", NEW)
    assert (narrower.lower > table.lower).all() and (narrower.upper < table.upper).all()


def test_times_outside_the_events_are_flagged(home):
    record = printed_json("predict --data new.csv --times 0,1,1000")
    start, middle, end = record["predictions"][:3]
    assert (start["estimate"], start["lower"], start["flag"]) == (1, None, "zero_or_one")
    assert (middle["flag"], end["flag"]) == (None, "after_last_event")
    assert {notice["code"] for notice in record["warnings"]} == {"zero_or_one", "after_last_event"}


def test_the_table_is_abridged_only_where_nothing_is_lost(home):
    line = "predict --data many.csv --times 1,2"
    assert "patient59" in semimix(line).stdout
    beside_file = semimix(f"{line} -o out.csv").stdout
    assert "patient59" not in beside_file and "first 60 of 120 rows" in beside_file
    assert len(pd.read_csv("out.csv")) == 120


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("", "Give --times"),
        ("--times 1,soon", "'soon' is not a time"),
        ("--times nan", "'nan' is not a time"),
        ("--times 1 --given -1", "'-1' is not a time"),
        ("--times 1,3 --given 2", "--times 1 is not after --given 2"),
        ("--times 1 --by-class", "needs 2 or more classes"),
        ("--what responses", "Ask for survival"),
        ("--times 1 --visits many.csv", "needs a fit with visits"),
        ("--times 1 -o new.csv", "it is an input"),
    ],
)
def test_a_question_that_the_fit_cannot_answer_is_refused(home, options, words):
    assert words in refusal(f"predict --data new.csv {options}")


def test_an_unseen_category_is_an_error(home):
    message = refusal("predict --data - --times 1", NEW.replace("control", "placebo"))
    assert "'placebo'" in message and "line 3" in message


def test_a_subject_with_a_missing_covariate_is_accounted_for(home):
    run = semimix("predict --data - --times 1 --csv", NEW.replace("70", ""))
    assert "missing age" in run.stderr and len(run.stdout.splitlines()) == 2


def test_a_failed_fit_gives_no_prediction(home):
    fit = json.loads((home / "study.fit.json").read_text()) | {"status": "not_converged"}
    line = "predict - --data new.csv --times 1"
    assert printed_json(line, json.dumps(fit), exit_code=3)["predictions"] == []
    assert "gives no predictions" in semimix(line, json.dumps(fit), exit_code=3).stderr


def test_a_dynamic_prediction_from_the_command_line(tmp_path):
    study = joint_study(TWO, items={"time": "month", "after_event": "keep"})
    data, visits = write_new_data(tmp_path, study.subjects[:3], study.visits)
    line = f"predict {save_fit(study, tmp_path)} --data {data} --given 1 --times 2 --by-class"
    table = printed_csv(f"{line} --visits {visits}")
    shares, curves = (
        table[(table.quantity == name) & (table["class"] != "all")].estimate.to_numpy()
        for name in ("membership", "survival")
    )
    overall = list(table[table["class"] == "all"].estimate)
    assert (shares * curves).reshape(3, 2).sum(axis=1) == pytest.approx(overall)
    assert "No answers by time 1 for 3 subjects" in semimix(line).stderr
    pd.read_csv(visits).drop(columns="month").to_csv(visits, index=False)
    assert "no column 'month'" in refusal(f"{line} --visits {visits}")


def test_responses_need_the_covariates_of_a_visit(tmp_path):
    study = study_of("stereotype")
    data, _ = write_new_data(tmp_path, study.subjects[:2], None)
    line = f"predict {save_fit(study, tmp_path)} --data {data}"
    assert "need a visit with 'age', 'month'" in refusal(line)
    assert "--times needs survival times" in refusal(f"{line} --times 1")
    study.subjects[:2].assign(month=1).to_csv(data, index=False)
    assert len(printed_csv(line)) == 2 * 3 * 4


def test_only_those_who_rest_on_an_infinite_estimate_lose_their_interval():
    subjects = TIED[0].assign(event=TIED[0].event * (1 - TIED[0].arm))
    table = predicted(survival_study("cox", (subjects,)), subjects, times=(1.0,))
    treated, controls = (table[subjects.arm == arm] for arm in (1, 0))
    assert (treated.flag == "infinite_estimate").all() and (treated.estimate == 1).all()
    assert treated.lower.isna().all()
    untreated = subjects[subjects.arm == 0]
    alone = predicted(survival_study("cox", (untreated,), covariates=["x"]), untreated, times=(1,))
    assert list(controls.lower) == pytest.approx(list(alone.lower), rel=1e-4)


def test_whoever_outlives_the_last_event_is_cured():
    study = study_of("cure")
    table = predicted(study, study.subjects[:1], times=(60.0,), given=50.0, by_class=True)
    assert list(table.quantity) == ["cure", "survival", "survival"]
    assert list(table.estimate[:2]) == [1, 1] and table.flag[2].startswith("undefined")
    table = predicted(study, study.subjects[:1], times=(60.0,))
    assert table.estimate[0] == pytest.approx(table.estimate[1])
    assert table.se[0] == pytest.approx(table.se[1])


def test_a_smooth_term_is_flagged_outside_its_range():
    study = study_of("logistic")
    table = predicted(study, study.subjects[:3].assign(dose=[-1, 3, 7]))
    assert list(table.flag.fillna("")) == ["outside_range", "", "outside_range"]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("joint", "visits_undated"),
        ("mixture_separate", "after_last_event"),
    ],
)
def test_what_a_prediction_assumes_is_said(name, code):
    study = study_of(name)
    table = predicted(study, study.subjects[:3], study.visits, times=(1.0, 50.0))
    assert code in table.attrs["warnings"]
