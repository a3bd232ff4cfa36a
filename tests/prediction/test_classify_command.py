"""`classify`: each subject's class probabilities, with and without survival."""

import numpy as np
import pandas as pd
import pytest
from as_a_user import printed_json, refusal, semimix
from asking import predicted, printed_csv, save_study
from catalogue import LATENT, TWO, study_of
from numpy.testing import assert_allclose
from studies import joint_study

from semimix_cli.workflow.classifying import memberships


def classified(study):
    return pd.DataFrame(memberships(study.fitted).subjects)


@pytest.mark.parametrize("name", LATENT)
def test_the_probabilities_are_those_of_the_fit(name):
    study = study_of(name)
    table, weights = classified(study), study.loaded.dataset.weights
    posteriors = table.filter(regex=r"^p\.")
    assert_allclose(weights @ posteriors / weights.sum(), study.result.classes.shares)
    assert list("p." + table["class"]) == list(posteriors.idxmax(axis=1))
    assert ("class_without_survival" in table) == bool(study.spec.survival)


@pytest.mark.parametrize("name", ["joint_causes_entry_strata", "joint_separate_strata_entry"])
def test_without_survival_is_as_if_censored_at_entry(name):
    study = study_of(name)
    table = classified(study)
    for row in study.subjects.query("entry > 0.3").index[:3]:
        entry = study.subjects.entry[row]
        asked = {"times": (entry + 1,), "given": entry, "by_class": True}
        found = predicted(study, study.subjects.loc[[row]], study.visits, **asked)
        expected = found.query("quantity == 'membership'").estimate
        assert_allclose(table.filter(like="p_without_survival").loc[row], expected)


def test_a_censored_subject_is_classified_as_a_survivor_is_predicted():
    study = study_of("joint")
    row = study.subjects.query("event == 0 and id in @study.visits.id").index[0]
    time = study.subjects.time[row]
    asked = {"times": (time + 1,), "given": time, "by_class": True}
    found = predicted(study, study.subjects.loc[[row]], study.visits, **asked)
    expected = found.query("quantity == 'membership'").estimate
    assert_allclose(classified(study).filter(regex=r"^p\.").loc[row], expected)


def test_whoever_had_the_event_is_susceptible():
    study = study_of("cure")
    table, had_event = classified(study), study.subjects.event == 1
    assert (table["p.susceptible"][had_event] == 1).all()
    assert (table["p.susceptible"] <= table["p_without_survival.susceptible"])[~had_event].all()


def test_the_screen_has_the_means_and_the_file_has_the_subjects(tmp_path):
    named = [table.assign(id="=" + table.id.astype(str)) for table in TWO]
    line = f"classify {save_study(joint_study(named), tmp_path)}"
    screen = semimix(f"{line} -o {tmp_path}/classes.csv").stdout
    table, record = pd.read_csv(tmp_path / "classes.csv"), printed_json(line)
    assert table.equals(printed_csv(line)) and table.id[0] == "'=0"
    means = table.groupby("class")[["p.1", "p.2"]].mean().to_numpy()
    assert_allclose(record["classes"]["mean_posteriors"], means)
    assert all(f"{mean:.3f}" in screen for mean in np.diag(means))
    assert record["subjects"][0]["id"] == "=0"


def test_one_class_is_refused(tmp_path):
    assert "has one class" in refusal(f"classify {save_study(study_of('odds'), tmp_path)}")


def test_a_failed_fit_classifies_nobody(tmp_path):
    study = study_of("joint").setting(fit={"max_iterations": 1, "algorithm": "em"})
    line = f"classify {save_study(study, tmp_path)}"
    assert printed_json(line, exit_code=3)["subjects"] == []
    assert "No subject is classified" in semimix(line, exit_code=3).stdout
