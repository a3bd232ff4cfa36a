"""Terms, standardised curves, medians and the log-rank test, on the breast cancer trial."""

import json
from pathlib import Path

import pandas as pd
import pytest
from as_a_user import printed_json
from r_values import FOLDER

R = json.loads((FOLDER / "estimands.json").read_text())
TRIAL = pd.read_csv(FOLDER.parents[1] / "sample_data" / "breast_cancer.csv")
ALIVE = {"survival": 1500, "by": "tamoxifen"}
RESTRICTED = {"restricted_mean": 1500, "by": "tamoxifen"}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fit(estimands=None, table=TRIAL, **survival):
    table.to_csv("data.csv", index=False)
    section = {"time": "days", "event": "event"} | survival
    spec = {"model": "cox", "data": "data.csv", "survival": section, "estimands": estimands}
    Path("spec.yaml").write_text(json.dumps(spec))
    return printed_json("fit spec.yaml -o spec.fit.json")


def test_functions_of_covariates_and_whole_terms():
    ours = fit(covariates=["tamoxifen", "spline(age, 3)", "log(nodes)", "sqrt(size)"])
    theirs, tested = R["terms"], printed_json("test --null 'spline(age,3)=0'")
    assert ours["loglik"] == pytest.approx(theirs["loglik"], abs=1e-6)
    assert ours["parameters"]["beta.log(nodes)"]["estimate"] == pytest.approx(
        theirs["log_nodes"], abs=1e-5
    )
    assert (tested["statistic"], tested["df"]) == pytest.approx((theirs["age_statistic"], 3))
    whole = ours["proportional_hazards"]["beta.spline(age, 3)"]
    assert (whole["statistic"], whole["df"]) == pytest.approx(
        (theirs["age_proportionality"], 3), rel=1e-4
    )


def test_standardised_survival_and_restricted_mean():
    asked = {"survival": ALIVE, "restricted_mean": RESTRICTED}
    ours = fit(asked, covariates=["tamoxifen", "age", "nodes"])["parameters"]
    for name in asked:
        no, yes = (R["standardised"][level][name] for level in ("no", "yes"))
        found = [ours[f"{name}.{end}"]["estimate"] for end in ("no", "yes", "yes.difference")]
        assert found == pytest.approx([no, yes, yes - no], abs=2e-5 * no)


def test_a_subgroup_is_averaged_alone():
    """Grade is held at zero, so that the model is the one that R fitted."""
    fit(
        {"alive": ALIVE | {"where": {"grade": 3}}},
        covariates=["tamoxifen", "age", "nodes", "grade"],
    )
    ours = printed_json("fit spec.yaml --set fit.fixed.beta.grade=0")["parameters"]
    assert ours["alive.yes"]["estimate"] == pytest.approx(R["subgroup"]["survival"], abs=1e-5)


def test_kaplan_meier_by_arm():
    asked = {"alive": ALIVE, "time": RESTRICTED, "median": {"quantile": 0.5, "by": "tamoxifen"}}
    ours, theirs = fit(asked, strata="tamoxifen", ties="grouped")["parameters"], R["kaplan_meier"]
    for name, field, key in [
        ("alive", "estimate", "survival"),
        ("alive", "se", "se"),
        ("time", "estimate", "restricted_mean"),
        ("time", "se", "restricted_se"),
        ("median", "estimate", "median"),
    ]:
        found = [ours[f"{name}.{level}"][field] for level in ("no", "yes")]
        assert found == pytest.approx(theirs[key], rel=1e-4)
    # The treated arm's curve ends soon after its median.
    assert ours["median.yes"]["lr_limits"][1] == "open" and ours["median.yes"]["se"] is None


def test_the_score_test_is_the_log_rank_test():
    fit(table=TRIAL.assign(days=TRIAL.days + TRIAL.id / 1e4), covariates=["tamoxifen"])
    ours = printed_json("test --null tamoxifen=0 --method score")
    assert (ours["test"], ours["statistic"]) == ("score", pytest.approx(R["log_rank"], rel=1e-6))


def test_an_effect_by_period_is_the_fit_to_split_rows():
    keys = {"covariates": ["tamoxifen", "nodes"], "time_varying": {"tamoxifen": [500, 1000]}}
    ours, theirs = fit(**keys), R["periods"]
    labels = [f"beta.tamoxifen.yes.{label}" for label in ("to500", "to1000", "after1000")]
    assert list(ours["parameters"]) == [*labels, "beta.nodes"]
    for field in ("estimate", "se"):
        found = [parameter[field] for parameter in ours["parameters"].values()]
        assert found == pytest.approx(theirs[field], abs=1e-5)
    assert ours["loglik"] == pytest.approx(theirs["loglik"], abs=1e-6)
    assert ours["concordance"]["estimate"] == pytest.approx(theirs["concordance"])
    tested = ours["proportional_hazards"]["beta.nodes"]["statistic"]
    assert tested == pytest.approx(theirs["proportionality"], rel=1e-3)
    Path("new.csv").write_text("tamoxifen,nodes\nyes,3\n")
    [predicted] = printed_json("predict --data new.csv --times 1500")["predictions"]
    assert predicted["estimate"] == pytest.approx(theirs["survival"], abs=1e-5)
    robust = fit(cluster="id", **keys)["parameters"]
    assert [found["se"] for found in robust.values()] == pytest.approx(
        theirs["robust_se"], rel=1e-4
    )
