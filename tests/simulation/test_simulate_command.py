"""The files that `simulate` writes."""

import json
from pathlib import Path

import numpy as np
import pytest
from as_a_user import enter_study, printed_json, refusal, semimix
from plans import ROOT, drawn, fit_to, plan, truth_in


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    enter_study(tmp_path, monkeypatch)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize(
    "path",
    [
        *map(plan, ["interval_odds", "status_cox", "logistic", "cure", "stereotype"]),
        *(plan(f"joint_{name}") for name in ("scales", "causes", "strata", "entry", "clusters")),
        ROOT / "configs" / "planning.yaml",
    ],
    ids=lambda path: path.stem,
)
def test_the_files_give_the_fit_of_the_draw_in_memory(path):
    semimix(f"simulate {path} -o out --n 300 --seed 4")
    result = printed_json("fit out/spec.yaml --set inference.profile=none")
    truth = truth_in(path)
    assert result["loglik"] == pytest.approx(
        fit_to(truth.spec, drawn(truth, 300, 4).dataset).loglik
    )
    assert json.loads(Path("out/truth.json").read_text())["values"] == truth.values
    assert list(result["parameters"]) == list(truth.values)


def test_a_saved_fit_gives_the_true_values_and_the_size():
    semimix("fit study.yaml")
    estimates = json.loads(Path("study.fit.json").read_text())["parameters"]
    truth = printed_json("simulate -o out")
    assert (truth["source"], truth["n_subjects"]) == ("fit", 60)
    assert truth["values"] == pytest.approx({n: p["estimate"] for n, p in estimates.items()})
    assert list(printed_json("fit out/spec.yaml")["parameters"]) == list(estimates)


def test_the_seed_settles_the_files():
    for folder, seed in (("first", 1), ("again", 1), ("other", 2)):
        semimix(f"simulate {plan('cox')} -o {folder} --n 50 --seed {seed}")
    assert contents("first") == contents("again")
    assert contents("first")["subjects.csv"] != contents("other")["subjects.csv"]


def test_nothing_is_overwritten():
    before = contents(".")
    assert "it is in use" in refusal("simulate study.yaml -o .")
    assert "it is an input" in refusal("simulate study.yaml -o study.csv")
    assert contents(".") == before
    Path("empty").mkdir()
    semimix("simulate study.yaml -o empty")
    assert sorted(contents("empty")) == ["spec.yaml", "subjects.csv", "truth.json"]


def test_labels_that_a_spreadsheet_would_run_still_fit():
    run = semimix(f"simulate {plan('stereotype')} -o out --set 'items.levels=[-x, no, +x, ++]'")
    assert "leading '" in run.stderr
    assert ",'++" in Path("out/visits.csv").read_text()
    assert printed_json("fit out/spec.yaml")["n_subjects"] == 1000


def test_rows_that_repeat_a_subject_are_refused():
    rows = "".join(f"{k},0,1,0,{k % 3}\n{k},1,{2 + k},1,{k % 4}\n" for k in range(20))
    Path("study.csv").write_text("id,start,time,status,age\n" + rows)
    changes = "--set survival.entry=start --set survival.covariates=age"
    assert "(start, stop] rows" in refusal(f"simulate study.yaml -o out {changes}")
    assert not Path("out").exists()
    assert "id" in refusal(f"select study.yaml {changes}")


def test_a_wide_table_with_named_visits_becomes_two_tables():
    answers = np.random.default_rng(1).integers(1, 4, (80, 3))
    rows = (f"{'ab'[k % 2]},{x},{y},{z},\n" for k, (x, y, z) in enumerate(answers))
    Path("wide.csv").write_text("arm,q1_0,q2_0,q1_1,q2_1\n" + "".join(rows))
    Path("wide.yaml").write_text(
        "model: stereotype\ndata: wide.csv\nitems:\n  columns: [q1, q2]\n  levels: [1, 2, 3]\n"
        "  wide: {start: '{item}_0', end: '{item}_1'}\n  covariates: [visit, arm]\n"
    )
    truth = printed_json("simulate wide.yaml -o out --n 200")
    assert truth["n_visits"] == 400
    assert list(printed_json("fit out/spec.yaml")["parameters"]) == list(truth["values"])
