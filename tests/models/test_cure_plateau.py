"""A cured share is reported only where follow-up shows one."""

import numpy as np
import pandas as pd
import pytest
from studies import survival_study

from semimix_cli.errors import InputError


def trial(ends, cured=True, seed=1, n=1000):
    """The log odds of being susceptible are 0.5 + 0.5 x, and their log hazard ratio 0.7 x."""
    random = np.random.default_rng(seed)
    x = random.integers(2, size=n)
    onset = random.exponential(10 * np.exp(-0.7 * x))
    if cured:
        onset[random.logistic(size=n) > 0.5 + 0.5 * x] = np.inf
    end = random.uniform(*ends, n)
    columns = {"time": np.minimum(onset, end), "event": 1 * (onset <= end)}
    return pd.DataFrame({"id": range(n), "x": x} | columns)


def cure(subjects, **options):
    study = survival_study("cure", [subjects], covariates=["x"], **options)
    return study.setting(membership={"covariates": ["x"]})


@pytest.mark.parametrize(("ends", "cured"), [((8, 8), False), ((2, 20), False), ((5, 12), True)])
def test_without_a_plateau_the_fit_is_not_identified(ends, cured):
    study = cure(trial(ends, cured))
    assert study.result.status == "not_identified"
    assert "follow-up is too short" in study.warnings["short_follow_up"]
    assert set(study.column("se").values()) == {None}


def test_a_stated_time_is_obeyed_and_later_events_count_as_cured():
    subjects = trial((8, 8), cured=False)
    study = cure(subjects, cured_after=6).setting(
        membership={"covariates": []}, survival={"covariates": []}
    )
    share = ((subjects.time <= 6) & (subjects.event == 1)).mean()
    assert study.result.status == "converged"
    assert study.result.classes.shares[1] == pytest.approx(share, abs=1e-6)
    assert f"{subjects.event[subjects.time > 6].sum()} subjects" in study.warnings["late_events"]


@pytest.mark.parametrize(("time", "words"), [(9, "nobody was followed"), (1e-9, "no event")])
def test_a_stated_time_outside_the_data_is_refused(time, words):
    with pytest.raises(InputError, match=words):
        _ = cure(trial((8, 8)), cured_after=time).result


@pytest.mark.parametrize("ties", [None, "breslow"])
@pytest.mark.parametrize("in_months", [False, True])
@pytest.mark.parametrize("ends", [(90, 90), (88, 90), (60, 90)])
@pytest.mark.parametrize("arm", [0, 1])
def test_one_event_at_the_end_of_a_plateau_changes_little(arm, ends, in_months, ties):
    subjects = trial(ends)
    if in_months:
        subjects["time"] = np.ceil(subjects.time)
    last = subjects.time[(subjects.event == 0) & (subjects.x == arm)].idxmax()
    before = cure(subjects, ties=ties)
    after = cure(subjects.assign(event=subjects.event.mask(subjects.id == last, 1)), ties=ties)
    assert after.result.status == "converged"
    for name, found in before.result.parameters.items():
        assert after.column("estimate")[name] == pytest.approx(found.estimate, abs=found.se)
