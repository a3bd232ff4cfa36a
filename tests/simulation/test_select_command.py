"""Choosing the number of classes."""

import pytest
from as_a_user import enter_study, printed_json, refusal, semimix
from plans import ROOT, plan


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    enter_study(tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("name", "true"), [("joint_free", 3), ("stereotype_classes", 2), ("mixture_cox", 2), ("cox", 1)]
)
def test_bic_finds_the_true_number(name, true):
    semimix(f"simulate {plan(name)} -o out --n 600")
    stated = "--set classes=1 --set fit.starts=3"
    result = printed_json(f"select out/spec.yaml --classes 1-{true + 1} {stated}")
    fits = result["fits"]
    assert [fit["classes"] for fit in fits] == list(range(1, true + 2))
    assert result["best"]["bic"] == true
    assert all(b["loglik"] > a["loglik"] - 1e-6 for a, b in zip(fits, fits[1:], strict=False))


def test_a_row_is_the_fit_with_that_many_classes():
    semimix(f"simulate {plan('joint_separated')} -o out --n 200")
    [row] = printed_json("select out/spec.yaml --classes 2-2")["fits"]
    fit = printed_json("fit out/spec.yaml")
    assert {key: row[key] for key in fit["criteria"]} == pytest.approx(fit["criteria"])
    assert row["entropy"] == pytest.approx(fit["classes"]["entropy"], rel=1e-4)
    assert row["smallest_share"] == pytest.approx(min(fit["classes"]["shares"]), rel=1e-4)


def test_one_class_is_on_the_full_likelihood():
    semimix(f"simulate {plan('cox')} -o out --n 100")
    [row] = printed_json("select out/spec.yaml --classes 1")["fits"]
    partial = printed_json("fit out/spec.yaml")
    # Without ties, each event adds -1 to the partial log-likelihood.
    assert row["loglik"] == pytest.approx(partial["loglik"] - partial["n_events"])


def test_too_many_classes_are_shown_and_never_chosen():
    semimix(f"simulate {plan('stereotype_classes')} -o out --n 150")
    result = printed_json("select out/spec.yaml --classes 5 --set fit.starts=10")
    assert result["fits"][-1]["status"] == "not_identified"
    assert all(result["fits"][k - 1]["status"] != "not_identified" for k in result["best"].values())
    assert "too_many_classes" in [warning["code"] for warning in result["warnings"]]
    # The first class that gains nothing gets more starts; after two of them the search is brief.
    assert result["fits"][2]["starts_tried"] >= 40 > result["fits"][4]["starts_tried"]


def test_the_bootstrap_rejects_one_class_only_when_there_are_two():
    def test_of(theta):
        values = f"--set simulate.values.theta.2={theta}"
        semimix(f"simulate {plan('stereotype_classes')} -o out{theta} --n 200 {values}")
        fits = printed_json(f"select out{theta}/spec.yaml --classes 2 --bootstrap 19")["fits"]
        test = fits[1]["bootstrap"]
        assert test["statistic"] == pytest.approx(2 * (fits[1]["loglik"] - fits[0]["loglik"]))
        return test

    assert test_of(2.5)["p_value"] == 1 / 20
    assert test_of(0)["p_value"] > 0.1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{ROOT}/configs/cure.yaml", "no number of classes to choose"),
        (f"{ROOT}/configs/logistic.yaml", "no number of classes to choose"),
        ("study.yaml --classes 3-2", "rising range"),
        ("study.yaml --classes 1-99", "within 1-20"),
        ("study.yaml --set fit.fixed.log_hr.2=1", "meaning changes"),
        ("study.yaml --set survival.cluster=age --bootstrap 9", "not valid with clusters"),
    ],
)
def test_what_cannot_be_compared_is_refused(line, message):
    assert message in refusal(f"select {line}")
