"""Files whose columns have types give the fit of a plain table, or say why they cannot."""

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import semimix

SURVIVAL = {"time": "time", "event": "event", "covariates": ["arm"]}
DATED = {"start_date": "start", "end_date": "end", "time": None}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def plain():
    rng = np.random.default_rng(5)
    columns = {"time": rng.integers(1, 400, 40), "event": rng.integers(0, 2, 40)}
    return pd.DataFrame(columns | {"arm": np.repeat(["a", "b"], 20)})


@pytest.fixture
def dated(plain):
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(40) * 9, "D")
    return plain.assign(start=start, end=start + pd.to_timedelta(plain.time, "D")).drop(
        columns="time"
    )


def fit(data, survival=None, **keys):
    return semimix.fit({"model": "cox", "survival": SURVIVAL | (survival or {})} | keys, data)


def assert_like(found, plain):
    times = [30, 100, 300]
    expected = fit(plain).predict(times=times).estimate
    pd.testing.assert_series_equal(found.predict(times=times).estimate, expected)


def refused(match):
    return pytest.raises(semimix.InputError, match=match)


@pytest.fixture(params=[("study.sav", pyreadstat.write_sav), ("study.dta", pyreadstat.write_dta)])
def labelled(request):
    name, write = request.param
    return lambda table, **labels: write(table, name, variable_value_labels=labels) or name


def test_labels_that_are_other_codes_are_not_taken_both_ways(plain, labelled):
    path = labelled(plain.assign(event=plain.event + 1), event={1: "0", 2: "1"})
    with refused("label"):
        fit(path, {"event_values": [1]})


def test_missing_and_reference_match_labels_and_levels_keep_their_codes_order(plain, labelled):
    coded = plain.assign(arm=[1, 2, 3, 9] * 10)
    path = labelled(coded, arm={1: "low", 2: "medium", 3: "high", 9: "Refused"})
    found = fit(path, missing=["Refused"])
    assert found.to_dict()["n_subjects"] == 30
    assert list(found.parameters.index) == ["beta.arm.medium", "beta.arm.high"]
    found = fit(path, missing=["Refused"], categorical={"arm": {"reference": "high"}})
    assert list(found.parameters.index) == ["beta.arm.low", "beta.arm.medium"]


def workbook(table, change):
    table.to_excel("study.xlsx", index=False)
    book = openpyxl.load_workbook("study.xlsx")
    change(book.active)
    book.save("study.xlsx")
    return "study.xlsx"


def test_a_formula_without_a_saved_value(plain):
    path = workbook(plain, lambda sheet: sheet.cell(3, 2, "=1+0"))
    with refused("formula in B3"):
        fit(path, {"event_values": [1], "censored_values": [0, ""]})


def test_a_spreadsheets_error_is_no_category(plain):
    with refused("#REF!"):
        fit(workbook(plain, lambda sheet: sheet.cell(3, 3, "#REF!")))


def test_merged_cells_hold_for_each_of_their_rows(plain):
    path = workbook(plain, lambda sheet: list(map(sheet.merge_cells, ["C2:C21", "C22:C41"])))
    assert_like(fit(path), plain)
    with refused("merged across"):
        fit(workbook(plain, lambda sheet: sheet.merge_cells("B2:C2")))


def test_date_serials_and_decimal_commas_in_a_workbook(plain, dated):
    serials = {
        name: (dated[name] - pd.Timestamp("1899-12-30")).dt.days for name in ("start", "end")
    }
    assert_like(fit(workbook(dated.assign(**serials), id), DATED), plain)
    text = plain.assign(time=[f"{time},5" for time in plain.time])
    assert_like(fit(workbook(text, id)), plain.assign(time=plain.time + 0.5))


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
def test_a_duration_is_read_as_days(plain, unit):
    plain.assign(time=pd.to_timedelta(plain.time, "D").dt.as_unit(unit)).to_parquet("study.parquet")
    assert_like(fit("study.parquet"), plain)
    weeks = fit("study.parquet", {"time_unit": "weeks"}).predict(times=10).estimate
    assert weeks.tolist() == pytest.approx(fit(plain).predict(times=70).estimate.tolist())


def test_a_partitioned_folder(plain):
    plain.to_parquet("study", partition_cols=["arm"])
    fit("study").save("study.fit.json")
    assert_like(semimix.load("study.fit.json"), plain)
    plain.head(3).to_parquet("study", partition_cols=["arm"])
    with refused("have changed"):
        semimix.load("study.fit.json").ci()


@pytest.mark.parametrize("name", ["study.parquet", "study.csv"])
def test_summer_time_moves_no_date(plain, dated, name):
    zoned = dated.assign(**{c: dated[c].dt.tz_localize("Europe/Paris") for c in ("start", "end")})
    getattr(zoned, f"to_{name.partition('.')[2]}")(name)
    assert_like(fit(name, DATED), plain)


@pytest.mark.parametrize("form", ["%tdCCYY-NN-DD", "%tdDD_Mon_YY", "%d"])
def test_statas_date_formats(plain, dated, form):
    days = {name: (dated[name] - pd.Timestamp("1960-01-01")).dt.days for name in ("start", "end")}
    formats = dict.fromkeys(days, form)
    pyreadstat.write_dta(dated.assign(**days), "study.dta", variable_format=formats)
    assert_like(fit("study.dta", DATED), plain)


@pytest.mark.parametrize("spelt", [{0: "0.0e+00", 1: "1.0e+00"}, {0: "0E-10", 1: "1.0000000000"}])
def test_whole_numbers_with_exponents(plain, spelt):
    plain.assign(event=plain.event.map(spelt)).to_csv("study.csv")
    assert_like(fit("study.csv"), plain)


@pytest.fixture
def transport(plain, tmp_path):
    pyreadstat.write_xport(plain.replace({"arm": {"b": "bXb"}}), "study.xpt", file_format_version=5)
    return tmp_path / "study.xpt"


@pytest.mark.parametrize("lost", [1, 80, 160])
def test_a_transport_file_that_is_cut_short(transport, lost):
    transport.write_bytes(transport.read_bytes()[:-lost])
    with refused("cut short"):
        fit(transport)


def test_a_transport_file_with_two_tables(transport):
    transport.write_bytes(transport.read_bytes() + transport.read_bytes()[240:])
    with refused("several tables"):
        fit(transport)


def test_windows_text_in_a_transport_file(transport):
    transport.write_bytes(transport.read_bytes().replace(b"bXb", "béb".encode("cp1252")))
    assert list(fit(transport).parameters.index) == ["beta.arm.béb"]


def test_imputed_rows_are_no_answers():
    rng = np.random.default_rng(2)
    rows = {
        "id": np.arange(60).repeat(2),
        "PARAMCD": ["Q1", "Q2"] * 60,
        "DTYPE": ["", "", "LOCF"] * 40,
    }
    answers = pd.DataFrame(rows | {"AVAL": rng.integers(1, 4, 120)})
    items = {"item": "PARAMCD", "answer": "AVAL", "columns": ["Q1", "Q2"], "levels": [1, 2, 3]}

    def counts(table, **keys):
        spec = {"model": "stereotype", "classes": 2, "id": "id", "items": items | keys}
        return semimix.check(spec, pd.DataFrame({"id": range(60)}), table)

    observed = counts(answers[answers.DTYPE == ""].drop(columns="DTYPE"))
    assert counts(answers).attrs["record"]["items"] == observed.attrs["record"]["items"]
    asked = counts(answers, where={"DTYPE": ["", "LOCF"]})
    assert asked.attrs["record"]["items"] != observed.attrs["record"]["items"]


def test_digits_of_another_script_are_no_number(plain):
    with refused("not a number"):
        fit(plain.assign(time=["\uff10", *map(str, plain.time[1:])]))


def test_a_file_that_is_read_in_several_blocks():
    left = np.arange(150_000) / 8
    pd.DataFrame({"left": left, "right": left + 1.5}).to_csv("large.csv")
    survival = {"censoring": "interval", "left": "left", "right": "right"}
    found = semimix.check({"model": "cox", "survival": survival}, "large.csv").attrs["record"]
    assert found["follow_up"]["maximum"] == left[-1]
