"""With two levels and a random intercept, the stereotype model is glmer's logistic regression."""

import json

import pytest
from as_a_user import printed_json
from r_values import FOLDER

CASES = json.loads((FOLDER / "effects.json").read_text())["cases"]
SAMPLES = FOLDER.parents[1] / "sample_data"


@pytest.mark.parametrize("name", CASES)
def test_the_fit_is_glmers(name, tmp_path):
    case, path = CASES[name], tmp_path / "spec.yaml"
    items = {"data": str(SAMPLES / "pbc_visits.csv"), "levels": [0, 1], "random": ["intercept"]}
    spec = {
        "model": "stereotype",
        "data": str(SAMPLES / "pbc_subjects.csv"),
        "id": "id",
        "categorical": {"treatment": {"reference": "placebo"}} if name == "three_signs" else {},
        "items": items | case["items"],
        "inference": {"se": "observed", "profile": "none"},
    }
    path.write_text(json.dumps(spec))
    fit = printed_json(f"fit {path}")

    assert fit["loglik"] == pytest.approx(case["loglik"], abs=0.01)
    deviation = fit["parameters"].pop("sd.trait.intercept")
    assert deviation["estimate"] == pytest.approx(case["sd"], abs=0.01 * deviation["se"])
    assert fit["parameters"].keys() == case["estimate"].keys()
    for key, found in fit["parameters"].items():
        assert found["estimate"] == pytest.approx(case["estimate"][key], abs=0.01 * found["se"])
        assert found["se"] == pytest.approx(case["se"][key], rel=0.01)
