"""What is kept of each row, and whether today's code would still give it."""

import json
import math
from pathlib import Path
from typing import Any

PROBED_DRAWS = 3
_TOLERANCE = 1e-3  # relative; other machines round otherwise, and limits are found to about this


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_rounded, value))
    return float(f"{value:.6g}") if isinstance(value, float) else value


def save(path: Path, probe: Any, result: Any) -> None:
    """`probe` is what the row is, and what its first few draws give."""
    path.write_text(json.dumps(_rounded({"probe": probe, "result": result})) + "\n")


def load(path: Path) -> Any:
    return json.loads(path.read_text())["result"]


def _agree(new: Any, old: Any) -> bool:
    if isinstance(new, list) and isinstance(old, list):
        return len(new) == len(old) and all(map(_agree, new, old, strict=True))
    if isinstance(new, float) and isinstance(old, float):
        return math.isclose(new, old, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE / 10)
    return new == old


def is_current(path: Path, probe: Any) -> bool:
    return path.exists() and _agree(probe, json.loads(path.read_text())["probe"])
