"""`init` leaves a TODO before it guesses wrong. The layouts are those of R's survival and ADaM."""

import numpy as np
import pandas as pd
import pytest
import yaml

import semimix

RNG = np.random.default_rng(3)


def table(n, **columns):
    """A pair is the range of a column's whole numbers."""
    drawn = {k: RNG.integers(*v, n) for k, v in columns.items() if isinstance(v, tuple)}
    return pd.DataFrame(columns | drawn)


def draft(*tables):
    return yaml.safe_load(semimix.init(*tables))


@pytest.mark.parametrize(
    ("columns", "time", "event"),
    [
        ({"futime": (1, 900), "fustat": (0, 2), "diagtime": (1, 90)}, "futime", "fustat"),
        ({"rtime": (1, 900), "recur": (0, 2), "dtime": (1, 900), "death": (0, 2)}, None, "death"),
        ({"age_years": (40, 80), "smoking_status": (0, 2)}, None, None),
        ({"os_days": (1, 900), "os_event": (0, 2), "pfs_event": (0, 2)}, "os_days", None),
        ({"time_to_event": (1, 900), "had_event": (0, 2)}, "time_to_event", "had_event"),
    ],
)
def test_survival_columns(columns, time, event):
    survival = draft(table(50, **columns))["survival"]
    assert (survival["time"], survival["event"]) == (time, event)


def test_two_eyes_of_a_patient_are_no_visits():
    eyes = table(60, id=np.arange(30).repeat(2), futime=(1, 900), status=(0, 2), trt=(0, 2))
    assert draft(eyes)["model"] == "cox"
    assert "survival.cluster" in semimix.init(eyes)


def test_what_stays_the_same_for_a_subject_is_no_item():
    subjects = table(30, id=range(30), time=(1, 900), status=(0, 2), smoker=(0, 2), sex=(0, 2))
    visits = table(90, id=np.arange(30).repeat(3), day=(0, 900), pain=(0, 2), cough=(0, 2))
    spec = draft(subjects.merge(visits.assign(treated=RNG.integers(0, 2, 90))))
    assert (spec["items"]["time"], spec["items"]["columns"]) == ("day", ["pain", "cough"])


def test_adtte_with_adqs():
    ids = [f"S-{k}" for k in range(30)]
    adtte = table(
        60,
        STUDYID="S",
        USUBJID=ids * 2,
        PARAMCD=["OS"] * 30 + ["PFS"] * 30,
        AVAL=(1, 900),
        CNSR=(0, 2),
    )
    adqs = pd.concat(
        table(
            30,
            STUDYID="S",
            USUBJID=ids,
            PARAMCD=name,
            AVISITN=visit,
            ADY=28 * visit + 1,
            AVAL=values,
        )
        for name, values in {"Q1": (1, 5), "Q2": (1, 5), "TOTAL": (2, 30)}.items()
        for visit in range(3)
    )
    spec = draft(adqs, adtte)
    assert (spec["id"], spec["where"]) == ("USUBJID", {"PARAMCD": []})
    assert [spec["survival"][key] for key in ("time", "event", "event_values")] == [
        "AVAL",
        "CNSR",
        [],
    ]
    assert [spec["items"][key] for key in ("time", "columns", "levels")] == [
        "ADY",
        ["Q1", "Q2"],
        [1, 2, 3, 4],
    ]
