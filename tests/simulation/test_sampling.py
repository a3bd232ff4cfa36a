"""What is drawn follows the model and the design that it was drawn from."""

import numpy as np
import pytest
from plans import ROOT, SPECS, distances, drawn, plan, truth_in

from semimix_cli.errors import InputError
from semimix_cli.outcomes.answers.data import Items
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.drawing.observation import Censoring
from semimix_cli.terms.design import Design


@pytest.mark.parametrize("path", sorted(SPECS.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_fit_recovers_the_stated_values(path):
    truth = truth_in(path)
    assert np.abs(distances(truth, drawn(truth, 5000).dataset)).max() < 4


@pytest.mark.parametrize("name", ["cox", "cure", "current_status", "interval", "logistic", "pbc"])
def test_a_fit_recovers_the_values_of_the_fit_that_was_drawn_from(name):
    truth = truth_in(ROOT / "configs" / f"{name}.yaml", "inference.profile=none")
    dataset, real = drawn(truth, 2000).dataset, truth.sampler.scheme.dataset
    assert np.abs(distances(truth, dataset)).max() < 4
    if real.follow_up:
        assert dataset.of(Survival).event.mean() == pytest.approx(
            real.follow_up.event.mean(), abs=0.04
        )
    for items in dataset.visits:
        visits = len(real.of(Items).subject) / real.n_rows
        assert len(items.subject) / 2000 == pytest.approx(visits, rel=0.1)
        followed = dataset.of(Survival).time[items.subject]
        assert (items.time * truth.spec.items.time_factor <= followed).all()


@pytest.mark.parametrize(("name", "later"), [("cox", 2 ** -(2**1.2)), ("odds", 1 / (1 + 2**1.2))])
def test_the_baseline_is_the_stated_one_with_covariates_at_zero(name, later):
    values = "simulate.values={beta.arm.treated: 1, beta.x: 0}"
    truth = truth_in(plan(name), values, "simulate.censoring={constant: 10}")
    survival = drawn(truth, 40_000).dataset.of(Survival)
    control = survival.time[survival.design.values[0] == 0]
    assert (control > 2).mean() == pytest.approx(0.5, abs=0.012)
    assert (control > 4).mean() == pytest.approx(later, abs=0.012)


def test_follow_up_ends_at_the_earlier_of_censoring_and_dropout():
    changes = ("simulate.baseline.median=1e9", "simulate.censoring={constant: 3}")
    truth = truth_in(plan("cox"), *changes, "simulate.dropout={exponential: 6}")
    time = drawn(truth, 20_000).dataset.of(Survival).time
    assert time.max() == 3
    assert (time == 3).mean() == pytest.approx(np.exp(-0.5), abs=0.012)


def test_visits_stop_with_follow_up_and_go_missing_as_stated():
    dataset = drawn(truth_in(ROOT / "configs" / "planning.yaml"), 5000).dataset
    items, time = dataset.of(Items), dataset.of(Survival).time
    assert (items.time <= time[items.subject]).all()
    due = (np.array([0, 6, 12, 18]) <= time[:, None]).sum()
    assert len(items.subject) / due == pytest.approx(0.9, abs=0.01)
    assert (items.scales[0].answers < 0).mean() == pytest.approx(0.03, abs=0.003)


def test_delayed_entry_thins_the_frailer_class():
    draw = drawn(truth_in(plan("joint_entry")), 40_000)
    survival = draw.dataset.of(Survival)
    assert (survival.time > survival.entry).all()
    spent = np.log(2) * (survival.entry / 2) ** 1.2 * np.exp(-0.5 * survival.design.values[0])
    first, second = 0.4 * np.exp(-spent), 0.6 * np.exp(-spent * np.exp(-0.3 * 2.5))
    assert (draw.classes == 0).mean() == pytest.approx((first / (first + second)).mean(), abs=0.008)


def test_clusters_are_alike_but_keep_the_stated_shares():
    draw = drawn(truth_in(plan("joint_clusters")), 40_000)
    classes, arm = draw.classes.reshape(-1, 4), draw.dataset.of(Survival).design.values[0]
    assert classes.mean() == pytest.approx(0.6, abs=0.015)
    assert np.corrcoef(classes[:, 0], classes[:, 1])[0, 1] > 0.25
    assert not np.ptp(arm.reshape(-1, 4), axis=1).any()


def test_a_hidden_censoring_time_follows_the_reverse_kaplan_meier_estimate():
    # After the event at 2, one of three is censored at 3; the rest are followed to 5.
    time, event = np.array([1.0, 2, 3, 4, 5]), np.array([0, 1, 0, 1, 1])
    censoring = Censoring(
        Survival(censoring="right", time=time, event=event, design=Design.empty(5)), np.ones(5)
    )
    random = np.random.default_rng(1)
    assert censoring.draw(np.array([0, 2, 3]), random).tolist() == [1, 3, 5]
    hidden = censoring.draw(np.full(20_000, 1), random)
    assert set(hidden) == {3, 5}
    assert (hidden == 3).mean() == pytest.approx(1 / 3, abs=0.012)


def test_values_that_are_left_out_have_their_defaults():
    values = truth_in(plan("joint_separated")).values
    assert (values["phi.2"], values["b.q2"], values["pi.2"]) == (0.5, 0, 0.6)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("cox", "values={beta.x: 1}", "lacks beta.arm.treated"),
        ("cox", "values.beta.arm.treatd=1", "Did you mean beta.arm.treated"),
        ("joint_free", "values.theta.3=1", "must rise"),
        ("joint_free", "values.pi.3=0.5", "add up to 1.2"),
        ("joint_free", "values.phi.2=1.5", "between 0 and 1"),
        ("mixture_cox", "values.pi.1=0.3", "shares must fall"),
        ("cox", "values.beta.x=900", "per unit of its covariate"),
        ("cox", "covariates.x=", "lacks 'x'"),
        ("cox", "covariates.x={normal: [0, 1], uniform: [0, 1]}", "exactly one of"),
        ("cox", "covariates.x={normal: [0, -1]}", "positive standard deviation"),
        ("cox", "covariates.x.per=visit", "only items.covariates may change"),
        ("cox", "covariates.z={bernoulli: 0.5}", "not a covariate"),
        ("cox", "censoring=", "censoring is required"),
        ("cox", "censoring={uniform: [-1, 1]}", "negative times"),
        ("cox", "entry={uniform: [0, 1]}", "only with survival.entry"),
        ("cox", "baseline.latent_class=2", "no baseline for latent_class"),
        ("joint_strata", "baseline={median: 1, stratum: a}", "0 entries apply to stratum 'b'"),
        ("joint_free", "visits.times=[1, 0]", "must rise"),
        ("logistic", "smooths=", "one shape for each"),
    ],
)
def test_a_plan_that_does_not_fit_its_model_is_refused(name, change, message):
    with pytest.raises(InputError, match=message):
        truth_in(plan(name), f"simulate.{change}")
