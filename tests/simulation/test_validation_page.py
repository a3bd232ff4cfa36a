"""The command behind docs/validation.md."""

import shutil
import subprocess
import sys

from plans import ROOT


def test_a_row_is_run_and_the_text_around_the_tables_is_kept(tmp_path):
    page = shutil.copy(ROOT / "docs" / "validation.md", tmp_path / "page.md")
    page.write_text(f"Before.\n{page.read_text()}After.\n")
    options = ["--only=odds-200", "--draws=5", f"--results={tmp_path}", f"--page={page}"]
    subprocess.run([sys.executable, "-m", "validation", *options], cwd=ROOT, check=True)
    text = page.read_text()
    assert text.startswith("Before.\n# Validation") and text.endswith("After.\n")
    assert "| `odds` | 200 | `beta.x` | 5 | 0 |" in text
    assert "| `cox` | 200 | `beta.x` |" not in text
