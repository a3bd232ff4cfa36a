"""Markers alone are the mixed models of nlme and lme4."""

import json

import pandas as pd
import pytest
from as_a_user import printed_json
from r_values import FOLDER

CASES = json.loads((FOLDER / "markers.json").read_text())["cases"]
SAMPLES = FOLDER.parents[1] / "sample_data"


@pytest.mark.parametrize("name", CASES)
def test_the_fit_is_rs(name, tmp_path):
    case, path = CASES[name], tmp_path / "spec.yaml"
    visits = pd.read_csv(SAMPLES / "pbc_visits.csv")
    visits["signs"] = visits.ascites + visits.hepato + visits.spiders
    visits.to_csv(tmp_path / "visits.csv", index=False)
    spec = {
        "model": "mixed",
        "data": str(SAMPLES / "pbc_subjects.csv"),
        "id": "id",
        "markers": {"data": "visits.csv", "time": "year"} | case["markers"],
        "inference": {"se": "observed"},
    }
    path.write_text(json.dumps(spec))
    fit = printed_json(f"fit {path}")

    assert fit["loglik"] == pytest.approx(case["loglik"], abs=0.01)
    assert fit["parameters"].keys() == case["estimate"].keys()
    for key, found in fit["parameters"].items():
        assert found["estimate"] == pytest.approx(case["estimate"][key], abs=0.01 * found["se"])
        if key in case.get("lr_ci", ()):
            assert found["lr_ci"] == pytest.approx(case["lr_ci"][key], abs=0.01 * found["se"])
