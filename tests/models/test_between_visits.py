"""Events that are seen only at visits, in the models whose baseline is then piecewise."""

import numpy as np
import pytest
from studies import draw, inspected, joint_study, survival_study

import semimix
from semimix_cli.errors import InputError

TWO = draw(300, shares=(0.6, 0.4), follow_up=1000)


def test_visits_at_common_times_give_the_fit_of_grouped_ties():
    subjects, visits = TWO
    end = np.minimum(np.ceil(subjects.time), 3)
    data = subjects.assign(left=end - 1, right=end, time=end, event=1), visits
    ours, grouped = joint_study(data, "interval"), joint_study(data, ties="grouped")
    assert ours.result.loglik == pytest.approx(grouped.result.loglik, abs=1e-6)
    for field in ("estimate", "se"):
        assert ours.column(field) == pytest.approx(grouped.column(field), abs=1e-4)


def test_an_interval_starts_no_earlier_than_entry():
    subjects, visits = inspected(TWO, 0.5)
    entered = subjects.assign(entry=subjects.left.where(subjects.id % 3 == 0, 0.0))
    unstated = entered.assign(left=entered.left.mask((entered.id % 3 == 0) & (entered.event == 1)))
    one, other = (
        survival_study("cox", (t, visits), "interval", entry="entry") for t in (entered, unstated)
    )
    assert one.result.loglik == other.result.loglik
    with pytest.raises(InputError, match="enter free of the event"):
        _ = one.assigning(entry=entered.right.fillna(0)).loaded


def test_the_visit_that_finds_the_event_is_not_after_it():
    subjects, visits = inspected(TWO, 1)
    visits = visits[visits.month <= subjects.right.fillna(9).to_numpy()[visits.id]]
    study = joint_study((subjects, visits), "interval", items={"time": "month"})
    assert study.loaded.provenance.n_visits >= len(visits.dropna())


def test_the_report_draws_no_kaplan_meier_curve_through_left_ends(tmp_path):
    study = joint_study(inspected(TWO, 0.5), "interval")
    keys = study.keys | {"estimands": {"alive": {"survival": 1, "by": "arm"}}}
    semimix.fit(keys, study.subjects, study.visits).report(page := tmp_path / "report.html")
    assert "Turnbull" in page.read_text("utf-8") and "Kaplan" not in page.read_text("utf-8")
