"""The command behind docs/validation.md."""

import json
import shutil
import subprocess
import sys

from plans import ROOT

from validation.experiments import EXPERIMENTS
from validation.page import rewritten
from validation.results import load
from validation.rows import ROWS


def test_a_row_is_run_and_the_text_around_the_tables_is_kept(tmp_path):
    page = shutil.copy(ROOT / "docs" / "validation.md", tmp_path / "page.md")
    page.write_text(f"Before.\n{page.read_text()}After.\n")
    options = ["--only=odds-200", "--draws=5", f"--results={tmp_path}", f"--page={page}"]
    subprocess.run([sys.executable, "-m", "validation", *options], cwd=ROOT, check=True)
    text = page.read_text()
    assert text.startswith("Before.\n# Validation") and text.endswith("After.\n")
    assert "| `odds` | 200 | `beta.x` |" in text and "| Every model, small | 200 | 5 | 1 |" in text
    assert "| `cox` | 200 | `beta.x` |" not in text


def test_only_a_row_whose_numbers_have_changed_is_run_again(tmp_path):
    page = shutil.copy(ROOT / "docs" / "validation.md", tmp_path / "page.md")
    options = ["--only=prediction-clusters", "--draws=4", f"--results={tmp_path}", f"--page={page}"]

    def is_run():
        command = [sys.executable, "-m", "validation", *options]
        return (
            b"up to date"
            not in subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stderr
        )

    assert [is_run(), is_run()] == [True, False]
    kept = json.loads((path := tmp_path / "prediction-clusters.json").read_text())
    kept["probe"][-1][-1] += 0.01
    path.write_text(json.dumps(kept))
    assert is_run()


def test_the_page_shows_the_kept_results_of_every_row():
    files = {
        row: ROOT / "validation" / "results" / f"{row.name}.json" for row in (*ROWS, *EXPERIMENTS)
    }
    text = (ROOT / "docs" / "validation.md").read_text(encoding="utf-8")
    assert rewritten(text, {row: load(path) for row, path in files.items()}) == text
