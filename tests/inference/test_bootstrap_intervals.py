"""Bootstrap and calibrated intervals."""

import numpy as np
import pytest
from as_a_user import printed_json, refusal, semimix
from drawn_trials import CUTOFF, joint, no_treated_events, survival, twins

from semimix_cli.data.dataset import Dataset
from semimix_cli.inference import resampling
from semimix_cli.inference.calibration import calibrate
from semimix_cli.inference.resampling import bootstrap, resample
from semimix_cli.parallel.runner import Runner
from semimix_cli.terms.design import Design
from semimix_cli.workflow.intervals import add_intervals


def interval(trial, name, method, count):
    result, _ = add_intervals(trial.fitted, [name], 0.95, method, count, Runner())
    return result.parameters[name]


def width(ends):
    return ends[1] - ends[0]


def test_clusters_are_drawn_whole():
    drawn = resample(twins().fitted.model.dataset, np.random.default_rng(1))
    clusters = np.unique(drawn.cluster)
    assert 100 < len(clusters) < 150 and drawn.frequency.sum() == 400
    for cluster in clusters:
        first, second = drawn.frequency[drawn.cluster == cluster]
        assert first == second


def test_a_resample_is_the_fit_to_its_rows_written_out():
    trial = survival(whole_months=True)
    fit = trial.fitted.fit
    counts = np.random.default_rng([fit.plan.seed, 0]).multinomial(200, np.full(200, 1 / 200))
    rows = trial.subjects.iloc[np.repeat(np.arange(200), counts)].assign(id=range(200))
    expected = [found.estimate for found in trial.having(rows).fitted.result.parameters.values()]
    assert bootstrap(fit, 1, Runner()).shown[0] == pytest.approx(expected, abs=1e-5)


def test_the_bootstrap_of_a_mixture_agrees_with_its_information():
    found = interval(joint(), "delta0", "bootstrap", 120)
    assert found.bootstrap_ci[0] < found.estimate < found.bootstrap_ci[1]
    assert width(found.bootstrap_ci) == pytest.approx(width(found.wald_ci), rel=0.25)


@pytest.mark.parametrize("method", ["bootstrap", "calibrated"])
def test_twins_add_no_precision(method):
    # Drawing the rows one by one would make the interval too short by 29%.
    found = interval(twins(), "beta.arm", method, 300)
    assert width(getattr(found, f"{method}_ci")) == pytest.approx(width(found.wald_ci), rel=0.12)


def mean_statistic(trial, name, count):
    """From fits to the resamples' rows written out, with and without the estimate held."""
    n, held = len(trial.subjects), {name: trial.fitted.result.parameters[name].estimate}
    statistics = []
    for number in range(count):
        counts = np.random.default_rng([1, number]).multinomial(n, np.full(n, 1 / n))
        rows = trial.subjects.iloc[np.repeat(np.arange(n), counts)].assign(id=range(n))
        statistics.append(trial.having(rows).statistic(held))
    return np.mean(statistics)


def test_calibrated_limits_meet_the_rescaled_cutoff():
    trial = survival("cox", "current_status", 60)
    mean = mean_statistic(trial, "beta.arm", 20)
    assert mean > 1.02
    for end in interval(trial, "beta.arm", "calibrated", 20).calibrated_ci:
        assert trial.statistic({"beta.arm": end}) == pytest.approx(mean * CUTOFF, abs=0.005)


def test_calibration_never_shortens_a_valid_interval():
    trial = survival()
    assert mean_statistic(trial, "beta.arm", 20) < 0.98
    plain = interval(trial, "beta.arm", "profile", None).lr_ci
    assert interval(trial, "beta.arm", "calibrated", 20).calibrated_ci == pytest.approx(plain)


def test_calibration_shortens_an_interval_that_sampling_weights_have_stretched():
    trial = survival()
    trial = trial.having(trial.subjects.assign(weight=0.25))
    trial = trial.setting(survival={"sampling_weights": "weight"})
    found = interval(trial, "beta.arm", "calibrated", 300)
    assert width(found.calibrated_ci) == pytest.approx(width(found.wald_ci), rel=0.12)


def test_an_infinite_estimate_keeps_the_usual_cutoff():
    # Every resample is infinite too, which would shrink the cut-off to nothing.
    trial = no_treated_events()
    result, _ = add_intervals(trial.fitted, ["beta.arm"], 0.95, "calibrated", 40, Runner())
    lower, upper = result.parameters["beta.arm"].calibrated_ci
    assert lower is None
    assert trial.statistic({"beta.arm": upper}) == pytest.approx(CUTOFF, abs=0.005)
    assert "not_calibrated" in [notice.code for notice in result.warnings]


def test_resamples_that_miss_a_rare_group_are_left_out_of_the_calibration():
    trial = survival()
    middling = trial.subjects.query("event == 1").sort_values("time").id.iloc[40]
    trial = trial.having(trial.subjects.assign(arm=lambda table: 1 * (table.id == middling)))
    failed = calibrate(trial.fitted.fit, ["beta.arm"], 0.95, 100, Runner()).n_failed
    assert failed == pytest.approx(100 / np.e, abs=12)


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return f"ci {twins().save(tmp_path).name} --method calibrated --resamples 40"


def test_two_jobs_give_the_serial_result(command):
    assert printed_json(f"{command} --jobs 2")["parameters"] == printed_json(command)["parameters"]


def test_an_interrupted_run_does_only_what_is_left(command, monkeypatch, tmp_path):
    whole, drawn = printed_json(command), []

    def interrupting(dataset, random):
        drawn.append(dataset)
        if len(drawn) == 12:
            raise KeyboardInterrupt
        return resample(dataset, random)

    monkeypatch.setattr(resampling, "resample", interrupting)
    semimix(command, exit_code=130)
    assert printed_json(command)["parameters"] == whole["parameters"]
    assert len(drawn) == 41 and not (tmp_path / ".semimix-resume").exists()


def test_too_few_resamples_for_the_level_are_refused(command):
    assert "at least 40" in refusal(f"{command} --method bootstrap --resamples 39")


def test_each_copy_of_a_subject_with_several_rows_is_drawn_alone():
    subject = np.repeat(np.arange(500), 2)
    dataset = Dataset(1000, Design.empty(1000), (), frequency=np.full(1000, 25.0), subject=subject)
    drawn = resample(dataset, np.random.default_rng(1))
    assert np.array_equal(drawn.frequency[::2], drawn.frequency[1::2])
    assert drawn.frequency.sum() == 25_000
    # Drawing the 25 copies as one block would make this variance 625.
    assert drawn.frequency.var() == pytest.approx(25, rel=0.2)
