import doctest
import os
import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from as_a_user import refusal

import semimix
import semimix_cli.api

SPEC = {
    "model": "cox",
    "id": "id",
    "survival": {"time": "days", "event": "event", "covariates": ["tamoxifen", "age"]},
}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def subjects():
    return pd.read_csv(semimix.example("cox").parents[1] / "sample_data" / "breast_cancer.csv")


@pytest.fixture
def fit(subjects):
    return semimix.fit(SPEC, subjects)


def complaint(call, *arguments, **keywords):
    with pytest.raises(semimix.InputError) as caught:
        call(*arguments, **keywords)
    assert "--" not in str(caught.value)
    return str(caught.value)


def test_the_docstring_examples_run():
    attempted = 0
    for found in pkgutil.iter_modules(semimix_cli.api.__path__, "semimix_cli.api."):
        run = doctest.testmod(import_module(found.name), extraglobs={"semimix": semimix, "pd": pd})
        assert not run.failed
        attempted += run.attempted
    assert attempted > 15


def test_it_prints_nothing_writes_nothing_and_leaves_the_table_alone(subjects, capfd):
    subjects.loc[3, "age"] = np.nan  # which earns a warning
    before = subjects.copy()
    fit = semimix.fit(SPEC, subjects)
    fit.ci(method="bootstrap", resamples=40)
    assert fit.warnings
    assert capfd.readouterr() == ("", "")
    assert os.listdir() == []
    pd.testing.assert_frame_equal(subjects, before)


def test_it_leaves_the_settings_of_the_process_alone():
    script = """if True:
        import gc, os, signal, sys, warnings
        import matplotlib, numpy, pandas, pyarrow, scipy.stats, threadpoolctl
        def settings():
            return (
                dict(os.environ), numpy.geterr(), gc.isenabled(), gc.get_freeze_count(),
                signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM), sys.excepthook,
                list(warnings.filters), threadpoolctl.threadpool_info(), pyarrow.cpu_count(),
                repr(dict.items(matplotlib.rcParams)), numpy.random.get_state()[1].tolist(),
            )
        before = settings()
        import semimix
        fit = semimix.fit(semimix.example("cox"))
        fit.report("report.html")
        fit.ci(method="bootstrap", resamples=40, jobs=2)
        print([k for k, (one, other) in enumerate(zip(before, settings())) if one != other])
    """
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("[]\n", "")


def test_later_changes_to_the_table_do_not_reach_the_fit(fit, subjects):
    before = fit.predict(times=365)
    subjects.loc[:, "age"] = 0
    pd.testing.assert_frame_equal(fit.predict(times=365), before)


def test_a_fit_of_a_frame_is_saved_and_loaded(fit, subjects):
    fit.save("cox.fit.json")
    alone = semimix.load("cox.fit.json")
    assert alone.to_dict() == fit.to_dict()
    new = subjects.head(3)
    pd.testing.assert_frame_equal(alone.predict(new, times=365), fit.predict(new, times=365))
    assert "DataFrame" in complaint(alone.ci)
    assert "DataFrame" in refusal("ci cox.fit.json")

    pd.testing.assert_frame_equal(semimix.load("cox.fit.json", subjects).ci(), fit.ci())
    other = semimix.load("cox.fit.json", subjects.assign(age=subjects.age + 1))
    assert "not the table that was fitted" in complaint(other.ci)


def test_a_saved_fit_never_replaces_its_data(subjects):
    subjects.to_csv("subjects.csv", index=False)
    assert "subjects.csv" in complaint(semimix.fit(SPEC, "subjects.csv").save, "subjects.csv")
    pd.testing.assert_frame_equal(pd.read_csv("subjects.csv"), subjects)


def test_a_fit_of_files_outlives_a_change_of_folder(subjects, monkeypatch):
    subjects.to_csv("subjects.csv", index=False)
    fit = semimix.fit(SPEC | {"data": "subjects.csv"})
    Path("deeper").mkdir()
    monkeypatch.chdir("deeper")
    fit.save("cox.fit.json")
    pd.testing.assert_frame_equal(semimix.load("cox.fit.json").ci(), fit.ci())


def test_tables_join_to_the_callers_ids(fit, subjects):
    assert len(subjects.merge(fit.predict(times=365), on="id")) == len(subjects)


@pytest.mark.parametrize(
    "retyped",
    [
        lambda table: table.convert_dtypes(),
        lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
        lambda table: table.astype({"tamoxifen": "category", "event": bool}),
        lambda table: table.astype(object),
        lambda table: table.set_index("id"),
        lambda table: table.set_axis([0] * len(table)),
        lambda table: table.sample(frac=1, random_state=1),
        lambda table: table.assign(days=pd.to_timedelta(table.days, "D"), notes=[[]] * len(table)),
    ],
)
def test_the_ways_to_hold_a_table_agree(fit, subjects, retyped):
    found = semimix.fit(SPEC, retyped(subjects))
    assert found.parameters.estimate.to_dict() == pytest.approx(fit.parameters.estimate.to_dict())


def test_a_spec_may_hold_values_of_numpy_and_pandas(fit, subjects):
    survival = SPEC["survival"] | {"covariates": subjects[["tamoxifen", "age"]].columns}
    found = semimix.fit(SPEC | {"survival": survival, "classes": np.int64(1)}, subjects)
    assert found.loglik == fit.loglik


def test_errors_name_arguments(fit, subjects):
    assert "`level`" in complaint(fit.ci, level=95)
    assert "`params`" in complaint(fit.ci, ["age"])
    assert "`data`" in complaint(semimix.fit, SPEC, subjects.to_numpy())
    assert "`resamples`" in complaint(fit.ci, resamples=100)
    assert "beta.age" in complaint(fit.ci, "beta.aeg")
    assert "data" in complaint(semimix.fit, SPEC)
    assert "items" in complaint(semimix.fit, SPEC, subjects, subjects)
    assert "age" in complaint(fit.predict, subjects.drop(columns="age"), times=1)
    assert "no number of classes" in complaint(semimix.select, semimix.example("cure"))


def test_the_summary_is_text_and_html(subjects):
    fit = semimix.fit(SPEC, subjects.replace({"tamoxifen": {"yes": "x<b>"}}))
    assert "beta.age" in repr(fit)
    assert "<table" in fit._repr_html_()
    assert "x&lt;b&gt;" in fit._repr_html_()
