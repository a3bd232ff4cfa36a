import csv
import errno
import json
import os
import shutil
from pathlib import Path

import pytest
from as_a_user import SPEC, enter_study, printed_json, refusal, semimix, write_study

from semimix_cli.workflow import inputs

SAVED = Path("study.fit.json")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    return enter_study(tmp_path, monkeypatch)


@pytest.fixture
def no_fitting(monkeypatch):
    monkeypatch.setattr(inputs, "fit", lambda *_: pytest.fail("the fitting began"))


def test_fit_shows_tables_and_saves_the_default_file():
    run = semimix("fit study.yaml")
    estimate = json.loads(SAVED.read_text())["parameters"]["beta.arm.treated"]["estimate"]
    assert run.stdout.startswith("study.yaml: cox model")
    assert f"{estimate:.3f}" in run.stdout
    assert "\x1b" not in run.output
    assert "Saved study.fit.json" in run.stderr
    assert "patient1" not in SAVED.read_text()


def test_json_skips_the_default_file_and_csv_agrees_with_it():
    fit = printed_json("fit study.yaml")
    assert sorted(os.listdir()) == ["study.csv", "study.yaml"]
    rows = csv.DictReader(semimix("fit study.yaml --csv").stdout.splitlines())
    assert {row["parameter"]: float(row["lr_upper"]) for row in rows} == {
        name: found["lr_ci"][1] for name, found in fit["parameters"].items()
    }


def test_an_output_file_takes_the_form_of_its_name():
    semimix("fit study.yaml -o out.csv")
    printed = semimix("fit study.yaml --json -o out.json").stdout
    assert Path("out.csv").read_text().startswith("parameter,")
    assert Path("out.json").read_text() == printed == semimix("fit study.yaml -o -").stdout
    assert not SAVED.exists()


def test_the_default_file_is_replaced_only_by_the_same_spec_and_settings():
    semimix("fit study.yaml")
    Path("study.yaml").write_text(SPEC.replace("[arm, age]", "[arm]"))
    semimix("fit ./study.yaml")
    kept = SAVED.read_text()
    assert list(json.loads(kept)["parameters"]) == ["beta.arm.treated"]
    write_study("other")
    assert "another spec" in refusal("fit other/study.yaml")
    assert "with -o" in refusal("fit study.yaml --set survival.ties=breslow")
    assert SAVED.read_text() == kept


def test_the_default_file_is_still_its_own_in_a_moved_folder(home, monkeypatch):
    semimix(f"fit {home / 'study.yaml'}")
    monkeypatch.chdir(shutil.move(home, home.with_name("moved")))
    assert "Saved study.fit.json" in semimix("fit study.yaml").stderr


def test_a_fit_that_took_the_default_file_meanwhile_is_kept(monkeypatch):
    real_fit = inputs.fit

    def overtaken(*arguments):
        SAVED.write_text("another result")
        return real_fit(*arguments)

    monkeypatch.setattr(inputs, "fit", overtaken)
    beside = semimix("fit study.yaml").stderr.split()[-1]
    assert SAVED.read_text() == "another result"
    assert json.loads(Path(beside).read_text())["model"] == "cox"


@pytest.mark.usefixtures("no_fitting")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit study.yaml -o study.csv", "is an input"),
        ("fit study.yaml -o ../home/study.yaml", "is an input"),
        ("ci study.yaml -o study.csv", "is an input"),
        ("fit study.yaml -o absent/fit.json", "no folder"),
        ("fit study.yaml -o .", "is a folder"),
        ("fit study.yaml --json --csv", "not both"),
        ("fit study.yaml --jobs 0", "--jobs"),
        ("fit study.yaml --set fit.strats=3", "strats"),
        ("fit absent.yaml", "Cannot read absent.yaml"),
        ("fit study.csv", "not a spec"),
        ("ci study.yaml --level 95", "write 0.95"),
        ("ci study.yaml --resamples 50", "--method bootstrap"),
    ],
)
def test_mistakes_are_found_before_fitting(line, message):
    assert message in refusal(line)
    assert sorted(os.listdir()) == ["study.csv", "study.yaml"]


def test_a_full_disk_keeps_the_earlier_fit_and_still_shows_the_tables(monkeypatch):
    semimix("fit study.yaml")
    earlier = SAVED.read_text()

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write_study(seed=2)
    monkeypatch.setattr(os, "fsync", full)
    run = semimix("fit study.yaml", exit_code=2)
    assert "Cannot write study.fit.json: No space left" in run.stderr.splitlines()[-1]
    assert "beta.age" in run.stdout
    assert SAVED.read_text() == earlier and len(os.listdir()) == 3


def test_ctrl_c_ends_with_one_line(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(inputs, "fit", interrupted)
    (line,) = semimix("fit study.yaml", exit_code=130).stderr.splitlines()
    assert line.startswith("Interrupted") and not SAVED.exists()


def test_a_failed_fit_is_saved_and_exits_3():
    run = semimix("fit study.yaml --set fit.max_iterations=1", exit_code=3)
    assert "do not report" in run.stdout and "Warning:" in run.stderr
    assert printed_json("ci", exit_code=3)["parameters"]["beta.age"]["lr_ci"] is None


def test_the_data_or_the_spec_can_come_from_standard_input():
    loglik = printed_json("fit study.yaml")["loglik"]
    data = Path("study.csv").read_text()
    assert printed_json("fit study.yaml --set data=-", data)["loglik"] == loglik
    assert printed_json("fit -", SPEC)["loglik"] == loglik
    assert "cannot hold both" in refusal("fit - --set data=-", SPEC)


def test_a_data_path_on_the_command_line_is_tried_beside_the_spec_and_then_here():
    write_study("other", seed=2)
    here, there = (printed_json(f"fit {at}/study.yaml")["loglik"] for at in (".", "other"))
    run = semimix("fit other/study.yaml --set data=study.csv --json")
    assert json.loads(run.stdout)["loglik"] == there and "relative to the spec" in run.stderr
    os.rename("study.csv", "mine.csv")
    assert printed_json("fit other/study.yaml --set data=mine.csv")["loglik"] == here
