"""The manual's commands run, its quoted output is true, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from as_a_user import semimix, shell

from semimix_cli.cli.app import app
from semimix_cli.outcomes.registry import load_spec

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "sample_data/README.md"]
PAGES = {str(page.relative_to(ROOT)): page for page in sorted(PAGES)}
# The others show long simulations, a cluster or the reader's own files; their options are parsed.
RUNNABLE = ["README.md", "docs/estimands.md", "docs/inference.md", "docs/prediction.md"]
RUNNABLE += [name for name in PAGES if name.startswith("docs/models/")]
LINK = r'(?:\]\(|src=")(?!https?:)([^)#"]*)#?([^)"]*)'


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[name].read_text("utf-8"), re.DOTALL)


def lines(name):
    return "".join(blocks(name, "sh")).replace("\\\n", " ").splitlines()


def words(line):
    return shlex.split(line, comments=True)


def run(line):
    """In this process where no shell is needed, which is much faster."""
    if line.startswith("semimix ") and "|" not in line:
        return semimix(shlex.join(words(line)[1:])).stdout
    done = shell(line)
    assert done.returncode == 0, done.stderr
    return done.stdout


def squeezed(text):
    return {" ".join(line.split()) for line in text.splitlines() if line.strip()}


def test_the_tutorial_runs_and_prints_what_it_quotes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = "\n".join(run(line) for line in lines("docs/tutorial.md"))
    assert squeezed("".join(blocks("docs/tutorial.md", "text"))) - squeezed(printed) == set()
    Path("quoted.yaml").write_text(blocks("docs/tutorial.md", "yaml")[0])
    assert load_spec(Path("quoted.yaml")) == load_spec(Path("pbc.yaml"))


@pytest.mark.parametrize("name", RUNNABLE)
def test_a_page_runs_in_a_checkout(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("configs", "sample_data"):
        shutil.copytree(ROOT / folder, folder)
    if name == "docs/inference.md":
        semimix("fit configs/trial.yaml")
    printed = {line: run(line) for line in lines(name) if line.startswith("semimix ")}
    assert all(text or " -o " in line or "report" in line for line, text in printed.items())
    if name == "README.md":
        assert squeezed(blocks(name, "text")[0]) <= squeezed("".join(printed.values()))


def test_the_python_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "sample_data", "sample_data")
    exec(blocks("docs/python.md", "python")[0], {})
    assert Path("cox.html").exists()


@pytest.mark.parametrize("name", PAGES)
def test_every_command_shown_has_its_options(name):
    commands = typer.main.get_command(app).commands
    for line in lines(name):
        for call in re.findall(r"\bsemimix ([a-z]+)([^|;#]*)", line):
            known = {option for parameter in commands[call[0]].params for option in parameter.opts}
            assert set(re.findall(r"(?<= )--?[a-z][a-z-]*", call[1])) <= known, line


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    page = PAGES[name]
    for path, anchor in re.findall(LINK, page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
