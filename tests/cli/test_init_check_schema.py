import json
import os
from pathlib import Path

import jsonschema
import pytest
import yaml
from as_a_user import SPEC, enter_study, printed_json, refusal, semimix

EXAMPLES = sorted(path.stem for path in (Path(__file__).parents[2] / "configs").glob("*.yaml"))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    return enter_study(tmp_path, monkeypatch)


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_is_complete(name):
    semimix(f"init --example {name} -o new/spec.yaml")
    assert "Subjects used" in semimix("check new/spec.yaml").stdout
    assert Path("new/sample_data/README.md").exists(), "the credits travel with the data"


def test_examples_share_a_folder_and_replace_nothing():
    semimix("init --example")
    semimix("init --example pbc")
    Path("trial.yaml").write_text("mine")
    os.remove("sample_data/trial_visits.csv")
    assert "trial.yaml exists" in refusal("init --example")
    assert Path("trial.yaml").read_text() == "mine"
    assert not Path("sample_data/trial_visits.csv").exists()


def test_a_starter_spec_runs_from_another_folder():
    semimix("init study.csv -o specs/first.yaml")
    assert printed_json("check specs/first.yaml")["n_subjects"] == 60
    assert "data: study.csv" in semimix("init study.csv -o -").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("init --example absent", "pbc"),
        ("init --example --model cox", "one name"),
        ("init study.csv", "study.yaml exists"),
        ("init study.csv -o study.csv", "study.csv exists"),
    ],
)
def test_init_refusals(line, message):
    assert message in refusal(line)
    assert Path("study.yaml").read_text() == SPEC


def test_check_accounts_for_every_subject_and_writes_nothing():
    with open("study.csv", "a") as data:
        data.write("late,1.5,1,treated,\n")
    rows = semimix("check study.yaml --csv").stdout.splitlines()
    assert rows[:2] == ["what,count", "Subjects read,61"]
    assert "age" in rows[2] and rows[2].endswith(",1") and rows[3] == "Subjects used,60"
    shown = semimix("check study.yaml").stdout
    assert "arm.treated survival control 30" in " ".join(shown.split())
    assert sorted(os.listdir()) == ["study.csv", "study.yaml"]


def test_the_schemas_accept_real_documents_and_catch_a_slip():
    spec_schema = json.loads(semimix("schema").stdout)
    jsonschema.validate(yaml.safe_load(SPEC), spec_schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(SPEC.replace("event:", "evnt:")), spec_schema)
    semimix("schema result -o result.json")
    jsonschema.validate(printed_json("fit study.yaml"), json.loads(Path("result.json").read_text()))
