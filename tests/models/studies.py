"""Simulated studies, drawn without the fitting code, and fitted from files as a user's are."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from semimix_cli.data.loading import load_data
from semimix_cli.outcomes.registry import spec_from_mapping
from semimix_cli.output.result import Origin
from semimix_cli.parallel.runner import Runner
from semimix_cli.workflow import fitting

ORIGIN = Origin(path="study.yaml", absolute_path="study.yaml", sha256="", overrides=[])
MOOD = {"columns": ["q1", "q2", "q3"], "levels": [1, 2, 3, 4]}
PAIN = {"columns": ["r1", "r2"], "levels": [1, 2, 3]}
FOLLOW_UP = {
    "right": {"time": "time", "event": "event"},
    "causes": {"time": "time", "event": "cause", "causes": ["a", "b"]},
    "current_status": {"censoring": "current_status", "time": "seen", "event": "happened"},
    "interval": {"censoring": "interval", "left": "left", "right": "right"},
}


@dataclass(frozen=True, eq=False)
class Study:
    keys: dict
    subjects: pd.DataFrame
    visits: pd.DataFrame | None = None

    def setting(self, **changes):
        """The same data under a spec with these keys set. Sections are merged."""
        keys = dict(self.keys)
        for key, value in changes.items():
            keys[key] = keys.get(key, {}) | value if isinstance(value, dict) else value
        return replace(self, keys=keys)

    def assigning(self, **columns):
        return replace(self, subjects=self.subjects.assign(**columns))

    @cached_property
    def spec(self):
        return spec_from_mapping({"data": "subjects.csv", **self.keys})

    @cached_property
    def loaded(self):
        with TemporaryDirectory() as name:
            folder = Path(name)
            self.subjects.to_csv(folder / "subjects.csv", index=False)
            if self.visits is not None:
                self.visits.to_csv(folder / "visits.csv", index=False)
            return load_data(self.spec, folder)

    @cached_property
    def fitted(self):
        return fitting.fit(self.spec, ORIGIN, self.loaded, Runner())

    @property
    def result(self):
        return self.fitted.result

    def column(self, field):
        return {name: getattr(found, field) for name, found in self.result.parameters.items()}

    @property
    def warnings(self):
        return {notice.code: notice.message for notice in self.result.warnings}


def _answers(random, trait, n_levels, locations):
    scores = np.linspace(0, 1, n_levels)
    logits = scores * (trait[:, None, None] + np.array(locations)[:, None])
    answers = (logits + random.gumbel(size=logits.shape)).argmax(axis=2) + 1.0
    answers[random.random(answers.shape) < 0.05] = np.nan
    return answers.T


def draw_visits(random, subjects, trait, n_visits, slopes=None):
    """Some subjects have no visit. `month` has few values, and `day` many."""
    row, month = np.nonzero(random.random((len(subjects), n_visits)) < 0.8)
    row, month = row[row % 17 != 3], month[row % 17 != 3]
    level = trait[row] - trait.mean() + 0.3 * (month - month.mean()) / max(n_visits / 3, 1)
    if slopes is not None:
        level += slopes[row] * month
    visits = {"id": row, "month": month, "day": month + random.random(len(row))}
    visits |= zip(MOOD["columns"], _answers(random, level, 4, [0, 0.5, -0.5]), strict=True)
    visits |= zip(PAIN["columns"], _answers(random, -0.7 * level, 3, [0, 0.4]), strict=True)
    return pd.DataFrame(visits)


def draw(
    n=200,
    seed=1,
    *,
    shares=(1.0,),
    gap=3.0,  # in the trait, from one class to the next
    log_hr=0.8,  # likewise
    slopes=None,  # of x, in each class
    odds=False,
    cured=False,
    follow_up=4.0,
    decimals=6,
    n_visits=3,
    level_sd=None,  # of the subjects' own levels, which raise the hazard
    slope_sd=0.0,
):
    """Subjects and visits with the columns that any model needs."""
    random = np.random.default_rng(seed)
    latent = random.choice(len(shares), n, p=shares)
    x, arm, dose = random.normal(size=n), random.integers(2, size=n), random.uniform(0, 6, n)
    eta = np.array(slopes or [0.5] * len(shares))[latent] * x - 0.4 * arm + log_hr * latent
    eta -= log_hr * latent.mean()
    levels, drifts = 0, None
    if level_sd is not None:
        levels, drifts = random.normal(0, [[level_sd], [slope_sd]], (2, n))
        eta += 0.4 * levels
    noise = random.logistic(size=n) if odds else np.log(random.exponential(size=n))
    onset = np.exp((noise - eta) / 1.3)
    if cured:
        onset[random.logistic(size=n) > 0.5 + 0.7 * arm] = np.inf
    end = random.uniform(0, follow_up, n)
    inspections = np.cumsum(random.uniform(0.1, 0.9, (n, 4)), axis=1) * follow_up / 4

    def rounded(times):
        return np.ceil(times * 10**decimals) / 10**decimals

    time, inspections = rounded(np.minimum(onset, end)), rounded(inspections)
    subjects = pd.DataFrame(
        {
            "id": np.arange(n),
            "x": x,
            "arm": arm,
            "dose": dose,
            "age": random.normal(60 + 4 * latent, 10),
            "site": random.choice(["east", "north", "west"], n),
            "ward": random.integers(25, size=n),
            "copies": random.integers(1, 4, n),
            "weight": random.uniform(0.5, 2, n),
            "time": time,
            "entry": np.floor(time * random.uniform(-1, 0.9, n).clip(0) * 100) / 100,
            "event": (onset <= end).astype(int),
            "cause": np.where(onset <= end, random.choice(["a", "b"], n), "censored"),
            "seen": rounded(end),
            "happened": (onset <= rounded(end)).astype(int),
            "left": np.where(inspections < onset[:, None], inspections, 0).max(axis=1),
            "right": np.where(inspections >= onset[:, None], inspections, np.inf).min(axis=1),
            "y": (random.logistic(size=n) < eta + 1.5 * np.sin(dose)).astype(int),
        }
    ).replace(np.inf, np.nan)
    return subjects, draw_visits(random, subjects, gap * latent + levels, n_visits, drifts)


def survival_study(model, data, kind="right", *, classes=1, **options):
    section = FOLLOW_UP[kind] | {"covariates": ["x", "arm"]} | options
    keys = {"model": model, "classes": classes, "id": "id", "survival": section}
    return Study(keys | {"inference": {"profile": "none"}}, data[0])


def _items(options):
    return (
        {"data": "visits.csv", "random": "none"} | ({} if "scales" in options else MOOD) | options
    )


def stereotype_study(data, /, *, classes=1, **options):
    keys = {"model": "stereotype", "classes": classes, "id": "id", "items": _items(options)}
    return Study(keys | {"inference": {"profile": "none"}}, *data)


def joint_study(data, kind="right", *, classes=2, items=None, **options):
    study = survival_study("joint", data, kind, classes=classes, **options)
    return replace(study.setting(items=_items(items or {})), visits=data[1])


def logistic_study(data, **options):
    section = {"column": "y", "covariates": ["x", "arm"], "smooth": ["dose"]} | options
    keys = {"model": "partly_linear_logistic", "id": "id", "response": section}
    return Study(keys | {"inference": {"profile": "none"}}, data[0])


def inspected(data, gap):
    """Every subject is seen at this gap until follow-up ends."""
    subjects, visits = data
    left = (np.ceil(subjects.time / gap) - 1) * gap
    return subjects.assign(left=left, right=(left + gap).where(subjects.event == 1)), visits


def entering_before_intervals(data):
    """Each subject enters before their interval's left end."""
    subjects, visits = data
    return subjects.assign(entry=np.minimum(subjects.entry, subjects.left)), visits


def with_exact_times(data, share=0.3):
    """Interval data in which this share of the observed events have their exact time."""
    subjects, visits = data
    exact = (subjects.event == 1) & (subjects.id % 100 < 100 * share)
    ends = {end: subjects[end].mask(exact, subjects.time) for end in ("left", "right")}
    return subjects.assign(**ends), visits
