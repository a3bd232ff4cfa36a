"""Input that could be read as it stands, but probably means something else."""

import pytest
from small_tables import SUBJECTS, VISITS, assert_same, changed, said

from semimix_cli.errors import InputError


@pytest.mark.parametrize("code", [-99, -9, 999, 9998])
def test_an_undeclared_missing_code_is_refused(folder, code):
    subjects = changed(SUBJECTS, "age", 2, code)
    with pytest.raises(InputError, match=f"line 4, column 'age': {code} looks like a code"):
        folder.load(subjects)
    assert folder.load(subjects, f"missing={code}").dataset.n_rows == 5
    assert folder.load(subjects, "numeric=age").dataset.n_rows == 6


def test_a_real_value_of_99_is_not(folder):
    assert said(folder.load(SUBJECTS | {"age": [40, 55, 70, 85, 99, 62]})) == ""


def test_a_rare_spelling_of_a_common_category_is_pointed_out(folder):
    subjects = {name: values * 5 for name, values in SUBJECTS.items()} | {"id": range(30)}
    assert said(folder.load(subjects)) == ""
    message = said(folder.load(changed(subjects, "arm", 0, "plcebo")))
    assert "'plcebo', on 1 row" in message and "means 'placebo'" in message


@pytest.mark.parametrize("name", ["rightcens", "no_event", "NotDead", "relapse_free", "LTFU"])
def test_a_name_that_suggests_no_event_needs_a_coding(folder, name):
    subjects = SUBJECTS | {name: SUBJECTS["event"]}
    assert "event_values" in folder.refusal(subjects, f"survival.event={name}")


def test_a_word_for_no_value_is_not_taken_for_censoring(folder):
    subjects = SUBJECTS | {"event": ["death", "N/A"] * 3}
    assert "censored_values" in folder.refusal(subjects, "survival.event_values=death")


def test_a_spare_categorical_entry_changes_nothing(folder):
    subjects = SUBJECTS | {"stage": [1, 2, 3] * 2}
    loaded = folder.load(subjects, "categorical.stage.reference=1", visits=VISITS)
    assert "categorical.stage is not among the covariates" in said(loaded)
    assert_same(loaded, folder.load(subjects, visits=VISITS))


@pytest.mark.parametrize("name", ["stgae", "Stage", "stages"])
def test_a_misspelt_categorical_entry_is_refused(folder, name):
    subjects = SUBJECTS | {"stage": [1, 2, 3] * 2}
    message = folder.refusal(subjects, "survival.covariates=stage", f"categorical={name}")
    assert "Did you mean 'stage'?" in message


@pytest.mark.parametrize("written", ["arm,age", "arm + age", "arm*age"])
def test_a_formula_is_told_from_a_misspelt_column(folder, written):
    assert "[arm, age]" in folder.refusal(SUBJECTS, f"survival.covariates={written}")


def test_minus_infinity_is_an_open_left_end(folder):
    keys = "survival={censoring: interval, left: left, right: time}"
    left = [0, 1, 0, 2, 1, 3]
    plain = folder.load(SUBJECTS | {"left": left}, keys)
    assert_same(plain, folder.load(SUBJECTS | {"left": [end or "-Inf" for end in left]}, keys))


def test_ids_exported_as_decimals_find_their_subjects(folder):
    subjects = SUBJECTS | {"id": range(1, 7)}
    ids = [int(name[1]) for name in VISITS["id"]]
    plain = folder.load(subjects, visits=VISITS | {"id": ids})
    decimals = VISITS | {"id": list(map(float, ids))}
    assert_same(plain, folder.load(subjects, visits=decimals))
    twice = changed(changed(decimals, "id", 1, 1), "month", 1, 0)
    assert "repeats the subject and visit" in folder.refusal(subjects, visits=twice)


def test_slips_in_times_and_strata_are_pointed_out_too(folder):
    assert "'time': 9999" in said(folder.load(changed(SUBJECTS, "time", 1, 9999)))
    sites = SUBJECTS | {"site": ["Oslo", "N/A", "Oslo", "N/A", "N/A", "Oslo"]}
    assert "'site': 'N/A'" in said(folder.load(sites, "survival.strata=site"))


def test_dates_are_not_taken_for_times(folder):
    assert "start_date" in folder.refusal(SUBJECTS | {"time": range(20240126, 20240132)})
