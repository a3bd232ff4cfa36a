"""One draw as files: its tables, a spec that fits them, and the true values."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from semimix_cli.errors import InputError
from semimix_cli.output.csv_text import defused, write_csv
from semimix_cli.output.json_text import json_text
from semimix_cli.output.study import TrueValues
from semimix_cli.records import Notice
from semimix_cli.sampling.files import SPEC_FILE, TRUTH_FILE, Files
from semimix_cli.workflow.truth import Truth

_QUOTED = Notice(
    code="labels_quoted",
    message="Labels that begin with =, +, - or @ are written with a leading ', so that no "
    "spreadsheet runs them, and control codes are spelled out. A fit of these files has the same "
    "in its parameter names.",
)


def check_free(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"Will not write into {folder}: it is in use. Name a new folder with -o.")
    if not folder.absolute().parent.is_dir():
        raise InputError(f"Cannot write {folder}: there is no folder {folder.parent}. Create it.")


def _as_in_csv(value: Any) -> Any:
    """A label that a spreadsheet would run gains a quote in the tables, and so in the spec."""
    if isinstance(value, dict):
        return {_as_in_csv(key): _as_in_csv(inner) for key, inner in value.items()}
    return list(map(_as_in_csv, value)) if isinstance(value, list) else defused(value)


def _save(files: Files, result: TrueValues, folder: Path) -> None:
    """The folder appears whole or not at all."""
    target = folder.resolve()
    with tempfile.TemporaryDirectory(prefix=".semimix-", dir=target.parent) as scratch:
        draft = Path(scratch) / "draft"
        draft.mkdir()
        for name, table in files.tables.items():
            with (draft / name).open("w", encoding="utf-8", newline="") as stream:
                write_csv(table, stream)
        text = yaml.safe_dump(
            _as_in_csv(files.spec), sort_keys=False, allow_unicode=True, default_flow_style=None
        )
        heading = f"# Fits the simulated data beside it. {TRUTH_FILE} has the true values.\n"
        (draft / SPEC_FILE).write_text(heading + text, encoding="utf-8")
        (draft / TRUTH_FILE).write_text(json_text(result), encoding="utf-8")
        check_free(folder)
        if not target.exists():
            draft.rename(target)
            return
        for path in list(draft.iterdir()):  # the empty folder may be somebody's working one
            path.rename(target / path.name)


def simulated(truth: Truth, n: int | None, seed: int | None) -> tuple[Files, TrueValues]:
    """Left out, the size and the seed are the truth's own."""
    n, seed = n or truth.n, truth.spec.fit.seed if seed is None else seed
    draw = truth.sampler.draw(n, np.random.default_rng(seed))
    dataset, warnings = draw.dataset, list(truth.warnings)
    for key, fault in dataset.obstacles(truth.spec):
        message = f"`fit` will refuse this draw; try a larger --n. {key}: {fault}"
        warnings.append(Notice(code="draw_unfit", message=message))
    files = Files(truth.sampler, draw)
    result = TrueValues(
        model=truth.spec.model,
        source=truth.source,
        seed=seed,
        n_subjects=n,
        n_events=dataset.n_events if dataset.follow_up else None,
        n_visits=dataset.n_visits,
        values=truth.values,
        warnings=warnings,
    )
    return files, result


def write_simulation(truth: Truth, n: int | None, seed: int | None, folder: Path) -> TrueValues:
    files, result = simulated(truth, n, seed)
    labels = [files.spec, truth.sampler.scheme.coding.categories]
    if _as_in_csv(labels) != labels:
        result.warnings.append(_QUOTED)
    _save(files, result, folder)
    return result
