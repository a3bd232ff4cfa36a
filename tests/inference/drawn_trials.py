"""Drawn data with their specs, fitted without the command line or saved for it."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import yaml

from benchmarks import generate
from benchmarks.generate import Design
from semimix_cli.parallel.runner import Runner
from semimix_cli.workflow.inputs import open_spec

CUTOFF = 3.841459  # of chi-square on one degree of freedom, at 95%
FOLLOW_UP = {"time": "time", "event": "event", "covariates": ["arm", "age"]}


@dataclass(frozen=True, eq=False)
class Trial:
    keys: dict
    tables: dict

    @property
    def subjects(self):
        return self.tables["subjects"]

    def setting(self, **sections):
        merged = {
            name: self.keys.get(name, {}) | value if isinstance(value, dict) else value
            for name, value in sections.items()
        }
        return replace(self, keys=self.keys | merged)

    def having(self, subjects):
        return replace(self, tables=self.tables | {"subjects": subjects})

    def save(self, folder):
        for name, table in self.tables.items():
            table.to_csv(folder / f"{name}.csv", index=False)
        keys = {"data": "subjects.csv", "id": "id", "inference": {"profile": "none"}} | self.keys
        (folder / "trial.yaml").write_text(yaml.safe_dump(keys))
        return folder / "trial.yaml"

    @cached_property
    def fitted(self):
        with TemporaryDirectory() as folder:
            return open_spec(str(self.save(Path(folder))), ()).fitted(Runner())

    def holding(self, fixed):
        """A fit from the spec alone, which owes nothing to the free one."""
        return self.setting(fit={"fixed": {n: float(v) for n, v in fixed.items()}}).fitted

    def statistic(self, fixed):
        return 2 * (self.fitted.result.loglik - self.holding(fixed).result.loglik)


@cache
def joint(n=300, n_classes=2, n_items=6, n_visits=3, **options):
    design = Design(2, n_classes, n_items, n_visits, missing_share=0, **options)
    items = {"data": "visits.csv", "time": "month", "columns": design.items}
    keys = {
        "model": "joint",
        "classes": n_classes,
        "survival": FOLLOW_UP,
        "items": items | {"levels": [1, 2, 3, 4, 5]},
        "fit": {"starts": 2},
    }
    return Trial(keys, generate.joint(n, design, np.random.default_rng(1)))


@cache
def survival(model="cox", kind="right_censored", n=200, **options):
    tables = getattr(generate, kind)(n, Design(2, **options), np.random.default_rng(2))
    censoring = {"censoring": kind} if kind == "current_status" else {}
    return Trial({"model": model, "survival": FOLLOW_UP | censoring}, tables)


@cache
def cox_mixture():
    by_class = {"covariates": ["marker", "arm"], "by_class": ["marker"]}
    return survival("cox", "mixture", 400).setting(classes=2, survival=by_class, fit={"starts": 4})


@cache
def ordinal(n=120):
    items = {"columns": ["rating"], "levels": [1, 2, 3, 4, 5], "covariates": ["arm", "age"]}
    tables = generate.ordinal(n, Design(2), np.random.default_rng(3))
    return Trial({"model": "stereotype", "items": items}, tables)


@cache
def no_treated_events():
    trial = survival(n=40)
    return trial.having(trial.subjects.assign(event=lambda table: table.event * (1 - table.arm)))


@cache
def twins():
    """Each subject of `survival()` twice, as one cluster."""
    trial = survival()
    rows = pd.concat([trial.subjects] * 2).assign(pair=lambda table: table.id, id=range(400))
    return trial.having(rows).setting(survival={"cluster": "pair", "ties": "breslow"})
