"""Estimands: their gradients in every model, and their limits against direct searches."""

from dataclasses import replace

import catalogue
import numpy as np
import pytest
from marker_catalogue import PLAIN, marker_study
from scipy import optimize
from studies import draw, joint_study, survival_study

from semimix_cli.latent.population import Population
from semimix_cli.workflow.targets import Measures, Targets

CUTOFF = 3.841459
ALIVE = {"alive": {"survival": 1, "by": "arm"}}
TIMES = ALIVE | {"time": {"restricted_mean": 1.5, "by": "arm"}}
FAILED = {"failed": {"incidence": 1.5, "cause": "b", "by": "arm"}}
SCORE = {"score": {"mean": "items", "at": 1, "by": "arm"}}
RANDOM = {"time": "month", "covariates": ["month", "arm"], "random": ["intercept", "month"]}
VARIED = draw(150, level_sd=1.5, slope_sd=0.5, n_visits=4, decimals=2)


def with_effects(association):
    items = RANDOM | {"after_event": "keep"}
    return joint_study(VARIED, classes=1, items=items, association=association)


STUDIES = {
    "cox_efron": TIMES,
    "cox_sampled": TIMES,
    "cox_causes": TIMES | FAILED,
    "cox_grouped": TIMES,
    "cox_causes_periods": TIMES | FAILED,
    "joint_spline_of_time": TIMES,
    "odds_strata_entry_copies": TIMES,
    "cure": TIMES | {"late": {"restricted_mean": 11}},
    "mixture_membership_entry": TIMES,
    "joint_causes_separate": TIMES | FAILED,
    "joint_scales": {"pain": {"mean": "pain", "by": "arm"}},
    "shared": TIMES | SCORE,
    "current": TIMES | SCORE,
}


def study_of(name):
    study = with_effects(name) if name in ("shared", "current") else catalogue.study_of(name)
    if name == "joint_scales":
        study = study.setting(items={"covariates": ["arm"]})
    return study.setting(estimands=STUDIES[name])


def measures_at(fitted, values=None, baseline=None):
    usual = fitted.population
    population = Population(
        usual.structure, usual.values if values is None else values, baseline or usual.baseline
    )
    return Measures(Targets(fitted.spec, fitted.loaded.cohort, fitted.model.dataset), population)


def check_gradients(fitted):
    random, population = np.random.default_rng(0), fitted.population
    steps, baseline = 1e-5 * random.normal(size=len(population.values)), population.baseline
    moves = 1e-5 * random.normal(size=len(baseline.jumps) if baseline else 0)
    for name in fitted.estimands.names:
        functional = measures_at(fitted).parts(name)[0]
        up, down = (
            functional.near(
                population.values + side * steps,
                baseline and replace(baseline, jumps=baseline.jumps * np.exp(side * moves)),
            ).value
            for side in (1, -1)
        )
        found = functional.estimate
        slope = found.by_values @ steps + found.by_jumps @ moves
        # Where the hazard follows the trait, the times at which it is taken are held.
        assert (up - down) / 2 == pytest.approx(slope, rel=2e-3), name


@pytest.mark.parametrize("name", STUDIES)
def test_gradients_and_intervals_in_every_kind_of_model(name):
    fitted = study_of(name).fitted
    check_gradients(fitted)
    for estimand in fitted.estimands.names[-3:]:
        found = fitted.result.parameters[estimand]
        limits = fitted.estimands.limits(estimand, 0.95)
        assert [limit.kind for limit in limits] == ["crossing"] * 2
        assert [limit.value for limit in limits] == pytest.approx(found.wald_ci, abs=0.7 * found.se)


def test_the_mean_of_a_marker_is_its_fixed_part():
    study = marker_study(PLAIN, ["lab"])
    (marker, *_), time = study.spec.markers.all_items, study.spec.markers.time
    study = study.setting(markers={"covariates": [time]})
    sums = {f"mean.{marker}.intercept": 1, f"mean.{marker}.{time}": 2}
    asked = {"level": {"mean": marker, "at": 2}, "sum": {"contrast": sums}}
    found = study.setting(estimands=asked, inference={"profile": "effects"}).result.parameters
    ours, plain = found["level"], found["sum"]
    assert [ours.estimate, ours.se, *ours.lr_ci] == pytest.approx(
        [plain.estimate, plain.se, *plain.lr_ci], abs=3e-3 * plain.se
    )


def test_the_limits_of_a_difference_are_those_of_a_constrained_search():
    study = survival_study("cox", draw(40, seed=3), ties="breslow").setting(estimands=ALIVE)
    subjects, fitted = study.subjects.sort_values("time"), study.fitted
    x, events = subjects[["x", "arm"]].to_numpy(float), subjects.event.to_numpy(bool)
    times = subjects.time.to_numpy()
    reached = times[:, None] >= times[events]

    def loglik(point):
        eta, log_jumps = x @ point[:2], point[2:]
        return eta[events].sum() + log_jumps.sum() - np.exp(eta) @ reached @ np.exp(log_jumps)

    def difference(point):
        hazard = np.exp(point[2:])[times[events] <= 1].sum() * np.exp(x[:, 0] * point[0])
        return np.mean(np.exp(-hazard * np.exp(point[1])) - np.exp(-hazard))

    start = np.append([0, 0], -np.log(reached.sum(axis=0)))
    best = optimize.minimize(lambda point: -loglik(point), start, tol=1e-10)
    found = fitted.result.parameters["alive.1.difference"]
    assert found.estimate == pytest.approx(difference(best.x), abs=1e-5)
    for limit in fitted.estimands.limits("alive.1.difference", 0.95):
        held = {"type": "eq", "fun": lambda point, at=limit.value: difference(point) - at}
        null = optimize.minimize(lambda p: -loglik(p), best.x, constraints=held, tol=1e-10)
        assert 2 * (null.fun - best.fun) / found.lr_scale == pytest.approx(CUTOFF, abs=0.01)


@pytest.mark.parametrize("model", ["cox", "proportional_odds"])
def test_the_robust_variance_is_the_sum_of_squared_influences(model):
    """Each cluster's influence is measured by giving it a little more weight."""
    study = survival_study(model, draw(60), cluster="few", sampling_weights="weight")
    study = study.assigning(few=study.subjects.id % 6).setting(estimands=TIMES)

    def estimates(cluster, change):
        weights = study.subjects.weight * (1 + change * (study.subjects.few == cluster))
        found = study.assigning(weight=weights).column("estimate")
        return np.array([found[name] for name in study.fitted.estimands.names])

    influences = [(estimates(c, 0.01) - estimates(c, -0.01)) / 0.02 for c in range(6)]
    errors = [study.column("se")[name] for name in study.fitted.estimands.names]
    assert errors == pytest.approx(np.linalg.norm(influences, axis=0), rel=0.01)


def test_a_frequency_is_so_many_subjects():
    counted = survival_study("cox", draw(80), frequency_weights="copies").setting(estimands=TIMES)
    rows = counted.subjects.loc[counted.subjects.index.repeat(counted.subjects.copies)]
    repeated = survival_study("cox", [rows.assign(id=range(len(rows)))]).setting(estimands=TIMES)
    for field in ("estimate", "se"):
        assert counted.column(field) == pytest.approx(repeated.column(field), rel=1e-5)


def test_the_limits_of_a_median_are_where_the_survival_interval_leaves_a_half():
    study = survival_study("cox", draw(120)).setting(inference={"profile": "effects"})
    found = study.setting(estimands={"median": {"quantile": 0.5}}).result.parameters["median"]
    lower, upper = found.lr_ci
    times = {"before": lower - 1e-7, "first": lower, "last": upper - 1e-7, "after": upper}
    asked = {name: {"survival": time} for name, time in times.items()}
    intervals = study.setting(estimands=asked).column("lr_ci")
    holds = {name: intervals[name][0] < 0.5 < intervals[name][1] for name in times}
    assert holds == {"before": False, "first": True, "last": True, "after": False}


def test_nothing_is_extrapolated():
    asked = {"late": {"survival": 9, "by": "arm"}, "rare": {"quantile": 0.999}}
    study = survival_study("cox", draw(120, follow_up=1)).setting(estimands=asked)
    study = study.setting(inference={"profile": "effects"})
    absent = {name: why for name, why in study.column("absent").items() if why}
    assert absent == {
        **dict.fromkeys(["late.0", "late.1", "late.1.difference"], "outside follow-up"),
        "rare": "not reached",
    }
    assert {study.column("estimate")[name] for name in absent} == {None}
    assert "follow-up ends at" in study.warnings["no_estimate"]


def test_nothing_is_assumed_of_the_time_before_everybody_enters():
    study = survival_study("cox", draw(120), entry="entry")
    study = study.assigning(entry=study.subjects.entry + 65, time=study.subjects.time + 65)
    study = study.setting(estimands={"years": {"restricted_mean": 66}})
    assert study.column("absent")["years"] == "outside follow-up"
    assert "nobody is at risk from 0 to 65" in study.warnings["no_estimate"]


def test_an_arm_without_events_has_no_standard_error():
    study = survival_study("cox", draw(80)).setting(estimands=ALIVE)
    study = study.assigning(event=study.subjects.event * (1 - study.subjects.arm))
    errors = study.column("se")
    assert study.column("estimate")["alive.1"] == pytest.approx(1, abs=1e-4)
    assert errors["alive.0"] > 0 and errors["alive.1"] is errors["alive.1.difference"] is None


def test_a_ratio_between_classes_has_the_limits_of_the_same_contrast():
    study = catalogue.study_of("joint_free_strata_clusters")
    asked = {"gap": {"contrast": {"log_hr.3": 1, "log_hr.2": -1}}}
    ratios = study.setting(estimands=asked, inference={"profile": "effects"}).result.ratios
    assert ratios["class 3 vs 2"].lr_ci == pytest.approx(ratios["gap"].lr_ci, rel=1e-3)


def test_with_two_classes_a_linear_effect_gives_the_ratio_of_a_free_one():
    linear = joint_study(catalogue.TWO).setting(inference={"profile": "effects"})
    free = linear.setting(survival={"class_effect": "free"}).result.ratios["log_hr.2"]
    assert linear.result.ratios["class 2 vs 1"].lr_ci == pytest.approx(free.lr_ci, rel=1e-3)
