import numpy as np
import pytest
from small_tables import SUBJECTS, changed, left_out, said

from semimix_cli.data.categories import choose_categories
from semimix_cli.errors import InputError
from semimix_cli.outcomes.simple.data import Measured
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.terms.design import Coding, Design, code_design
from semimix_cli.terms.rank import redundant_columns
from semimix_cli.terms.term import Term

AGE = np.array(SUBJECTS["age"])
LOGISTIC = {
    "model": "partly_linear_logistic",
    "data": "subjects.csv",
    "response": {"column": "event", "covariates": ["arm"], "smooth": ["age"]},
}


def design(folder, values, *overrides):
    loaded = folder.load(SUBJECTS | {"x": values}, "survival.covariates=x", *overrides)
    return loaded.dataset.of(Survival).design


@pytest.mark.parametrize(
    ("values", "overrides", "names"),
    [
        (["None", "Some", "lots"] * 2, (), ("x.None", "x.Some")),
        ([10, 9, "2.0"] * 2, ("categorical=x",), ("x.9", "x.10")),
        ([10, 9, "2.0"] * 2, ("categorical.x.reference=9",), ("x.2", "x.10")),
        ([0, 1, "2+"] * 2, ("categorical=x",), ("x.1", "x.2+")),
        (["AA", "Aa", "aa"] * 2, ("categorical.x.levels=[aa, Aa, AA]",), ("x.Aa", "x.AA")),
        (["EU", "NA"] * 3, ("categorical.x.levels=[EU, NA]",), ("x.NA",)),
    ],
)
def test_levels(folder, values, overrides, names):
    assert design(folder, values, *overrides).names == names


def test_interactions_and_by_class(folder):
    overrides = ("classes=2", "survival.covariates=[arm, age, 'arm:age']", "survival.by_class=arm")
    coded = folder.load(SUBJECTS, *overrides).dataset.of(Survival).design
    placebo = np.array(SUBJECTS["arm"]) == "placebo"
    assert (coded.names, coded.by_class) == (
        ("arm.placebo", "age", "arm.placebo:age"),
        {"arm.placebo"},
    )
    np.testing.assert_array_equal(coded.values, [placebo, AGE, placebo * AGE])


@pytest.mark.parametrize("cell", ["", "NA", "nan", ".", " -99.0"])
def test_missing_covariates_are_counted(folder, cell):
    loaded = folder.load(changed(SUBJECTS, "age", 2, cell), "missing=-99")
    assert left_out(loaded) == [(1, "subjects", "missing age")]
    assert said(loaded) == "Left out 1 subject: missing age."
    assert loaded.ids == ["A1", "A2", "A4", "A5", "A6"]


def test_recoding_is_never_silent(folder):
    assert "'PLACEBO' counted with" in said(folder.load(changed(SUBJECTS, "arm", 0, "PLACEBO")))
    assert "'N/A' is read as a category" in said(folder.load(changed(SUBJECTS, "arm", 0, "N/A")))


@pytest.mark.parametrize(
    ("values", "overrides", "expected"),
    [
        ([1, 2, "<5", 4, 3, 9], (), "line 4, column 'x': '<5' is not a number"),
        (["a", "b", "a", "b", 7, "a"], (), "line 6, column 'x': '7' is a number among words"),
        ([5] * 6, (), "'x' is constant"),
        (["a"] * 6, (), "'x' is constant"),
        (AGE * 12 - 7, (), "'x' is collinear with 'age'."),
        (AGE / 10 + 2e7, (), "'x' is collinear with 'age'."),
        ([0.1, 0.7] * 3, ("survival.strata=site",), "'x' is constant within"),
        ("abcabc", ("categorical.x.reference=d",), "reference is 'd'"),
        ("abcabc", ("categorical.x.levels=[a, b]",), "'c' is not one of"),
        ("ababab", ("categorical.x.levels=[a, b, c]",), "lists 'c', which no row"),
        ("ababab", ("survival.covariates=[x, x.b]",), "both give the name 'x.b'"),
    ],
)
def test_refusals(folder, values, overrides, expected):
    table = SUBJECTS | {"x": values, "site": "ababab", "x.b": range(6)}
    assert expected in folder.refusal(table, "survival.covariates=[arm, age, x]", *overrides)


def test_a_covariate_far_from_zero_keeps_its_digits(folder):
    values = 1.7e9 + np.array([0, 1, 1, 0, 0, 1])
    np.testing.assert_array_equal(design(folder, values).values[0], values)


@pytest.mark.parametrize(
    ("n_rows", "cell", "expected"),
    [(3000, "P{}", "over the limit"), (30, "P{}", "look like ids"), (30, "{} kg", "with units")],
)
def test_ids_and_units_are_not_categories(folder, n_rows, cell, expected):
    table = {"time": range(n_rows), "event": [1] * n_rows, "x": map(cell.format, range(n_rows))}
    assert expected in folder.refusal(table, "id=", "survival.covariates=x")


def test_the_size_of_an_interaction_is_refused_before_it_is_built():
    levels = list(map(str, range(100)))
    with pytest.raises(InputError, match="9,801 of them from 'a:b'"):
        code_design({}, [Term("a:b")], Coding(categories={"a": levels, "b": levels}), 10**6)


def test_a_rare_category_missed_by_the_sample_is_not_constant():
    rare = np.zeros((1, 100_000))
    rare[0, 1] = 1
    assert redundant_columns(Design(("rare",), rare)) == []


def test_columns_in_memory():
    columns = {"arm": np.array(["b", "a", "b"]), "dose": np.array([1.0, 2.0, 3.0])}
    coding = Coding(categories=choose_categories(columns, {}))
    coded = code_design(columns, [Term("arm:dose")], coding, 3)
    assert (coded.names, coded.values.tolist()) == (("arm.b:dose",), [[1, 0, 3]])
    by_value = code_design(columns, [Term("dose")], Coding(categories={"dose": ["3", "1", "2"]}), 3)
    assert by_value.values.tolist() == [[1, 0, 0], [0, 1, 0]]
    with pytest.raises(InputError, match="'c', which the fit never saw"):
        code_design({"arm": np.array(["c"])}, [Term("arm")], coding, 1)


def test_logistic_response(folder):
    response = folder.load(base=LOGISTIC).dataset.of(Measured)
    assert response.values.tolist() == SUBJECTS["event"]
    np.testing.assert_array_equal(response.smooth.values, [AGE])
    assert "fewer than 4" in folder.refusal(SUBJECTS | {"age": "123123"}, base=LOGISTIC)
    assert "not a number" in folder.refusal(SUBJECTS | {"age": "abcdef"}, base=LOGISTIC)
    assert "'age' is collinear with 'arm'" in folder.refusal(
        SUBJECTS | {"arm": -AGE}, base=LOGISTIC
    )
    assert "response.event_values" in folder.refusal(SUBJECTS | {"event": "121212"}, base=LOGISTIC)
