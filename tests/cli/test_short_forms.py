"""Commands given nothing but their name and a spec."""

from pathlib import Path

import pytest
from as_a_user import enter_study, printed_json, refusal, semimix


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    return enter_study(tmp_path, monkeypatch)


def test_init_alone_writes_a_form_that_says_what_is_missing():
    assert semimix("init --quiet").stderr == ""
    assert "model: joint" in Path("config.yaml").read_text()
    assert "survival.event is required" in refusal("check config.yaml")
    assert "items" not in semimix("init --model cox -o -").stdout


def test_predict_alone_is_for_the_fitted_subjects():
    rows = printed_json("predict study.yaml --jobs 1")["predictions"]
    times = ",".join(map(str, {row["time"] for row in rows}))
    assert len(rows) == 3 * 60
    named = printed_json(f"predict study.yaml --data study.csv --times {times}")
    assert rows == named["predictions"]
    assert "--data" in refusal("predict study.yaml --set data=-", Path("study.csv").read_text())


def test_simulate_gives_one_table_as_a_file_or_a_stream():
    printed = semimix("simulate study.yaml --csv --jobs 1").stdout
    semimix("simulate study.yaml -o drawn.csv")
    assert not Path("simulated").exists()
    semimix("simulate study.yaml")
    assert printed == Path("drawn.csv").read_text() == Path("simulated/subjects.csv").read_text()
    assert "drawn.csv exists" in refusal("simulate study.yaml -o drawn.csv")
    assert "is an input" in refusal("simulate study.yaml -o study.csv")


def test_simulate_does_not_drop_the_visits_to_fit_one_table():
    semimix("init --example")
    assert "two tables" in refusal("simulate trial.yaml -o drawn.csv")


def test_schema_takes_the_usual_options():
    assert printed_json("schema --quiet")["title"] == "Spec"


def test_the_title_says_how_times_were_censored():
    run = semimix("fit study.yaml --set survival.censoring=current_status")
    assert run.stdout.startswith("study.yaml: cox model for current-status data")
