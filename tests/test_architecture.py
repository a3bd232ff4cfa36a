"""The rules that keep the layers apart."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import semimix_cli
from semimix_cli.outcomes.registry import MODELS

ROOT = Path(semimix_cli.__file__).parent
# Each may import only from those before it. The modules beside them may be imported by all.
LAYERS = [
    *("terms", "spec", "data", "parallel", "engine", "baseline", "latent", "inference", "output"),
    *("prediction", "sampling", "checks", "families", "outcomes", "workflow", "api", "cli"),
]
FOLDERS = [path.parent.name for path in ROOT.glob("outcomes/*/__init__.py")]
SECTIONS = {section.name for sections in MODELS.values() for section in sections}
# The same words in other senses: `predict --what`, `time_origin`, JSON Schema and `check`.
SAME_WORDS = {
    "self.what == 'survival'",
    "Literal['survival', 'responses', 'markers']",
    "Literal['entry', 'survival']",
    "section.time_origin == 'survival'",
    "_with_origin(spec, 'survival')",
    "many['items']",
    "summary.items",
}
MODEL_WORDS = re.compile(
    r"cox|cure\b|stereotype|logistic|proportional_odds|current_status|efron|breslow|delta[01]"
    r"|\btheta|\bphi\b|^joint$",
    re.IGNORECASE,
)


def sources(*layers):
    return [path for layer in layers for path in sorted((ROOT / layer).rglob("*.py"))]


def nodes(path):
    return ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def imported(path, depth=1):
    """The first names under the package of everything that a file imports from it."""
    for node in nodes(path):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            prefix = [node.module] if isinstance(node, ast.ImportFrom) else []
            for alias in node.names:
                package, _, inner = ".".join([*prefix, alias.name]).partition(".")
                if package == ROOT.name:
                    yield ".".join(inner.split(".")[:depth])


def test_every_package_is_a_layer():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    later = set(LAYERS[LAYERS.index(layer) + 1 :])
    assert [path for path in sources(layer) if later & set(imported(path))] == []


def test_the_shared_modules_import_no_layer():
    shared = [path for path in ROOT.glob("*.py") if path.name != "__main__.py"]
    assert [path for path in shared if set(LAYERS) & set(imported(path))] == []


def test_the_engine_and_the_inference_know_no_model():
    """Prose may mention a model, as in a message; names and keys may not."""
    faults = []
    for path in sources("engine", "inference"):
        faults += [(path.name, layer) for layer in {"latent", "spec"} & set(imported(path))]
        for node in nodes(path):
            words = (getattr(node, field, None) for field in ("id", "attr", "name", "arg", "value"))
            faults += [
                (path.name, word)
                for word in words
                if isinstance(word, str) and " " not in word and MODEL_WORDS.search(word)
            ]
    assert faults == []


def outside_outcomes():
    return [path for path in ROOT.rglob("*.py") if ROOT / "outcomes" not in path.parents]


def folders_imported(path):
    return {folder for folder in FOLDERS if f"outcomes.{folder}" in imported(path, depth=2)}


def questions(path):
    """Where a file reads an outcome's slot, or looks up or compares with the name of one."""
    found = list(nodes(path))
    called = [node.func for node in found if isinstance(node, ast.Call)]
    for node in found:
        if isinstance(node, ast.Attribute) and node.attr in SECTIONS and node not in called:
            yield ast.unparse(node)
        elif isinstance(node, ast.Compare | ast.Subscript | ast.Call):
            parts = (part for part in ast.iter_child_nodes(node))
            inner = (e for part in parts for e in getattr(part, "elts", [part]))
            if any(isinstance(e, ast.Constant) and e.value in {*SECTIONS, *MODELS} for e in inner):
                yield ast.unparse(node)


def test_no_module_outside_the_outcomes_asks_which_it_has():
    assert [path for path in outside_outcomes() if folders_imported(path)] == []
    asked = {question for path in outside_outcomes() for question in questions(path)}
    assert asked == SAME_WORDS


@pytest.mark.parametrize("folder", FOLDERS)
def test_outcomes_do_not_know_each_other(folder):
    for path in sources(f"outcomes/{folder}"):
        assert folders_imported(path) <= {folder}, path


def test_few_files_name_the_yes_or_no_response():
    name = re.compile(r"\bresponse\b|ResponseSpec|Binary\b")
    assert len([p for p in ROOT.rglob("*.py") if name.search(p.read_text(encoding="utf-8"))]) <= 5


def test_help_imports_no_numerics():
    command = [sys.executable, "-X", "importtime", "-m", ROOT.name, "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in run.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "scipy", "pandas"}
