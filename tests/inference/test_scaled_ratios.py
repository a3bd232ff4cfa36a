"""Where rows or answers are dependent, standard errors and likelihood ratios are robust."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from studies import draw, draw_visits, joint_study, stereotype_study, survival_study

from semimix_cli.output.fit_tables import header_table
from semimix_cli.output.result import FitResult
from semimix_cli.parallel.runner import Runner
from semimix_cli.workflow.fitting import resume
from semimix_cli.workflow.hypotheses import run_test
from semimix_cli.workflow.profiles import profile_curve

LR = {"profile": "effects"}
PLAIN = draw(200, decimals=9)


def with_own_levels(seed=1):
    """Each subject has a level of their own, which the model lacks."""
    subjects, random = draw(300, seed)[0], np.random.default_rng(seed)
    visits = draw_visits(random, subjects, random.normal(0, 2.5, 300), 5)
    return stereotype_study((subjects, visits), covariates=["arm", "month"]).setting(inference=LR)


def header(study):
    return dict(header_table(study.result, "").rows)["Std. errors"]


def test_dependent_answers_are_found_and_allowed_for():
    study = with_own_levels()
    stated = study.setting(inference={"se": "observed"})
    robust, naive = (s.result.parameters["effect.arm"] for s in (study, stated))
    assert study.result.checks["between_visits"].flagged
    assert (study.result.se_method, study.result.robust.reasons) == (
        "sandwich",
        ["dependent_answers"],
    )
    assert robust.se > 1.5 * naive.se
    assert robust.lr_scale == pytest.approx((robust.se / naive.se) ** 2)
    assert np.ptp(robust.lr_ci) == pytest.approx(np.ptp(robust.wald_ci), rel=0.03)
    assert f"{robust.se / naive.se:.2f} times" in header(study)
    assert (stated.result.robust, naive.lr_scale) == (None, None)
    assert "Leave the key out" in stated.warnings["dependent_answers"]


def test_dependence_never_shortens_an_lr_interval():
    study = with_own_levels()
    within = study.result.parameters["effect.month"]
    naive = study.setting(inference={"se": "observed"}).result.parameters["effect.month"]
    assert within.se < naive.se
    assert (within.lr_scale, within.lr_ci) == (1, pytest.approx(naive.lr_ci))


def test_a_null_arm_is_significant_about_as_often_as_it_should_be():
    limits = [with_own_levels(seed).result.parameters["effect.arm"].lr_ci for seed in range(60)]
    assert sum(not lower < 0 < upper for lower, upper in limits) <= 7


def test_a_true_model_keeps_its_observed_information():
    result = joint_study(draw(400, shares=(0.6, 0.4))).result
    assert (result.se_method, result.robust) == ("observed", None)
    assert list(result.checks) == ["proportionality", "item_fit", "between_items", "between_visits"]


def test_the_test_the_profile_and_a_saved_fit_agree_with_the_interval():
    study = with_own_levels()
    saved = FitResult.model_validate_json(study.result.model_dump_json())
    fitted, lower = resume(saved, study.spec, study.loaded), saved.parameters["effect.arm"].lr_ci[0]
    assert run_test(fitted, [("effect.arm", lower)], "lr", Runner()).p_value == pytest.approx(
        0.05, abs=2e-4
    )
    curve = profile_curve(fitted, "effect.arm", Runner(), points=7)
    assert curve.statistic[curve.value.index(lower)] == pytest.approx(curve.cutoff, abs=0.01)


def test_copying_each_subject_within_a_cluster_adds_nothing():
    once = survival_study("cox", PLAIN, ties="breslow").setting(inference=LR | {"se": "sandwich"})
    copies = pd.concat([PLAIN[0].assign(family=PLAIN[0].id)] * 3).assign(id=range(600))
    thrice = survival_study("cox", [copies], ties="breslow", cluster="family").setting(inference=LR)
    for name, limits in once.column("lr_ci").items():
        assert thrice.column("lr_ci")[name] == pytest.approx(limits, abs=1e-4)


@pytest.mark.parametrize("factor", [1 / 250, 1e4])
@pytest.mark.parametrize(
    "study",
    [
        survival_study("cox", PLAIN, sampling_weights="weight"),
        joint_study(draw(300, shares=(0.6, 0.4)), sampling_weights="weight"),
    ],
    ids=["cox", "joint"],
)
def test_the_unit_of_sampling_weights_does_not_matter(study, factor):
    study = study.setting(inference=LR)
    scaled = study.assigning(weight=study.subjects.weight * factor)
    for name, found in study.result.parameters.items():
        if found.lr_ci:
            assert scaled.column("lr_ci")[name] == pytest.approx(found.lr_ci, abs=0.01 * found.se)


def test_few_clusters_take_students_law():
    subjects = PLAIN[0].assign(ward=PLAIN[0].ward % 8)
    study = survival_study("cox", [subjects], cluster="ward").setting(inference=LR)
    found = study.result.parameters["beta.arm"]
    error = found.se * np.sqrt(8 / 6)
    assert found.wald_ci == pytest.approx(stats.t.interval(0.95, 6, found.estimate, error))
    assert found.p_value == pytest.approx(2 * stats.t.sf(abs(found.estimate) / error, 6))
    tested = run_test(study.fitted, [("beta.arm", found.lr_ci[1])], "lr", Runner())
    assert tested.p_value == pytest.approx(0.05, abs=2e-4)


def test_several_events_for_one_id_are_a_cluster():
    first = PLAIN[0].assign(entry=0.0, family=PLAIN[0].id)
    rows = pd.concat([first, first.assign(entry=first.time, time=2 * first.time)])
    study = survival_study("cox", [rows], entry="entry")
    assert study.column("se") == pytest.approx(
        study.setting(survival={"cluster": "family"}).column("se")
    )
    assert "recurrent events" in header(study) and "recurrent_events" in study.warnings
    once = replace(study, subjects=rows.assign(event=rows.event * (rows.entry > 0)))
    assert once.result.se_method == "observed"
