"""What is printed is all there, means what it seems to, and cannot steer a terminal."""

import json
from pathlib import Path

import pytest
from as_a_user import enter_study, refusal, semimix, shell

from semimix_cli.output.table import Span, shown

CONFIGS = Path(__file__).parents[2] / "configs"
CROSSING = ("crossing", "crossing")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    return enter_study(tmp_path, monkeypatch)


@pytest.mark.parametrize("form", ["--csv", "--json", ""])
def test_a_full_disk_is_an_error_even_without_a_buffer(form):
    semimix("fit study.yaml")
    run = shell(f"ulimit -f 4; PYTHONUNBUFFERED=1 semimix predict {form} > predicted.txt")
    assert run.returncode == 2 and "Cannot write to standard output" in run.stderr


@pytest.mark.parametrize("form", ["--csv", "--json", ""])
def test_escape_codes_in_ids_are_spelled_out(form):
    data = Path("study.csv")
    data.write_text(data.read_text().replace("patient1,", "p\x1b[2J\x9b1\x07,"), "utf-8")
    printed = semimix(f"predict study.yaml {form}").stdout
    assert "[2J" in printed and not set("\x1b\x9b\x07") & set(printed)


@pytest.mark.parametrize(
    ("span", "text"),
    [
        (Span(-0.8, -1e-12, 3, CROSSING, null=0.0), "(-0.800, <0)"),
        (Span(0.0002, 0.5, 3, CROSSING, null=0.0), "(>0, 0.500)"),
        (Span(-0.0002, 0.5, 3, CROSSING, null=0.0), "(-0.000, 0.500)"),
        (Span(0.4, 0.9999, 2, CROSSING, null=1.0), "(0.40, <1)"),
        (Span(0.0, 2.0, 1, ("boundary", "crossing"), null=0.0), "(0.0*, 2.0)"),
    ],
)
def test_rounding_never_brings_the_null_into_an_interval(span, text):
    assert shown(span) == text


def test_more_iterations_are_advised_only_when_they_ran_out():
    run = semimix(f"fit {CONFIGS / 'mixture.yaml'} --json --set fit.max_iterations=1", exit_code=3)
    assert "Raise fit.max_iterations" in run.stderr
    rows = (CONFIGS.parent / "sample_data" / "mixture.csv").read_text().splitlines()
    header = rows[0].split(",")
    first = min(rows[1:], key=lambda row: float(row.split(",")[header.index("time")]))
    cells = dict(zip(header, first.split(","), strict=True)) | {"marker": "5000", "event": "1"}
    Path("wild.csv").write_text("\n".join(rows).replace(first, ",".join(cells.values())))
    run = shell(f"semimix fit {CONFIGS / 'mixture.yaml'} --json --set data=wild.csv")
    assert run.returncode in (0, 3) and "max_iterations" not in run.stderr


def test_fit_prints_its_checks_and_the_report_does_not_say_all_is_well():
    printed = semimix(f"fit {CONFIGS / 'pbc.yaml'}").stdout
    assert "Dependence between visits  Flagged: " in printed and "times the model's" in printed
    page = semimix(f"report {CONFIGS / 'cox.yaml'} -o -").stdout
    assert "In doubt: proportional hazards" in page and "no warnings" not in page


def without_each_key(value):
    """Copies with one key removed. Of a list, only the first entry is gone through."""
    if isinstance(value, list) and value:
        yield from ([inner, *value[1:]] for inner in without_each_key(value[0]))
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield {name: kept for name, kept in value.items() if name != key}
        yield from (value | {key: less} for less in without_each_key(inner))


@pytest.mark.parametrize(
    "command", ["test - --null beta.age=0 --csv", "predict - --data study.csv --times 1 --csv"]
)
def test_a_fit_with_any_key_removed_is_refused_or_gives_the_same(command):
    options = "--set model=proportional_odds --set inference.se=sandwich"
    whole = semimix(f"fit study.yaml {options} --json").stdout
    expected, refused = semimix(command, whole).stdout, 0
    for damaged in map(json.dumps, without_each_key(json.loads(whole))):
        try:
            assert semimix(command, damaged).stdout == expected
        except AssertionError:
            assert "Error: " in refusal(command, damaged)
            refused += 1
    assert refused > 150


@pytest.mark.parametrize(
    "survival",
    [
        "time: time, event: status, censoring: current_status",
        "censoring: interval, left: left, right: right",
    ],
)
def test_every_command_takes_a_fit_whose_covariate_orders_the_times(survival):
    rows = [f"{k / 9},{int(k < 40)},{k // 6},{k // 6 + 1},{-k / 9},{k % 2}" for k in range(1, 61)]
    Path("ordered.csv").write_text("\n".join(["time,status,left,right,z,x", *rows]))
    Path("ordered.yaml").write_text(
        f"model: cox\ndata: ordered.csv\nsurvival: {{{survival}, covariates: [x, z]}}\n"
    )
    status = shell("semimix fit ordered.yaml").returncode
    assert status in (0, 3)
    for command in ("ci", "predict", "diagnose", "report"):
        semimix(command, exit_code=status)


def test_the_report_draws_a_current_status_group_that_has_no_events():
    rows = [f"{1 + k % 7},{int(k % 7 + k % 5 > 6 and k % 2)},{k % 2},{k % 11}" for k in range(120)]
    Path("rare.csv").write_text("\n".join(["time,status,x,z", *rows]))
    survival = "{censoring: current_status, time: time, event: status, covariates: [x, z]}"
    Path("rare.yaml").write_text(f"model: cox\ndata: rare.csv\nsurvival: {survival}\n")
    assert "Survival by x" in semimix("report rare.yaml -o -").stdout


def test_draws_from_a_fit_say_that_they_lack_its_dependence():
    assert "less power" in semimix(f"simulate {CONFIGS / 'pbc.yaml'} -o drawn").stderr
    assert "less power" not in semimix(f"simulate {CONFIGS / 'trial.yaml'} -o other").stderr
