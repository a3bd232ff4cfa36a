"""The standard errors against each other, against the profile, and against the closed form."""

import numpy as np
import pytest
from drawn_trials import joint, survival, twins

from semimix_cli.inference.variance import estimate_variance
from semimix_cli.parallel.runner import Runner

EFFECTS = ["delta0", "delta1.arm", "delta1.age"]


def errors(trial, method, names):
    found = estimate_variance(trial.fitted.fit, method, Runner(), 0).errors
    by_name = dict(zip(trial.fitted.result.parameters, found, strict=True))
    return np.array([by_name[name] for name in names])


def ratios(trial, method, names):
    return errors(trial, method, names) / errors(trial, "observed", names)


def test_the_methods_agree_when_membership_is_certain():
    trial = joint(20_000, n_items=150, n_visits=1)
    assert trial.fitted.result.classes.entropy > 0.99
    for method in ("score", "plugin", "sandwich"):
        assert ratios(trial, method, EFFECTS) == pytest.approx(1, abs=0.04)
    assert errors(trial, "plugin", EFFECTS) == pytest.approx(errors(trial, "score", EFFECTS), 0.002)


def test_plugin_alone_is_too_small_when_classes_overlap():
    trial = joint(40_000, n_items=3, n_visits=1)
    assert trial.fitted.result.classes.entropy < 0.5
    assert ratios(trial, "score", ["delta0"]) == pytest.approx(1, abs=0.03)
    assert ratios(trial, "plugin", ["delta0"]) < 0.9


def closed_form_scores(trial):
    """Hirose and Liu's scores for two classes and one visit, by their slides' formulas."""
    value = {name: found.estimate for name, found in trial.fitted.result.parameters.items()}
    table = trial.subjects.merge(trial.tables["visits"], on="id")
    answers = np.eye(5)[table[["q1", "q2", "q3"]].to_numpy(int) - 1]  # subject, item, level
    a = np.array([0, *(value[f"a.{level}"] for level in range(2, 6))])
    phi = np.array([0, *(value[f"phi.{level}"] for level in range(2, 5)), 1])
    theta, delta0 = np.array([0, value["theta.2"]]), value["delta0"]
    trait = theta[:, None] + [0, value["b.q2"], value["b.q3"]]  # class, item
    chance = np.exp(a + trait[..., None] * phi)
    chance /= chance.sum(axis=-1, keepdims=True)

    x, time, event = table[["arm", "age"]].to_numpy(), table.time.to_numpy(), table.event.to_numpy()
    risk = np.exp(delta0 * theta + (x @ [value["delta1.arm"], value["delta1.age"]])[:, None])
    at_risk = 1.0 * (time[:, None] >= time)  # subject, time
    prior = [value["pi.1"], value["pi.2"]] * np.exp(
        np.einsum("ijl,rjl->ir", answers, np.log(chance))
    )
    gamma = prior / prior.sum(axis=1, keepdims=True)
    for _ in range(200):
        m0 = (gamma * risk).sum(axis=1) @ at_risk
        cumulative = at_risk @ (event / m0)
        gamma = prior * risk ** event[:, None] * np.exp(-cumulative[:, None] * risk)
        gamma /= gamma.sum(axis=1, keepdims=True)

    slopes = np.zeros((len(time), 2, 4))  # of the log hazard in theta.2, delta0 and delta1
    slopes[:, 1, :2], slopes[:, :, 2:] = (delta0, theta[1]), x[:, None]
    means = at_risk.T @ np.einsum("ir,irp->ip", gamma * risk, slopes) / m0[:, None]
    integral = slopes * cumulative[:, None, None] - (at_risk * (event / m0) @ means)[:, None]
    by_class = event[:, None, None] * (slopes - means[:, None]) - risk[..., None] * integral
    hazard = np.einsum("ir,irp->ip", gamma, by_class)

    residual = gamma[..., None, None] * (answers[:, None] - chance)  # subject, class, item, level
    hazard[:, 0] += np.einsum("ijl,l->i", residual[:, 1], phi)
    return np.column_stack(
        [
            hazard,
            residual.sum(axis=(1, 2))[:, 1:],
            np.einsum("irjl,rj->il", residual, trait)[:, 1:4],
            np.einsum("irjl,l->ij", residual, phi)[:, 1:],
        ]
    )


def test_plugin_is_the_published_closed_form():
    trial = joint(1500, n_items=3, n_visits=1)
    assert trial.fitted.result.status == "converged"
    names = ["theta.2", *EFFECTS, "a.2", "a.3", "a.4", "a.5", "phi.2", "phi.3", "phi.4", "b.q2"]
    scores = closed_form_scores(trial)
    expected = np.sqrt(np.diag(np.linalg.inv(scores.T @ scores)))
    assert errors(trial, "plugin", [*names, "b.q3"]) == pytest.approx(expected, rel=1e-5)
    assert np.isnan(errors(trial, "plugin", ["pi.1"]))


@pytest.mark.parametrize("model", ["joint", "cox", "proportional_odds"])
def test_curvature_agrees_with_observed_where_the_profile_is_smooth(model):
    trial = joint() if model == "joint" else survival(model)
    names = list(trial.fitted.result.parameters)
    assert ratios(trial, "curvature", names) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("name", ["delta0", "delta1.age", "theta.2", "phi.3", "pi.1"])
def test_the_standard_error_is_the_curvature_of_the_profile(name):
    found = joint().fitted.result.parameters[name]
    step = 0.05 * found.se
    falls = sum(joint().statistic({name: found.estimate + side * step}) for side in (-1, 1)) / 2
    assert step / np.sqrt(falls) == pytest.approx(found.se, rel=1e-3)


def test_a_cluster_of_twins_counts_as_one_subject():
    names, single = ["beta.arm", "beta.age"], survival().setting(survival={"ties": "breslow"})
    assert twins().fitted.result.se_method == "sandwich"
    assert errors(twins(), "sandwich", names) == pytest.approx(errors(single, "sandwich", names))
