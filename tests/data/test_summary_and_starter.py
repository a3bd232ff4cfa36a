import numpy as np
import pytest
from small_tables import SUBJECTS, VISITS, changed

from semimix_cli.data.completion import group_visits
from semimix_cli.data.loading import load_data
from semimix_cli.data.summary import describe
from semimix_cli.errors import InputError
from semimix_cli.outcomes.answers.data import Items
from semimix_cli.outcomes.registry import load_spec
from semimix_cli.outcomes.starter import starter_spec
from semimix_cli.terms.design import Design


def test_summary(folder):
    loaded = folder.load(changed(SUBJECTS, "time", 4, 1), visits=VISITS)
    summary = describe(folder.spec, loaded)
    assert (summary.events, summary.n_without_event, summary.n_without_visits) == (
        {"event": 4},
        2,
        1,
    )
    arm = summary.covariates[0]
    assert (arm.name, arm.reference, arm.count) == ("arm.placebo", "médicament", 3)
    assert (summary.items[0].counts, summary.items[0].n_missing) == ([3, 2, 2], 1)
    # By month 2, A3 has died and A5 is censored; only A6 missed the visit.
    later = summary.completion[1]
    assert (later.visit, later.n_answered, later.n_expected) == ("2", 3, 4)
    assert (later.n_after_event, later.n_not_followed, later.share_of_items) == (1, 1, 5 / 6)


def test_visits_in_another_unit_are_pointed_out(folder):
    in_days = SUBJECTS | {"time": [30 * time for time in SUBJECTS["time"]]}
    for factor, codes in [("", ["visit_time_unit"]), (1, []), (30, [])]:
        loaded = folder.load(in_days, f"items.time_factor={factor}", visits=VISITS)
        assert [notice.code for notice in describe(folder.spec, loaded).warnings] == codes


def test_scattered_times_fall_around_the_planned_visits():
    planned = np.tile(np.arange(4), 50)
    time = planned * (90 + np.random.default_rng(1).uniform(-5, 5, 200))
    items = Items(
        subject=np.repeat(np.arange(50), 4), scales=(), design=Design.empty(200), time=time
    )
    assert group_visits(items).codes.tolist() == planned.tolist()


def drafted(folder, *tables, model=None):
    files = [folder.write(f"table {index}.csv", table) for index, table in enumerate(tables)]
    return folder.write("starter.yaml", starter_spec(files, model, folder.path))


def test_a_starter_for_plain_files_loads_as_written(folder):
    spec = load_spec(drafted(folder, VISITS, SUBJECTS | {'"odd\n#: name"': range(6)}))
    assert (spec.model, spec.id, spec.items.time) == ("joint", "id", "month")
    assert (spec.items.columns, spec.items.levels) == (["pain", "sleep"], ["1", "2", "3"])
    assert load_data(spec, folder.path).provenance.n_answers == 14
    assert load_spec(drafted(folder, SUBJECTS)).model == "cox"
    assert load_spec(drafted(folder, VISITS)).model == "stereotype"


@pytest.mark.parametrize("table", [{"status": "121212"}, {"CNSR": "010101"}, {"status": "abcabc"}])
def test_a_starter_never_guesses_the_event(folder, table):
    path = drafted(folder, {"days": range(6)} | table)
    assert "TODO: which of" in path.read_text()
    with pytest.raises(InputError, match="survival.event_values is empty"):
        load_spec(path)


def test_a_starter_leaves_what_it_cannot_know(folder):
    with pytest.raises(InputError, match="response.smooth is required"):
        load_spec(drafted(folder, SUBJECTS, model="partly_linear_logistic"))
    with pytest.raises(InputError, match="reads one table"):
        drafted(folder, SUBJECTS, VISITS, model="cox")
