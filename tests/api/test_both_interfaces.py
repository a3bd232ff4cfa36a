"""Each job gives the same numbers from Python, on DataFrames, as from the command, on files."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest
import yaml
from as_a_user import printed_json
from as_a_user import semimix as command

import semimix

SMALL = "--set items.random=none --set items.columns=[q1,q2,q3] --set fit.starts=2"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("both")
    command(f"simulate {semimix.example('planning')} {SMALL} --n 150 --seed 3 -o {folder}/drawn")
    command(f"fit {folder}/drawn/spec.yaml -o {folder}/drawn/spec.fit.json")
    return folder / "drawn"


@pytest.fixture(autouse=True)
def at_home(home, monkeypatch):
    monkeypatch.chdir(home)


@pytest.fixture(scope="module")
def given(home):
    spec = yaml.safe_load((home / "spec.yaml").read_text())
    data, items = (
        pd.read_csv(home / path) for path in (spec.pop("data"), spec["items"].pop("data"))
    )
    return spec, {"data": data, "items": items}


@pytest.fixture(scope="module")
def fit(given):
    spec, tables = given
    return semimix.fit(spec, **tables)


def assert_same(frame, line):
    printed = pd.read_csv(io.StringIO(command(f"{line} --csv").stdout), dtype=str)
    frame = frame.reset_index() if frame.index.name else frame
    assert list(frame) == list(printed)
    assert len(frame) == len(printed) > 0
    for name, column in frame.items():
        if column.dtype.kind in "iuf":
            assert column.tolist() == pytest.approx(
                printed[name].astype(float).tolist(), rel=1e-9, nan_ok=True
            )
        else:
            written = column.astype("str").str.lower().fillna("")
            assert written.tolist() == printed[name].str.lower().fillna("").tolist()


@pytest.mark.parametrize(
    ("call", "line"),
    [
        (lambda fit: fit.parameters, "fit spec.yaml"),
        (lambda fit: fit.ratios, "fit spec.yaml --ratios"),
        (lambda fit: fit.ci("theta.2", level=0.9), "ci spec.yaml --param theta.2 --level 0.9"),
        (
            lambda fit: fit.test({"delta1.age": 0}).to_frame().T.infer_objects(),
            "test spec.yaml --null delta1.age=0",
        ),
        (
            lambda fit: fit.profile("delta0", points=7),
            "profile spec.yaml --param delta0 --points 7",
        ),
        (lambda fit: fit.diagnose(), "diagnose spec.yaml"),
        (lambda fit: fit.classify(), "classify spec.yaml"),
        (
            lambda fit: fit.predict(times=[6, 12], by_class=True),
            "predict spec.yaml --times 6,12 --by-class",
        ),
    ],
)
def test_a_question_to_a_fit(fit, call, line):
    assert_same(call(fit), line)


def test_predictions_for_new_subjects(fit, given):
    new, visits = (table.query("id <= 5") for table in given[1].values())
    new.to_csv("new.csv", index=False)
    visits.to_csv("new_visits.csv", index=False)
    assert_same(
        fit.predict(new, visits, times=18, given=6),
        "predict spec.yaml --data new.csv --visits new_visits.csv --times 18 --given 6",
    )


def test_scores_and_direction(fit):
    command("diagnose spec.yaml --scores scores.csv --direction direction.csv")
    for frame, name in ((fit.scores(), "scores.csv"), (fit.direction(), "direction.csv")):
        pd.testing.assert_frame_equal(frame, pd.read_csv(name), check_dtype=False)


def test_check_and_select(given):
    spec, tables = given
    assert_same(semimix.check(spec, **tables), "check spec.yaml")
    assert_same(semimix.select(spec, **tables, classes=2), "select spec.yaml --classes 1-2")


def test_study_of_a_fit(fit):
    assert_same(
        semimix.study(fit, "delta0", draws=2, seed=4),
        "study spec.fit.json --param delta0 --draws 2 --seed 4",
    )


def test_simulate():
    drawn = semimix.simulate(semimix.example("planning"), n=40, seed=2)
    command(f"simulate {semimix.example('planning')} --n 40 --seed 2 -o again")
    for table, name in zip(drawn.tables.values(), ("subjects.csv", "visits.csv"), strict=True):
        pd.testing.assert_frame_equal(table, pd.read_csv(f"again/{name}"), check_dtype=False)


def test_report(fit):
    fit.report("python.html", figures="python")
    command("report spec.yaml -o command.html --figures command")
    ours, theirs = (sorted(Path(folder).glob("*.csv")) for folder in ("python", "command"))
    assert len(ours) == len(theirs) > 2
    for one, other in zip(ours, theirs, strict=True):
        pd.testing.assert_frame_equal(pd.read_csv(one), pd.read_csv(other))


def test_init_and_schema():
    assert (
        semimix.init("subjects.csv", "visits.csv")
        == command("init subjects.csv visits.csv -o -").stdout
    )
    assert semimix.schema("result") == json.loads(command("schema result").stdout)


def test_the_command_opens_a_fit_of_frames(fit, tmp_path):
    fit.save(saved := tmp_path / "frames.fit.json")
    line = f"predict {saved} --data subjects.csv --times 6"
    assert (
        printed_json(line)["predictions"]
        == printed_json(line.replace(str(saved), ""))["predictions"]
    )
