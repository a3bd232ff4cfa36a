"""Items worded the other way round, visits on another clock, and codes among numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from as_a_user import printed_json, refusal, semimix
from asking import predicted, save_study
from studies import draw, joint_study, survival_study

from semimix_cli.errors import InputError

TWO = draw(300, shares=(0.6, 0.4))
JOINT = joint_study(TWO, items={"time": "month", "after_event": "keep"}).setting(fit={"starts": 2})


def turned(*items):
    return replace(JOINT, visits=JOINT.visits.assign(**{q: 5 - JOINT.visits[q] for q in items}))


@pytest.mark.parametrize("item", ["q1", "q3"])
def test_a_reverse_worded_item_is_refused_by_name(item):
    with pytest.raises(InputError, match=rf"'{item}' fall .* `reverse: \[{item}\]`"):
        _ = turned(item).loaded
    assert turned(item).setting(items={"reverse": "none"}).loaded


def test_an_item_that_is_wrongly_declared_is_refused():
    with pytest.raises(InputError, match=r"'q2' fall .* `reverse: \[\]`"):
        _ = JOINT.setting(items={"reverse": ["q2"]}).loaded


def test_unrelated_items_are_not_taken_for_reversed():
    for seed in range(30):
        answers = np.random.default_rng(seed).integers(1, 5, (3, len(JOINT.visits)))
        assert replace(
            JOINT, visits=JOINT.visits.assign(q1=answers[0], q2=answers[1], q3=answers[2])
        ).loaded


def test_a_declared_item_gives_the_same_fit_and_keeps_its_own_levels_in_output(tmp_path):
    study = turned("q2").setting(items={"reverse": ["q2"]})
    assert study.column("estimate") == pytest.approx(JOINT.column("estimate"))
    ours, theirs = (
        predicted(s, s.subjects[:1], what="responses").set_index(["item", "level"]).estimate
        for s in (study, JOINT)
    )
    assert (ours["q2", "1"], ours["q1", "1"]) == pytest.approx(
        (theirs["q2", "4"], theirs["q1", "1"])
    )
    spec = save_study(study, tmp_path)
    counts = printed_json(f"check {spec}")["items"][1]["counts"]
    assert counts == study.visits.q2.value_counts().sort_index().tolist()
    semimix(f"simulate {spec} -o {tmp_path / 'drawn'}")
    assert pd.read_csv(tmp_path / "drawn" / "visits.csv").corr().q1["q2"] < -0.1
    assert printed_json(f"fit {tmp_path / 'drawn' / 'spec.yaml'}")["status"] == "converged"


def by_age(**items):
    """Survival by age, with visits in years since entry."""
    subjects, visits = TWO
    entry = 60.0 + subjects.id % 5
    visits = visits.assign(year=visits.groupby("id").cumcount() * 0.25)
    visits = visits[visits.year <= subjects.time[visits.id].to_numpy()]
    visits = visits.assign(age_then=visits.year + entry[visits.id].to_numpy())
    data = subjects.assign(entry=entry, time=subjects.time + entry), visits
    return joint_study(data, entry="entry", items=items).setting(fit={"starts": 2})


def test_visits_that_may_be_on_another_clock_are_refused():
    with pytest.raises(InputError, match="time_origin: entry"):
        _ = by_age(time="year").loaded


def test_both_clocks_give_one_prediction_from_the_answers_so_far():
    since_entry, on_age = by_age(time="year", time_origin="entry"), by_age(time="age_then")
    new, asked = (
        on_age.subjects.query("entry == 60 and time > 61")[:5],
        {"given": 60.3, "times": (61.0,)},
    )
    tables = [predicted(study, new, study.visits, **asked) for study in (since_entry, on_age)]
    earlier = predicted(on_age, new, on_age.visits.query("year < 0.3"), **asked)
    for table in tables:
        assert list(table.estimate) == pytest.approx(list(earlier.estimate), abs=1e-6)
        assert "later_visits" in table.attrs["warnings"]


def test_draws_keep_the_clock_of_their_visits(tmp_path):
    spec = save_study(by_age(time="year", time_origin="entry"), tmp_path)
    semimix(f"simulate {spec} -o {tmp_path / 'drawn'}")
    assert printed_json(f"check {tmp_path / 'drawn' / 'spec.yaml'}")["warnings"] == []


def test_a_unit_in_doubt_or_visits_without_times_stop_a_dynamic_prediction(tmp_path):
    in_days = JOINT.assigning(time=JOINT.subjects.time * 365)
    assert "time_factor" in refusal(f"predict {save_study(in_days, tmp_path)} --given 30")
    assert "later answers" in refusal(f"predict {save_study(joint_study(TWO), tmp_path)} --given 1")


@pytest.mark.parametrize(
    "values", [[0, 1, 9], [1, 2, 9], [0, 1, 2, 3, 4, 9], [0, 1, -9], [0, 1, 8, 9], [0, 1, 98, 99]]
)
def test_a_nine_beside_a_short_scale_is_refused(values):
    study = survival_study("cox", TWO).assigning(arm=np.resize(values, 300))
    with pytest.raises(InputError, match="column 'arm': -?9+ looks like a code"):
        _ = study.loaded
    assert study.setting(numeric=["arm"]).loaded


def test_a_count_that_reaches_nine_is_not():
    assert survival_study("cox", TWO).assigning(arm=np.arange(300) % 10).loaded.notices == []


def test_a_level_on_one_row_is_pointed_out_and_is_never_the_reference_by_default():
    study = survival_study("cox", TWO, covariates=["site"])
    site, first = study.subjects.site, study.subjects.id == 0
    assert "'zoo'" in study.assigning(site=site.mask(first, "zoo")).warnings["lone_level"]
    with pytest.raises(InputError, match="one row holds 'annex'.*categorical.site.reference"):
        _ = study.assigning(site=site.mask(first, "annex")).loaded
