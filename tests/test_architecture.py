"""The rules that keep the layers apart."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import semimix_cli

ROOT = Path(semimix_cli.__file__).parent
# Each may import only from those before it. The modules beside them may be imported by all.
LAYERS = ["spec", "data", "parallel", "engine", "models", "inference", "output", "workflow", "cli"]
MODEL_WORDS = re.compile(
    r"cox|cure\b|stereotype|logistic|proportional_odds|current_status|efron|breslow|delta[01]"
    r"|\btheta|\bphi\b|^joint$",
    re.IGNORECASE,
)


def sources(*layers):
    return [path for layer in layers for path in sorted((ROOT / layer).rglob("*.py"))]


def nodes(path):
    return ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def imported(path):
    """The first name under the package of everything that a file imports from it."""
    for node in nodes(path):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            prefix = [node.module] if isinstance(node, ast.ImportFrom) else []
            for alias in node.names:
                package, _, inner = ".".join([*prefix, alias.name]).partition(".")
                if package == ROOT.name:
                    yield inner.partition(".")[0]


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
        faults += [(path.name, layer) for layer in {"models", "spec"} & set(imported(path))]
        for node in nodes(path):
            words = (getattr(node, field, None) for field in ("id", "attr", "name", "arg", "value"))
            faults += [
                (path.name, word)
                for word in words
                if isinstance(word, str) and " " not in word and MODEL_WORDS.search(word)
            ]
    assert faults == []


def test_help_imports_no_numerics():
    command = [sys.executable, "-X", "importtime", "-m", ROOT.name, "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in run.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "scipy", "pandas"}
