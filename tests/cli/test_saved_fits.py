import json
import os
import shutil
from pathlib import Path

import pytest
from as_a_user import SPEC, enter_study, printed_json, refusal, semimix, write_study

from semimix_cli.parallel.journal import Journal
from semimix_cli.parallel.runner import Runner
from semimix_cli.workflow.inputs import open_fit

SAVED = Path("study.fit.json")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    return enter_study(tmp_path, monkeypatch)


def interval(line, stdin=None, field="lr_ci"):
    return printed_json(f"{line} --param beta.age", stdin)["parameters"]["beta.age"][field]


@pytest.fixture
def expected():
    """Saves the fit, and gives the interval that it holds."""
    semimix("fit study.yaml")
    return pytest.approx(json.loads(SAVED.read_text())["parameters"]["beta.age"]["lr_ci"], abs=1e-6)


def test_a_fit_comes_from_the_folder_a_file_a_spec_or_a_pipe(expected):
    before = SAVED.read_text()
    assert interval("ci") == expected
    assert interval("ci study.fit.json") == expected
    assert interval("ci study.yaml") == expected
    assert interval("ci -", before) == expected
    assert SAVED.read_text() == before


def test_the_output_names_the_fit_and_only_the_parameters_asked_for(expected):
    shown = semimix("ci --param beta.age --level 0.9").stdout
    assert shown.startswith("study.fit.json") and "90% LR" in shown and "beta.arm" not in shown
    run = semimix("ci --csv")
    assert "study.fit.json" in run.stderr and len(run.stdout.splitlines()) == 3


def test_a_level_comes_from_the_option_or_from_set(expected):
    narrower = interval("ci --level 0.8")
    assert narrower[0] > interval("ci")[0]
    assert interval("ci --set inference.level=0.8") == narrower


def test_a_new_variance_method_gives_what_a_new_fit_would(expected):
    refitted = interval("ci study.yaml --set inference.se=sandwich", field="wald_ci")
    assert refitted != pytest.approx(interval("ci", field="wald_ci"))
    assert interval("ci --set inference.se=sandwich", field="wald_ci") == pytest.approx(refitted)


def test_none_or_several_fits_stop_the_command():
    assert "no *.fit.json" in refusal("ci")
    semimix("fit study.yaml")
    shutil.copy(SAVED, "second.fit.json")
    assert "second.fit.json, study.fit.json" in refusal("ci")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ci --set survival.ties=breslow", "already fitted"),
        ("ci --set items.data=study.csv", "already fitted"),
        ("ci --set inference.level=2", "inference.level"),
        ("ci --set data=absent.csv", "absent.csv"),
        ("ci --param beta.ages", "beta.age"),
        ("ci -o study.fit.json", "is an input"),
        ("ci -o study.csv", "is an input"),
        ("ci -o study.yaml", "is an input"),
        ("ci -", "input is empty"),
        ("fit study.fit.json", "takes a spec"),
    ],
)
def test_refusals(expected, line, message):
    assert message in refusal(line)


def test_a_cut_off_fit_is_one_line(expected):
    SAVED.write_text(SAVED.read_text()[:900])
    (line,) = refusal("ci").splitlines()
    assert "study.fit.json is damaged" in line
    assert "not a readable fit" in refusal("fit study.yaml")


def test_changed_data_are_refused_and_the_old_can_be_pointed_to(expected):
    os.rename("study.csv", "old.csv")
    write_study(seed=2)
    assert "study.csv have changed" in refusal("ci")
    assert "have changed" in refusal("ci --set data=-", Path("study.csv").read_text())
    assert interval("ci --set data=old.csv") == expected
    assert interval("ci -", semimix("ci --set data=old.csv --json").stdout) == expected


def test_a_changed_spec_is_warned_of_and_not_used(expected):
    Path("study.yaml").write_text(SPEC.replace("[arm, age]", "[age]"))
    assert semimix("ci").stderr.count("study.yaml has changed") == 1
    assert "spec_changed" in [notice["code"] for notice in printed_json("ci")["warnings"]]
    assert interval("ci") == expected


@pytest.mark.parametrize(
    "line",
    [
        "fit study.yaml -o a.json",
        "fit {home}/study.yaml -o a.json",
        "fit study.yaml -o results/a.json",
    ],
)
def test_a_folder_can_be_moved(expected, home, monkeypatch, line):
    os.mkdir("results")
    semimix(line.format(home=home))
    monkeypatch.chdir(home.parent)
    shutil.move("home", "moved")
    assert interval(f"ci moved/{line.split()[-1]}") == expected


def test_data_edited_in_a_copied_folder_are_not_passed_over_for_the_original(expected, home):
    write_study(shutil.copytree(home, home.with_name("copy")), seed=2)
    assert "have changed" in refusal("ci ../copy/study.fit.json")


def test_a_piped_fit_finds_its_data_from_another_folder(expected, home, monkeypatch):
    monkeypatch.chdir(home.parent)
    assert interval("ci -", (home / SAVED).read_text()) == expected


def test_data_that_were_piped_must_be_supplied_again():
    data = Path("study.csv").read_text()
    semimix("fit study.yaml --set data=-", data)
    assert "--set data=FILE" in refusal("ci")
    assert interval("ci --set data=-", data) == interval("ci --set data=study.csv")


def test_the_fit_alone_needs_no_data(expected):
    os.remove("study.csv")
    assert "Cannot find study.csv" in refusal("ci")
    assert open_fit(None, []).result(Runner()).n_subjects == 60


def test_an_interrupted_bootstrap_resumes_to_the_same_interval(expected, monkeypatch):
    line = "ci --param beta.age --method bootstrap --resamples 40"
    whole = printed_json(line)["parameters"]
    append, lines = Journal.append, []

    def interrupt_after_ten(journal, line):
        append(journal, line)
        lines.append(line)
        if len(lines) == 10:
            raise KeyboardInterrupt

    monkeypatch.setattr(Journal, "append", interrupt_after_ten)
    semimix(line, exit_code=130)
    resumed = semimix(f"{line} --json --jobs 2")
    assert "10 of 40" in resumed.stderr
    assert json.loads(resumed.stdout)["parameters"] == whole
    assert sorted(os.listdir()) == ["study.csv", "study.fit.json", "study.yaml"]
