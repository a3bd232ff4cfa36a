import numpy as np
import pandas as pd
import pytest
from as_a_user import printed_json, refusal
from as_a_user import semimix as command
from studies import MOOD, draw

import semimix
from semimix_cli.inference.class_means import _SecondStep

SPEC = {
    "model": "joint",
    "classes": 2,
    "id": "id",
    "survival": {"time": "time", "event": "event", "covariates": ["x", "age"]},
    "items": MOOD | {"random": "none"},
    "fit": {"starts": 2},
}
TRIAL = semimix.example("trial")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_difference_is_found_where_assigned_classes_shrink_it():
    """The classes' ages differ by 4. Age acts on the hazard in the model, and not on the class."""
    subjects, visits = draw(12_000, shares=(0.6, 0.4), gap=1.5)
    fit = semimix.fit(SPEC, subjects, visits)
    row = fit.describe("age").iloc[1]
    assert row.difference_lower < 4 < row.difference_upper
    assert (
        subjects.age.groupby(fit.classify()["class"]).mean().diff().iloc[1] < row.difference_lower
    )


def test_certain_classes_give_the_plain_table():
    subjects, visits = draw(200, shares=(0.6, 0.4), gap=5, n_visits=12)
    subjects = subjects[subjects.id.isin(visits.id)].reset_index(drop=True)
    subjects.loc[::7, "dose"] = np.nan
    fit = semimix.fit(SPEC, subjects, visits)
    found, by_class = fit.describe("dose", "site"), subjects.groupby(fit.classify()["class"])
    assert found.estimate[:2].tolist() == pytest.approx(by_class.dose.mean().tolist(), abs=0.01)
    assert found.se[:2].tolist() == pytest.approx(by_class.dose.sem().tolist(), rel=0.02)
    shares = by_class.site.value_counts(normalize=True).unstack().T.to_numpy().ravel()
    assert found.estimate[2:].tolist() == pytest.approx(shares.tolist(), abs=0.01)
    assert (found.n[0], found.df[0], found.df[2]) == (subjects.dose.count(), 1, 2)


def test_the_slope_in_the_class_probabilities():
    random = np.random.default_rng(1)
    posteriors, step = random.dirichlet([1, 1, 1], 90).T, 1e-7 * random.normal(size=(3, 90))
    values, rest = random.normal(size=(2, 90)), random.normal(size=(1, 90))
    values[:, :9], weights = np.nan, random.uniform(1, 2, 90)
    here, there = (_SecondStep(p, weights, values, rest) for p in (posteriors, posteriors + step))
    np.testing.assert_allclose(here.moved(step), there.means - here.means, rtol=1e-4)


def test_another_reference_class_changes_the_comparisons_alone():
    line = f"classify {TRIAL} --set membership.covariates=age --describe age,arm"
    first, third = (printed_json(f"{line} --reference {k}")["description"] for k in (1, 3))
    one, other = (pd.DataFrame(found["means"]) for found in (first, third))
    pd.testing.assert_frame_equal(*(table[["estimate", "se", "p_value"]] for table in (one, other)))
    assert other.difference[0] == pytest.approx(-one.difference[2])
    assert third["membership"][0]["upper"] == pytest.approx(1 / first["membership"][1]["lower"])


def test_both_interfaces_and_the_report(tmp_path):
    fit = semimix.fit(TRIAL)
    printed = printed_json(f"classify {TRIAL} --describe arm")["description"]["means"]
    assert [row["se"] for row in printed] == pytest.approx(fit.describe("arm").se.tolist())
    command(f"report {TRIAL} --describe event --reference 2")
    page = (tmp_path / "trial.report.html").read_text("utf-8")
    assert "Who is in each class" in page and "Differences from class 2" in page


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("trial", "--describe weight", "no column 'weight'"),
        ("trial", "--describe age --reference 4", "no class '4'"),
        ("questionnaire", "--describe age", "one class"),
    ],
)
def test_what_cannot_be_described_is_refused(name, options, message):
    assert message in refusal(f"classify {semimix.example(name)} {options}")
