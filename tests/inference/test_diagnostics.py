"""`semimix diagnose`."""

import numpy as np
import pandas as pd
import pytest
from as_a_user import printed_json, refusal, semimix
from drawn_trials import joint, no_treated_events, ordinal, survival, twins

from semimix_cli.engine.likelihood import Point
from semimix_cli.parallel.runner import Runner
from semimix_cli.workflow.diagnostics import diagnosis, direction_columns, score_columns


def diagnosed(trial):
    return diagnosis(trial.fitted, None, Runner())


def weighted(**columns):
    trial = survival()
    rows = trial.subjects.assign(count=1 + trial.subjects.id % 3, weight=trial.subjects.age / 60)
    return trial.having(rows).setting(survival=columns)


def split_in_two():
    rows = survival().subjects
    early, late = (
        rows.assign(start=0, time=rows.time / 2, event=0),
        rows.assign(start=rows.time / 2),
    )
    return survival().having(pd.concat([early, late])).setting(survival={"entry": "start"})


def competing():
    causes = {"event": "status", "causes": ["death", "transplant"], "strata": "site"}
    return joint(competing_causes=True, n_sites=2).setting(survival=causes)


def log_jumps(fitted):
    return np.log(np.concatenate([np.diff([0, *c.value]) for c in fitted.result.baseline]))


@pytest.mark.parametrize(
    "trial",
    [competing, lambda: survival(whole_months=True), lambda: survival("proportional_odds")],
)
def test_the_direction_is_the_derivative_of_the_refitted_baseline(trial):
    trial = trial()
    found = {n: p for n, p in trial.fitted.result.parameters.items() if n != "pi.2"}
    table = direction_columns(trial.fitted)
    # Every parameter moves at once, each by its own amount.
    sizes = np.random.default_rng(1).normal(size=len(found))
    step = {name: 1e-3 * size * found[name].se for name, size in zip(found, sizes, strict=True)}
    up, down = (
        log_jumps(trial.holding({n: p.estimate + side * step[n] for n, p in found.items()}))
        for side in (1, -1)
    )
    if "pi.1" in step:
        step["pi.2"] = -step["pi.1"]
    expected = sum(table[f"direction.{name}"] * size for name, size in step.items())
    assert (up - down) / 2 == pytest.approx(expected, abs=1e-3 * np.abs(expected).max())
    assert list(table["time"]) == [t for c in trial.fitted.result.baseline for t in c.time]


def test_the_cox_direction_is_minus_the_risk_sets_mean():
    rows, found = survival().subjects, survival().fitted.result.parameters
    table = direction_columns(survival().fitted)
    risk = np.exp(rows.arm * found["beta.arm"].estimate + rows.age * found["beta.age"].estimate)
    means = [np.average(rows.age, weights=risk * (rows.time >= time)) for time in table["time"]]
    assert -table["direction.beta.age"] == pytest.approx(means)


@pytest.mark.parametrize(
    "trial",
    [
        joint,
        twins,
        split_in_two,
        no_treated_events,
        lambda: weighted(frequency_weights="count"),
        lambda: weighted(sampling_weights="weight"),
        lambda: survival("cox", "current_status"),
    ],
)
def test_the_influences_give_the_sandwich(trial):
    trial = trial()
    table = pd.DataFrame(score_columns(trial.fitted))
    assert sorted(table.id.astype(int)) == sorted(set(trial.subjects.id))
    influences = table.filter(like="influence.").mul(np.sqrt(table.get("frequency", 1)), axis=0)
    totals = influences.groupby(table.get("cluster_number", table.id)).sum()
    errors = diagnosed(trial).standard_errors["sandwich"]
    expected = {f"influence.{name}": se for name, se in errors.items() if se}
    assert dict(np.sqrt((totals**2).sum())) == pytest.approx(expected)


def test_an_influence_is_the_covariance_times_the_score():
    table = pd.DataFrame(score_columns(joint().fitted))
    scores, influences = (table.filter(like=kind).to_numpy() for kind in ("score.", "influence."))
    assert scores @ joint().fitted.result.covariance.matrix == pytest.approx(influences, abs=1e-9)
    assert table["score.pi.1"].to_numpy() == pytest.approx(-table["score.pi.2"].to_numpy())


def test_an_influence_is_what_leaving_the_subject_out_would_lose():
    trial = survival("proportional_odds")
    table = score_columns(trial.fitted)
    row = int(np.abs(table["influence.beta.age"]).argmax())
    without = trial.having(trial.subjects[trial.subjects.id != int(table["id"][row])])
    whole, less = (t.fitted.result.parameters["beta.age"].estimate for t in (trial, without))
    assert table["influence.beta.age"][row] == pytest.approx(whole - less, rel=0.1)


@pytest.mark.parametrize("model", ["cure", "proportional_odds"])
def test_the_contraction_rate_is_how_fast_the_baseline_returns(model):
    trial = survival(model, "cure")
    likelihood, best = trial.fitted.model, trial.fitted.fit.best.point
    points = [Point(best.values, best.nuisance + 0.01)]
    for _ in range(12):
        points.append(likelihood.evaluate(points[-1]).refreshed())
    earlier, last = np.linalg.norm(np.diff([p.nuisance for p in points[-3:]], axis=0), axis=1)
    assert diagnosed(trial).contraction_rate == pytest.approx(last / earlier, rel=0.01)


def test_baselines_without_a_fixed_point():
    trials = (survival(), survival("cox", "current_status"), ordinal())
    found = [(one.baseline, one.contraction_rate) for one in map(diagnosed, trials)]
    assert found == [("closed_form", 0), ("monotone", None), ("none", None)]


def test_the_condition_number_of_two_parameters_follows_from_their_correlation():
    rows = survival().subjects
    trial = survival().having(rows.assign(age=rows.age + 2e4 * rows.arm))
    (first, both), (_, second) = trial.fitted.result.covariance.matrix
    correlation, found = abs(both) / np.sqrt(first * second), diagnosed(trial)
    expected = (1 + correlation) / (1 - correlation)
    assert found.information.condition_number == pytest.approx(expected, rel=1e-4)
    assert set(found.information.weakest) == {"beta.arm", "beta.age"}
    assert [notice.code for notice in found.warnings] == ["ill_conditioned"]


def test_only_valid_methods_are_shown():
    assert list(diagnosed(twins()).standard_errors) == ["sandwich"]
    assert list(diagnosed(survival("proportional_odds")).left_out) == ["plugin", "bootstrap"]


def test_the_command_saves_its_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    line = f"diagnose {survival().save(tmp_path).name}"
    text = semimix(f"{line} --resamples 20 --scores s.csv --direction d.csv").stdout
    assert "observed score plugin curvature sandwich bootstrap" in " ".join(text.split())
    assert len(pd.read_csv("s.csv")) == 200
    assert len(pd.read_csv("d.csv")) == survival().subjects.event.sum()
    assert "input" in refusal(f"{line} --scores subjects.csv")
    refusal(f"{line} --scores same.csv --direction same.csv")

    failed = printed_json(f"{line} --set fit.max_iterations=1 --scores no.csv", exit_code=3)
    assert failed["standard_errors"] == {} and failed["information"]["condition_number"] >= 1
    ordinal().save(tmp_path)
    assert "has none" in refusal(f"{line} --scores no.csv --direction d.csv")
    assert not (tmp_path / "no.csv").exists()
