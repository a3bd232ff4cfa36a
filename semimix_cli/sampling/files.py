"""The tables of one draw and a spec that fits them, filled in together so that they agree."""

from itertools import chain
from typing import Any

import numpy as np

from semimix_cli.data.cohort import Cohort
from semimix_cli.data.observed import Visits
from semimix_cli.sampling.sampler import Draw, Sampler
from semimix_cli.spec.outcome import SamplingKeys
from semimix_cli.spec.simulation import SUBJECTS_FILE
from semimix_cli.terms.design import Columns
from semimix_cli.terms.labels import Labels
from semimix_cli.words import fold

SPEC_FILE, TRUTH_FILE, VISITS_FILE = "spec.yaml", "truth.json", "visits.csv"


def unused_name(name: str, taken: set[str]) -> str:
    return unused_name(f"{name}_", taken) if fold(name) in taken else name


def as_words(codes: np.ndarray, names: Any) -> np.ndarray:
    return np.array(names, dtype=object)[codes]


def _cells(columns: Columns) -> dict[str, np.ndarray]:
    return {
        n: as_words(c.codes, c.names) if isinstance(c, Labels) else c for n, c in columns.items()
    }


class Files:
    def __init__(self, sampler: Sampler, draw: Draw) -> None:
        spec, dataset, cohort = sampler.spec, draw.dataset, draw.cohort
        stated = spec.model_dump(mode="json", exclude_defaults=True)
        self.spec: dict[str, Any] = {
            key: stated[key] for key in ("model", "classes", "numeric") if key in stated
        }
        self.subjects: dict[str, np.ndarray] = {}
        self.visits: dict[str, dict[str, np.ndarray]] = {}  # by outcome
        measured = (name for s in spec.visits for name in (s.time_name or "", *s.all_items))
        self._taken = set(
            map(fold, chain(cohort.columns, measured, *cohort.visit_columns.values()))
        )
        ids = self.add(spec.id or "id", np.arange(1, dataset.n_rows + 1))
        self.spec |= {"data": SUBJECTS_FILE, "id": ids}
        self.subjects |= _cells(cohort.columns)
        categorical = {
            name: stated.get("categorical", {}).get(name, {}) | {"reference": levels[0]}
            for name, levels in cohort.coding.categories.items()
        }
        if categorical:
            self.spec["categorical"] = categorical
        for section in spec.outcomes:
            own = stated[section.name]
            self.spec[section.name] = {key: own[key] for key in section.model_keys if key in own}
        if spec.membership_terms:
            self.spec["membership"] = stated["membership"]
        for visits in dataset.visits:
            self._add_visits(visits, visits.section(spec).time_name, cohort)
        for drawer in sampler.drawers:
            drawer.write(self, dataset)
        for section in (section for section in spec.outcomes if section is spec.sampling):
            self._add_sampling(self.spec[section.name], spec.sampling, cohort)
        if sampler.population.n_classes > 1:
            self.add("true_class", draw.classes + 1)
        if names := sampler.population.blueprint.covariance.names:
            effects = sampler.population.reported_effects(draw.states.effects[:, 0])
            for name, column in zip(names, effects, strict=True):
                self.add(f"true_{name}", column)
        self.spec |= {
            key: stated[key] for key in ("estimands", "fit", "inference") if key in stated
        }

    def add(self, name: str, column: np.ndarray) -> str:
        """Add a column of subjects, under a name that no covariate has."""
        name = unused_name(name, self._taken)
        self._taken.add(fold(name))
        self.subjects[name] = column
        return name

    def _add_sampling(self, keys: dict[str, Any], stated: SamplingKeys, cohort: Cohort) -> None:
        if cohort.cluster is not None:
            keys["cluster"] = self.add(stated.cluster or "cluster", cohort.cluster + 1)
        if stated.sampling_weights and cohort.sampling_weights is not None:
            keys["sampling_weights"] = self.add(stated.sampling_weights, cohort.sampling_weights)
        if cohort.strata is not None:
            keys["strata"] = [self.add("stratum", as_words(cohort.strata, cohort.coding.strata))]

    def _add_visits(self, visits: Visits, time_name: str | None, cohort: Cohort) -> None:
        name = f"{visits.name}.csv" if self.visits else VISITS_FILE
        keys = self.spec[visits.name] = {"data": name} | self.spec[visits.name]
        table = self.visits[visits.name] = {self.spec["id"]: visits.subject + 1}
        if time_name and (time := visits.time) is not None:
            keys["time"], labels = time_name, visits.time_labels
            table[time_name] = as_words(time.astype(int), labels) if labels else time
        table |= _cells(cohort.visit_columns[visits.name])

    @property
    def tables(self) -> dict[str, dict[str, np.ndarray]]:
        """By the names of their files."""
        of_visits = {self.spec[name]["data"]: table for name, table in self.visits.items()}
        return {SUBJECTS_FILE: self.subjects} | of_visits
