"""Small tables, and a folder that loads them."""

from dataclasses import asdict

import numpy as np
import pytest

from semimix_cli.data.loading import load_data, load_new_data
from semimix_cli.errors import InputError
from semimix_cli.outcomes.registry import spec_from_mapping

SUBJECTS = {
    "id": ["A1", "A2", "A3", "A4", "A5", "A6"],
    "time": [2.5, 4, 1.25, 7, 3.5, 6],
    "event": [1, 0, 1, 1, 0, 1],
    "arm": ["placebo", "médicament", "médicament", "placebo", "placebo", "médicament"],
    "age": [61.5, 48, 70.25, 55, 66, 59],
}
VISITS = {
    "id": ["A1", "A1", "A2", "A2", "A3", "A4", "A4", "A6"],
    "month": [0, 2, 0, 2, 0, 0, 2, 0],
    "pain": [1, 2, 3, "", 2, 1, 1, 3],
    "sleep": [2, 2, 3, 1, "", 1, 2, 3],
}
COX = {
    "model": "cox",
    "data": "subjects.csv",
    "id": "id",
    "survival": {"time": "time", "event": "event", "covariates": ["arm", "age"]},
}
ITEMS = {"data": "visits.csv", "time": "month", "columns": ["pain", "sleep"], "levels": [1, 2, 3]}
JOINT = COX | {"model": "joint", "classes": 2, "items": ITEMS}


def rows_of(columns):
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def as_csv(columns, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows_of(columns))


def changed(columns, name, row, value):
    return columns | {name: [value if i == row else old for i, old in enumerate(columns[name])]}


def with_row(columns, *row):
    return {name: [*old, new] for (name, old), new in zip(columns.items(), row, strict=True)}


def assert_same(loaded, other):
    np.testing.assert_equal(asdict(loaded.dataset), asdict(other.dataset))


class Folder:
    def __init__(self, path):
        self.path = path

    def write(self, name, table):
        text = as_csv(table) if isinstance(table, dict) else table
        (self.path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return self.path / name

    def load(self, subjects=SUBJECTS, *overrides, visits=None, base=None):
        self.spec = spec_from_mapping(base or (JOINT if visits else COX), overrides)
        if subjects is not None:
            self.write(self.spec.data, subjects)
        if visits:
            self.write("visits.csv", visits)
        self.loaded = load_data(self.spec, self.path)
        return self.loaded

    def refusal(self, *arguments, **keywords):
        with pytest.raises(InputError) as caught:
            self.load(*arguments, **keywords)
        return str(caught.value)

    def load_new(self, subjects, visits=None, **keywords):
        paths = self.write("new.csv", subjects), visits and self.write("new_visits.csv", visits)
        return load_new_data(self.spec, self.loaded.provenance.coding, *paths, **keywords)


def said(loaded):
    return " ".join(notice.message for notice in loaded.notices)


def left_out(loaded):
    return [(entry.count, entry.unit, entry.reason) for entry in loaded.provenance.left_out]
