"""`semimix report`, as a user runs it."""

import base64
import csv
import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
import yaml
from as_a_user import enter_study, printed_json, refusal, semimix
from drawn_studies import fitted, joint_study, logistic_study, survival_study

from semimix_cli.parallel.runner import Runner
from semimix_cli.workflow.report import build_report

HOSTILE = ['<img src=x onerror="alert(1)">', "=SUM(A1)", "_$\\frac{$ {{7*7}}", "../q&4"]


@pytest.fixture
def study(tmp_path, monkeypatch):
    return enter_study(tmp_path, monkeypatch)


@pytest.fixture(scope="module")
def joint(tmp_path_factory):
    """A joint model's report, with items named to break HTML, CSV, plots and paths."""
    folder = tmp_path_factory.mktemp("private")
    path = joint_study(folder, 1, n=200)
    visits = pd.read_csv(folder / "visits.csv", dtype=str)
    visits.set_axis(["id", "month", *HOSTILE], axis=1).to_csv(folder / "visits.csv", index=False)
    spec = yaml.safe_load(path.read_text())
    spec["items"] |= {"columns": HOSTILE, "data": str(folder / "visits.csv")}
    path.write_text(yaml.safe_dump(spec))
    semimix(f"fit {path} -o {folder}/study.fit.json --set data={folder}/subjects.csv")
    semimix(f"select {path} --classes 1-2 -o {folder}/classes.json")
    path.write_text(path.read_text() + "# edited\n")
    semimix(
        f"report {folder}/study.fit.json -o {folder}/report.html --figures {folder}/figures "
        f"--selection {folder}/classes.json"
    )
    return folder


def sections(page):
    return re.findall(r'<section id="(.*?)">', page)


def test_every_section_of_the_joint_model(joint):
    page = (joint / "report.html").read_text()
    assert sections(page) == [
        *("summary", "subjects", "estimates", "profile-likelihoods", "classes"),
        *("number-of-classes", "answers", "survival", "residual-checks", "methods"),
    ]
    result = json.loads((joint / "study.fit.json").read_text())
    assert f"{result['parameters']['delta0']['estimate']:.3f}" in page
    assert all(source["sha256"] in page for source in result["data"]["sources"])
    assert "spec file has changed" in page
    assert "not that in the table" not in page


def test_it_holds_no_identifier_and_no_folder(joint):
    for file in [joint / "report.html", *(joint / "figures").iterdir()]:
        assert "PATIENT" not in file.read_text()
        assert joint.name not in file.read_text()


def test_users_text_stays_text(joint):
    page = (joint / "report.html").read_text()
    assert "<img src=x" not in page and "<script" not in page
    assert all(name in html.unescape(page) for name in HOSTILE)
    pictures = re.findall(r'src="data:image/svg\+xml;base64,(.*?)"', page)
    drawn = {
        text for p in pictures for text in ElementTree.fromstring(base64.b64decode(p)).itertext()
    }
    assert set(HOSTILE[1:]) <= drawn
    with (joint / "figures" / "study.figure-items-1.csv").open() as file:
        assert "'=SUM(A1)" in [row["item"] for row in csv.DictReader(file)]
    names = [file.name for file in (joint / "figures").iterdir()]
    assert len(names) == 2 * len(pictures)
    assert all(re.fullmatch(r"study\.figure-[a-z0-9-]+\.(svg|csv)", name) for name in names)


def test_the_spec_in_the_report_gives_the_fit_again(joint):
    (text,) = re.findall(r"<pre>(.*?)</pre>", (joint / "report.html").read_text(), re.DOTALL)
    (joint / "again.yaml").write_text(html.unescape(text))
    first = json.loads((joint / "study.fit.json").read_text())
    assert printed_json(f"fit {joint}/again.yaml")["loglik"] == pytest.approx(first["loglik"])


def opened_in_chromium(page, folder):
    """The requests that the page made, and what it wrote to the console."""
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync"
    flags += " --disable-background-networking --disable-component-update --enable-logging=stderr"
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " --no-sandbox"
    log = folder / "network.json"
    own = [f"--user-data-dir={folder}/profile", f"--log-net-log={log}", "--dump-dom"]
    run = subprocess.run(
        ["chromium", *flags.split(), *own, page.as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "</html>" in run.stdout, run.stderr
    # The browser's own requests have no initiator; those of a local file have an opaque one.
    events = (event.get("params", {}) for event in json.loads(log.read_text())["events"])
    requests = [e["url"] for e in events if e.get("initiator") == "null" and "url" in e]
    return requests, [line for line in run.stderr.splitlines() if ":CONSOLE" in line]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_chromium_makes_no_request_and_reports_no_error(joint, tmp_path):
    links = re.findall(r'\b(?:src|href)="(.*?)"', (joint / "report.html").read_text())
    assert links and all(link.startswith(("data:", "#")) for link in links)
    assert opened_in_chromium(joint / "report.html", tmp_path) == ([], [])


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_chromium_would_notice_and_the_policy_stops_a_script(joint, tmp_path):
    page = (joint / "report.html").read_text().replace("<main>", "<main><script>1</script>")
    (tmp_path / "spoiled.html").write_text(page)
    _, console = opened_in_chromium(tmp_path / "spoiled.html", tmp_path)
    assert "Content Security Policy" in console[0]


def test_sections_follow_the_parts(tmp_path):
    def titles(path):
        report = build_report(fitted(path), "study", None, Runner())
        return [section.title for section in report.sections][3:-1]

    assert titles(logistic_study(tmp_path, 1)) == ["Smooth terms", "Residual checks"]
    cure = titles(survival_study(tmp_path, 1, model="cure"))
    assert cure == ["Classes", "Survival", "Residual checks"]


def test_the_default_name_follows_the_fit_and_replaces_only_a_report(study):
    semimix("fit study.yaml --set survival.covariates=[]")
    assert "study.report.html" in semimix("report").stderr
    first = Path("study.report.html").read_text()
    semimix("report study.fit.json")
    assert Path("study.report.html").read_text() == first
    Path("study.report.html").write_text("<p>My notes</p>")
    assert "not a semimix report" in refusal("report")
    assert Path("study.report.html").read_text() == "<p>My notes</p>"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o study.csv", "is an input"),
        ("-o nowhere/report.html", "no folder"),
        ("--figures study.csv", "it is a file"),
        ("--figures nowhere/figures", "no folder"),
        ("--format png", "--figures"),
        ("--selection missing.json", "Cannot read"),
        ("--selection study.csv", "not the JSON of"),
    ],
)
def test_bad_paths_are_found_before_the_work(study, options, message):
    assert message in refusal(f"report study.yaml --set survival.time=no_such_column {options}")
    assert sorted(file.name for file in study.iterdir()) == ["study.csv", "study.yaml"]


def test_a_selection_on_other_data_is_refused(study, joint):
    assert "other data" in refusal(f"report study.yaml --selection {joint}/classes.json")


@pytest.mark.parametrize(("form", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_figures_in_other_formats(study, form, start):
    run = semimix(
        f"report study.yaml --set survival.covariates=[] -o - --figures f --format {form}"
    )
    assert sections(run.stdout)[0] == "summary"
    assert Path(f"f/study.figure-survival-overall.{form}").read_bytes().startswith(start)


def test_an_infinite_estimate_has_an_open_end(study):
    table = pd.read_csv("study.csv")
    table.assign(status=table.status * (table.arm == "control")).to_csv("study.csv", index=False)
    page = semimix("report study.yaml -o -").stdout
    assert "boundary" in page and "An arrow marks an open end" in page
    assert "profile-likelihoods" in sections(page)


def test_a_failed_fit_is_reported_as_failed(tmp_path):
    path = survival_study(tmp_path, 1, model="cure")
    page = semimix(f"report {path} --set fit.max_iterations=1 -o -", exit_code=3).stdout
    assert "Do not report its estimates" in page
    assert "residual-checks" not in sections(page) and "95%" not in page
