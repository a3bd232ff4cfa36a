"""One draw as files: its tables, a spec that fits them, and the true values."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from semimix_cli.data.checks import obstacles
from semimix_cli.data.dataset import Dataset, Survival
from semimix_cli.data.design import Columns
from semimix_cli.data.labels import Labels
from semimix_cli.errors import InputError
from semimix_cli.models.sampling.sampler import Draw, Sampler
from semimix_cli.output.csv_text import defused, write_csv
from semimix_cli.output.json_text import json_text
from semimix_cli.output.study import TrueValues
from semimix_cli.records import Notice
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.simulation import SUBJECTS_FILE
from semimix_cli.spec.words import fold
from semimix_cli.workflow.truth import Truth

SPEC_FILE, TRUTH_FILE, VISITS_FILE = "spec.yaml", "truth.json", "visits.csv"
# The keys that say what the model is. The others describe the files that it was fitted to.
_KEPT = {
    "survival": (
        "censoring",
        "covariates",
        "by_class",
        "causes",
        "ties",
        "cured_after",
        "class_effect",
    ),
    "items": (
        "columns",
        "levels",
        "scales",
        "covariates",
        "by_class",
        "reverse",
        "random",
        "time_factor",
        "time_origin",
        "after_event",
    ),
    "membership": ("covariates",),
    "response": ("covariates", "smooth"),
}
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


def _unused(name: str, taken: set[str]) -> str:
    return _unused(f"{name}_", taken) if fold(name) in taken else name


def _words(codes: np.ndarray, names: Any) -> np.ndarray:
    return np.array(names, dtype=object)[codes]


def _cells(columns: Columns) -> dict[str, np.ndarray]:
    return {n: _words(c.codes, c.names) if isinstance(c, Labels) else c for n, c in columns.items()}


def _as_in_csv(value: Any) -> Any:
    """A label that a spreadsheet would run gains a quote in the tables, and so in the spec."""
    if isinstance(value, dict):
        return {_as_in_csv(key): _as_in_csv(inner) for key, inner in value.items()}
    return list(map(_as_in_csv, value)) if isinstance(value, list) else defused(value)


class _Files:
    """The tables and the spec, filled in together so that they agree on every name."""

    def __init__(self, sampler: Sampler, draw: Draw) -> None:
        spec, dataset = sampler.spec, draw.dataset
        stated = spec.model_dump(mode="json", exclude_defaults=True)
        self.spec: dict[str, Any] = {
            key: stated[key] for key in ("model", "classes", "numeric") if key in stated
        }
        self.subjects: dict[str, np.ndarray] = {}
        self.visits: dict[str, np.ndarray] = {}
        changing = draw.attendance.columns if draw.attendance else {}
        answers = [spec.items.time_name or "", *spec.items.all_items] if spec.items else []
        self._taken = set(map(fold, [*draw.cohort.columns, *changing, *answers]))
        self.spec |= {"data": SUBJECTS_FILE, "id": self._add(spec.id or "id", _ids(dataset))}
        self.subjects |= _cells(draw.cohort.columns)
        categorical = {
            name: stated.get("categorical", {}).get(name, {}) | {"reference": levels[0]}
            for name, levels in sampler.scheme.coding.categories.items()
        }
        if categorical:
            self.spec["categorical"] = categorical
        for section in (section for section in _KEPT if section in stated):
            self.spec[section] = {k: v for k, v in stated[section].items() if k in _KEPT[section]}
        if dataset.survival:
            self._survival(spec, dataset, dataset.survival)
        if spec.response and dataset.response:
            outcome = dataset.response.outcome
            self.spec["response"]["column"] = self._add(spec.response.column, outcome)
        if dataset.items:
            self._items(spec, dataset, changing)
        if sampler.population.n_classes > 1:
            self._add("true_class", draw.classes + 1)
        self.spec |= {key: stated[key] for key in ("fit", "inference") if key in stated}

    def _add(self, name: str, column: np.ndarray) -> str:
        """Add a column of subjects, under a name that no covariate has."""
        name = _unused(name, self._taken)
        self._taken.add(fold(name))
        self.subjects[name] = column
        return name

    def _survival(self, spec: Spec, dataset: Dataset, survival: Survival) -> None:
        assert spec.survival is not None
        section, event = self.spec["survival"], survival.event
        if survival.causes:
            censored = _unused("censored", set(map(fold, survival.causes)))
            event = _words(event, [censored, *survival.causes])
            section["censored_values"] = [censored]
        columns = {"entry": survival.entry, "time": survival.time, "event": event}
        if survival.right is not None:
            columns = {"left": survival.time, "right": survival.right}
        columns |= {"cluster": None if dataset.cluster is None else dataset.cluster + 1}
        for key, column in (columns | {"sampling_weights": dataset.sampling_weights}).items():
            if column is not None:
                # The user's name for the event may speak of a coding that is not this one.
                own = None if key == "event" else getattr(spec.survival, key)
                section[key] = self._add(own or key, column)
        if survival.strata is not None:
            section["strata"] = [
                self._add("stratum", _words(survival.strata, survival.strata_names))
            ]

    def _items(self, spec: Spec, dataset: Dataset, changing: Columns) -> None:
        items = dataset.items
        assert spec.items is not None and items is not None
        self.spec["items"] = {"data": VISITS_FILE} | self.spec["items"]
        self.visits[self.spec["id"]] = items.subject + 1
        if (name := spec.items.time_name) and items.time is not None:
            self.spec["items"]["time"] = name
            labels = items.time_labels
            self.visits[name] = _words(items.time.astype(int), labels) if labels else items.time
        self.visits |= _cells(changing)
        for scale in (scale.turned(spec.items.reversed_items) for scale in items.scales):
            for item, answers in zip(scale.items, scale.answers, strict=True):
                self.visits[item] = _words(answers, [*scale.levels, ""])


def _ids(dataset: Dataset) -> np.ndarray:
    return np.arange(1, dataset.n_rows + 1)


def _save(files: _Files, result: TrueValues, folder: Path) -> None:
    """The folder appears whole or not at all."""
    target = folder.resolve()
    with tempfile.TemporaryDirectory(prefix=".semimix-", dir=target.parent) as scratch:
        draft = Path(scratch) / "draft"
        draft.mkdir()
        for name, table in {SUBJECTS_FILE: files.subjects, VISITS_FILE: files.visits}.items():
            if table:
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


def write_simulation(truth: Truth, n: int, seed: int, folder: Path) -> TrueValues:
    draw = truth.sampler.draw(n, np.random.default_rng(seed))
    dataset, warnings = draw.dataset, list(truth.warnings)
    for key, fault in obstacles(truth.spec, dataset):
        message = f"`fit` will refuse this draw; try a larger --n. {key}: {fault}"
        warnings.append(Notice(code="draw_unfit", message=message))
    files = _Files(truth.sampler, draw)
    labels = [files.spec, truth.sampler.scheme.coding.categories]
    if _as_in_csv(labels) != labels:
        warnings.append(_QUOTED)
    result = TrueValues(
        model=truth.spec.model,
        source=truth.source,
        seed=seed,
        n_subjects=n,
        n_events=int(np.count_nonzero(dataset.survival.event)) if dataset.survival else None,
        n_visits=len(dataset.items.subject) if dataset.items else None,
        values=truth.values,
        warnings=warnings,
    )
    _save(files, result, folder)
    return result
