import json

import pytest
from made_up_fit import made_up_fit

from semimix_cli.errors import InputError
from semimix_cli.output.estimate_tables import estimate_columns
from semimix_cli.output.fit_file import parse_fit
from semimix_cli.output.fit_tables import fit_tables
from semimix_cli.output.json_text import json_text
from semimix_cli.output.terminal import lay_out


def screen(result, width=None):
    return [line.text for table in fit_tables(result, "a.yaml") for line in lay_out(table, width)]


def squeezed(result):
    return [" ".join(line.split()) for line in screen(result)]


@pytest.mark.parametrize(
    "line",
    [
        "a.yaml: joint model with 2 classes",
        "Data 398 of 400 subjects, 290 events, 1,200 visits, 7,100 answers",
        "Left out 2 subjects: missing dose",
        "Log-likelihood -12712.213 (full)",
        "Fitting newton, 7 iterations; 8 of 10 starts reached the best",
        "delta0 -0.587 0.094 (-0.771, -0.403) (-0.790, ?) <0.001",
        "delta1.dose -inf (-inf, -0.664) infinite",
        "delta1.dose 0.000 (0.000, 0.515) infinite",
        "delta1.platelets 1.00041 (1.00020, 1.00062)",
        "pi.1 0.050 0.040 (0.000*, 0.210)",
        "phi.2 0.000 on constraint",
        "theta.2 1.500 fixed",
        "2 0.950 380 0.990",
    ],
)
def test_what_a_fit_shows(line):
    assert line in squeezed(made_up_fit())


def test_smooth_terms_and_model_checks_are_shown():
    curve = {"x": [1, 9], "estimate": [0, 0], "lower": [0, 0], "upper": [0, 0]}
    lines = squeezed(
        made_up_fit(
            smooths={"dose": curve | {"edf": 3.456, "penalty_weight": 2.5}},
            proportional_hazards={"global": {"statistic": 6.0, "df": 2, "p_value": 0.0498}},
            concordance={"estimate": 0.6371},
        )
    )
    assert {"dose 3.46 1.000 9.000 2.500", "global 6.00 2 0.050", "Concordance 0.637"} <= set(lines)


def test_a_fit_keeps_within_80_columns():
    assert max(map(len, screen(made_up_fit(), 80))) <= 80


def test_csv_tells_an_open_end_from_a_failed_one():
    columns = estimate_columns(made_up_fit(), ["delta0", "delta1.dose"])
    assert columns["estimate"] == [-0.5871234567891234, None]
    assert columns["lr_limit_lower"] == ["crossing", "open"]
    assert columns["lr_limit_upper"] == ["failed", "crossing"]
    assert columns["note"] == [None, "infinite (-)"]


def test_the_fit_file_is_strict_short_and_reads_back():
    times = [k / 7 for k in range(5000)]
    baseline = {"kind": "odds", "shape": "step", "time": times, "value": [float("inf"), *times[1:]]}
    result = made_up_fit(baseline=[baseline], state={"point": [float("nan"), 1.0]})
    text = json_text(result)
    assert json.loads(text, parse_constant=pytest.fail) == json.loads(result.model_dump_json())
    assert text.count("\n") < 400
    back = parse_fit(text.encode(), "a.fit.json")
    assert back.parameters == result.parameters
    assert back.baseline[0].time == times and back.baseline[0].value[0] is None


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:500], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[1, 2]", "not a fit"),
        (lambda text: text.replace('"boundary"', '"fine"', 1), "damaged.*status"),
        (lambda text: text.replace('"schema_version": 1', '"schema_version": 2'), "newer"),
        (lambda text: '{"schema_version": 2, "all": "new"}', "newer"),
    ],
)
def test_a_damaged_or_newer_fit_is_refused(damage, message):
    with pytest.raises(InputError, match=message):
        parse_fit(damage(json_text(made_up_fit())).encode(), "a.fit.json")
