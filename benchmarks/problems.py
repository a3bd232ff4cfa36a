"""The named problems: how each one's data are drawn, and its spec.

`python -m benchmarks.problems NAME N FOLDER` writes the files that FOLDER lacks and prints the
spec's path. A spec is written as JSON, which semimix reads as YAML and the peers read too.
"""

import hashlib
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import generate
from benchmarks.generate import Design, Tables

STANDARD = Design()
LONG_FORM = Design(n_items=30)  # enough answers at one sitting to tell the classes apart
FIVE_LEVELS = [1, 2, 3, 4, 5]
Keys = dict[str, Any]


@dataclass(frozen=True)
class Problem:
    draw: Callable[[int, Design, np.random.Generator], Tables]
    design: Design
    spec: Keys

    def with_keys(self, **sections: Keys) -> Problem:
        """Merge keys into sections of the spec. A value of None removes the key."""
        spec = dict(self.spec)
        for section, keys in sections.items():
            merged = spec.get(section, {}) | keys
            spec[section] = {key: value for key, value in merged.items() if value is not None}
        return replace(self, spec=spec)


def survival(draw: Callable = generate.right_censored, model: str = "cox", **shape: Any) -> Problem:
    design = Design(**shape)
    covariates = design.covariates + (["histology"] if design.rare_category else [])
    section = {"time": "time", "event": "event", "covariates": covariates}
    return Problem(draw, design, {"model": model, "survival": section})


def joint(**shape: Any) -> Problem:
    problem = survival(generate.joint, "joint", **shape)
    design = problem.design
    items = {"data": "visits.csv", "time": "month", "columns": design.items, "levels": FIVE_LEVELS}
    return replace(problem, spec=problem.spec | {"classes": design.n_classes, "items": items})


def two_scales() -> Problem:
    problem = joint(n_reversed_items=2)
    scales = {
        "function": {"columns": problem.design.items[:-2], "levels": [1, 2, 3, 4]},
        "burden": {"columns": problem.design.items[-2:], "levels": [1, 2, 3, 4, 5, 6, 7]},
    }
    return problem.with_keys(items={"scales": scales, "columns": None, "levels": None})


def with_effects(random: list[str], association: str = "shared", **shape: Any) -> Problem:
    """The standard trial, whose subjects each have their own level and perhaps slope."""
    shape = {"n_classes": 1, "level_sd": 1.2, "slope_sd": 0.15 * ("month" in random)} | shape
    items = {"covariates": TREND["covariates"], "random": random}
    return joint(trend=True, **shape).with_keys(items=items, survival={"association": association})


def with_markers(association: str | None, count: int = 1, **shape: Any) -> Problem:
    """The same with markers in place of the items; with no association, the markers alone."""
    problem = with_effects(SLOPE, association or "shared", n_markers=count, **shape)
    spec = dict(problem.spec)
    spec["markers"] = spec.pop("items") | {"columns": problem.design.markers}
    del spec["markers"]["levels"]
    if association is None:
        spec = {"model": "mixed", "markers": spec["markers"]}
    return replace(problem, spec=spec)


def binary_items() -> Problem:
    problem = with_effects(["intercept"], is_binary=True).with_keys(items={"levels": [1, 2]})
    return replace(problem, spec={"model": "stereotype", "items": problem.spec["items"]})


def stereotype(draw: Callable, design: Design, classes: int, **items: Any) -> Problem:
    spec = {"model": "stereotype", "classes": classes, "items": items | {"levels": FIVE_LEVELS}}
    return Problem(draw, design, spec)


def logistic(**shape: Any) -> Problem:
    design = Design(**shape)
    response = {"column": "response", "covariates": design.covariates, "smooth": design.smooths}
    spec = {"model": "partly_linear_logistic", "response": response}
    return Problem(generate.logistic, design, spec)


def asking_for(classes: int, problem: Problem) -> Problem:
    return replace(problem, spec=problem.spec | {"classes": classes})


def cox_mixture() -> Problem:
    problem = survival(generate.mixture).with_keys(
        survival={"covariates": [*STANDARD.covariates, "marker"], "by_class": ["marker"]}
    )
    return asking_for(2, problem)


TREND = {"covariates": ["month", "arm", "month:arm"], "random": "none"}
SLOPE = ["intercept", "month"]
STRATA = {"strata": ["site"]}
INTERVALS = {"censoring": "interval", "left": "left", "right": "right", "time": None, "event": None}

PROBLEMS = {
    "joint": joint(),
    "cox": survival(),
    "proportional_odds": survival(model="proportional_odds", odds_link=True),
    "current_status": survival(generate.current_status).with_keys(
        survival={"censoring": "current_status"}
    ),
    "interval": survival(generate.interval).with_keys(survival=INTERVALS),
    "cure": survival(generate.cure, "cure").with_keys(
        membership={"covariates": STANDARD.covariates}
    ),
    "mixture": cox_mixture(),
    "logistic": logistic(),
    "stereotype": stereotype(
        generate.ordinal, STANDARD, 1, columns=["rating"], covariates=STANDARD.covariates
    ),
    "item_classes": stereotype(generate.item_classes, LONG_FORM, 3, columns=LONG_FORM.items),
    # Extensions of the joint model. All but `entry` have the covariates of its subjects.
    "scales": two_scales(),
    "trend": joint(trend=True).with_keys(items=TREND),
    "visit_as_category": joint(trend=True).with_keys(items=TREND, categorical={"month": {}}),
    "trend_by_class": joint(trend=True).with_keys(items=TREND | {"by_class": ["month"]}),
    "continuous_time": joint(trend=True, irregular_visits=True).with_keys(items=TREND),
    "membership": joint(membership_by_age=True).with_keys(membership={"covariates": ["age"]}),
    "free_hazards": joint().with_keys(survival={"class_effect": "free"}),
    "separate_baselines": joint().with_keys(survival={"class_effect": "separate"}),
    "effect_by_class": joint().with_keys(survival={"class_effect": "free", "by_class": ["arm"]}),
    "strata": joint(n_sites=10).with_keys(survival=STRATA),
    "clusters": joint(n_sites=1000).with_keys(survival={"cluster": "site"}),
    "entry": joint(delayed_entry=True).with_keys(
        survival={"entry": "entry"}, items={"time_origin": "survival"}
    ),
    "causes": joint(competing_causes=True).with_keys(
        survival={"event": "status", "causes": ["death", "transplant"]}
    ),
    # Random effects
    "intercept": with_effects(["intercept"]),
    "slope": with_effects(SLOPE),
    "current": with_effects(SLOPE, "current"),
    "slope_3_classes": with_effects(SLOPE, n_classes=3, level_sd=0.4),
    "binary_items": binary_items(),
    # Markers
    "mixed": with_markers(None),
    "marker_shared": with_markers("shared"),
    "marker_current": with_markers("current"),
    "five_markers": with_markers("shared", 5),
    "marker_3_classes": with_markers("classes", n_classes=3, level_sd=0.4),
    # Shapes of data
    "joint_6_classes": joint(n_classes=6),
    "joint_10_classes_of_2": asking_for(10, joint(n_classes=2)),
    "joint_30_items_20_visits": joint(n_items=30, n_visits=20),
    "joint_60_items_30_missing": joint(n_items=60, missing_share=0.3),
    "joint_1_visit": joint(n_visits=1),
    "joint_50_visits": joint(n_visits=50),
    "slope_50_visits": with_effects(SLOPE, n_visits=50),
    "logistic_30_smooths": logistic(n_smooths=30),
}
for model, build in {"cox": survival, "joint": joint}.items():
    PROBLEMS |= {
        f"{model}_100_covariates": build(n_covariates=100),
        f"{model}_heavy_ties": build(whole_months=True),
        f"{model}_1000_strata": build(n_sites=1000).with_keys(survival=STRATA),
        f"{model}_95_censored": build(censored_share=0.95),
        f"{model}_rare_category": build(rare_category=True),
        f"{model}_long_ids": build(long_ids=True),
    }


TIED = ["joint", "proportional_odds", "mixture", "cure", "causes", "separate_baselines"]
for name in TIED:
    problem = PROBLEMS[name]
    PROBLEMS[f"{name}_in_months"] = replace(
        problem, design=replace(problem.design, whole_months=True)
    )
INSPECTED = ["joint", "cure", "slope", "marker_shared"]
for name in INSPECTED:
    draw = generate.cure_between_visits if name == "cure" else generate.joint_between_visits
    PROBLEMS[f"{name}_interval"] = replace(PROBLEMS[name], draw=draw).with_keys(survival=INTERVALS)


def write(name: str, n: int, cache: Path) -> Path:
    """Problems that differ only in their spec share a folder of data."""
    problem = PROBLEMS[name]
    recipe = Path(generate.__file__).read_bytes() + repr(problem.design).encode()
    folder = cache / f"{problem.draw.__name__}-{n}-{hashlib.sha256(recipe).hexdigest()[:8]}"
    complete = folder / "complete"
    if not complete.exists():
        folder.mkdir(parents=True, exist_ok=True)
        for role, table in problem.draw(n, problem.design, np.random.default_rng(1)).items():
            table.to_csv(folder / f"{role}.csv", index=False)
        complete.touch()
    spec = folder / f"{name}.yaml"
    spec.write_text(json.dumps(problem.spec | {"data": "subjects.csv", "id": "id"}, indent=2))
    return spec


if __name__ == "__main__":
    print(write(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])))
