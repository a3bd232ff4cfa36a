import numpy as np
import pytest
from numpy.testing import assert_allclose
from r_values import CASES, cases_with, fit_of


def column(fit, field, names):
    return np.array([fit["parameters"][name][field] for name in names], dtype=float)


def gaps_in_standard_errors(name):
    fit, expected = fit_of(name), CASES[name]["estimate"]
    return (column(fit, "estimate", expected) - list(expected.values())) / column(
        fit, "se", expected
    )


@pytest.mark.parametrize("name", cases_with("loglik"))
def test_the_maximum_is_the_same(name):
    fit = fit_of(name)
    assert fit["status"] == "converged"
    assert fit["loglik"] == pytest.approx(CASES[name]["loglik"], abs=1e-5)
    assert_allclose(gaps_in_standard_errors(name), 0, atol=1e-4)


@pytest.mark.parametrize("name", cases_with("covariance"))
def test_covariance(name):
    fit, case = fit_of(name), CASES[name]
    se = np.sqrt(np.diag(case["covariance"]))
    assert_allclose(column(fit, "se", case["estimate"]), se, rtol=1e-5)
    order = [fit["covariance"]["names"].index(parameter) for parameter in case["estimate"]]
    matrix = np.array(fit["covariance"]["matrix"])[np.ix_(order, order)]
    assert_allclose((matrix - case["covariance"]) / np.outer(se, se), 0, atol=2e-5)


@pytest.mark.parametrize("name", cases_with("lr_ci"))
def test_likelihood_ratio_limits(name):
    fit, expected = fit_of(name), CASES[name]["lr_ci"]
    gaps = column(fit, "lr_ci", expected) - list(expected.values())
    assert_allclose(gaps / column(fit, "se", expected)[:, None], 0, atol=1e-3)


@pytest.mark.parametrize("name", sorted(set(cases_with("covariance")) - set(cases_with("lr_ci"))))
def test_robust_likelihood_ratio_limits_lie_near_the_robust_wald_limits(name):
    for found in fit_of(name)["parameters"].values():
        assert found["lr_ci"] == pytest.approx(found["wald_ci"], abs=0.4 * found["se"])


@pytest.mark.parametrize("name", cases_with("baseline"))
def test_baseline_at_zero_covariates(name):
    ours = {baseline["stratum"]: baseline for baseline in fit_of(name)["baseline"]}
    theirs = {baseline["stratum"]: baseline for baseline in CASES[name]["baseline"]}
    assert ours.keys() == theirs.keys()
    for stratum, baseline in theirs.items():
        assert ours[stratum]["time"] == baseline["time"]
        assert_allclose(ours[stratum]["value"], baseline["value"], rtol=1e-4)


@pytest.mark.parametrize("name", cases_with("proportional_hazards"))
def test_proportional_hazards_score_test(name):
    tests, expected = fit_of(name)["proportional_hazards"], CASES[name]["proportional_hazards"]
    assert {term for term, test in tests.items() if test["df"] == 1} | {"global"} == expected.keys()
    for term, test in expected.items():
        assert tests[term] == pytest.approx(test, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("name", cases_with("concordance"))
def test_concordance(name):
    estimate = fit_of(name)["concordance"]["estimate"]
    assert estimate == pytest.approx(CASES[name]["concordance"], abs=1e-8)


@pytest.mark.parametrize("name", cases_with("smooths"))
def test_linear_terms_are_close_to_mgcv(name):
    fit, expected = fit_of(name), CASES[name]["se"]
    assert fit["status"] == "converged"
    assert_allclose(gaps_in_standard_errors(name), 0, atol=0.05)
    assert_allclose(column(fit, "se", expected), list(expected.values()), rtol=0.01)


@pytest.mark.parametrize("name", cases_with("smooths"))
def test_curves_are_close_to_mgcv(name):
    ours, theirs = fit_of(name)["smooths"], CASES[name]["smooths"]
    assert ours.keys() == theirs.keys()
    for term, expected in theirs.items():
        curve, lower, upper = (
            np.interp(expected["x"], ours[term]["x"], ours[term][key])
            for key in ("estimate", "lower", "upper")
        )
        assert ours[term]["edf"] == pytest.approx(expected["edf"], abs=0.3)
        assert_allclose((curve - expected["estimate"]) / expected["se"], 0, atol=0.2)
        assert_allclose((upper - lower) / (2 * 1.959964), expected["se"], rtol=0.1)
