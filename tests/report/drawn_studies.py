"""Studies drawn without the product's own simulator, from a true model or a spoiled one."""

from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from semimix_cli.parallel.runner import Runner
from semimix_cli.workflow.inputs import open_spec

SCORES = np.array([0.0, 0.3, 0.65, 1.0])


def write(folder, spec, subjects, visits=None):
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    subjects.to_csv(folder / "subjects.csv", index=False)
    if visits is not None:
        visits.to_csv(folder / "visits.csv", index=False)
    spec = {"data": "subjects.csv", "id": "id", "fit": {"starts": 2}} | spec
    (folder / "study.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
    return folder / "study.yaml"


def fitted(path):
    return open_spec(str(path), ["inference.profile=none"]).fitted(Runner())


def subjects(rng, n):
    ids = [f"PATIENT{k:06}" for k in range(n)]
    arm, age = rng.choice(["control", "treated"], n), rng.normal(size=n).round(3)
    return pd.DataFrame({"id": ids, "arm": arm, "age": age})


def follow_up(rng, table, shift=0.0, shape=1.0, odds=False):
    """Weibull or log-logistic times. A `shape` that differs between subjects spoils the model."""
    n, eta = len(table), shift - 0.5 * (table.arm == "treated") + 0.5 * table.age
    level = np.expm1(rng.exponential(size=n)) if odds else rng.exponential(size=n)
    time, end = 10 * (level / np.exp(eta)) ** (1 / shape), rng.uniform(2, 40, n)
    return table.assign(time=np.minimum(time, end) + 1e-6, event=1 * (time < end), true=time)


def survival_study(folder, seed, n=400, kind="right", spoiled=False, model="cox"):
    rng = np.random.default_rng(seed)
    table, spec = subjects(rng, n), {"model": model}
    survival = {"time": "time", "event": "event", "covariates": ["arm", "age"]}
    shape = np.where(spoiled & (table.arm == "treated"), 2.5, 1.0)
    group = rng.integers(0, n // 3 if kind in ("strata", "cluster") else 1, n)
    shift = rng.normal(size=n)[group] if kind == "strata" else 0.0
    if kind == "mixture":
        shift = np.where(rng.random(n) < 0.4, 2.0, -1.5) * (marker := rng.normal(size=n))
        table["marker"], spec["classes"] = marker, 2
        survival |= {"covariates": ["arm", "age", "marker"], "by_class": ["marker"]}
    table = follow_up(rng, table, shift, shape, odds=model == "proportional_odds")
    if model == "cure":
        survival["cured_after"] = 35
        cured = rng.random(n) < 0.3
        table.loc[cured, ["time", "event"]] = np.c_[rng.uniform(2, 40, n), np.zeros(n)][cured]
    if kind == "strata":
        table["site"], table["weight"] = group, rng.uniform(0.5, 2, n)
        survival |= {"strata": ["site"], "sampling_weights": "weight"}
    if kind == "cluster":  # both eyes of a patient, exactly alike
        table = pd.concat([table, table]).assign(site=np.tile(np.arange(n), 2), id=range(2 * n))
        survival["cluster"] = "site"
    if kind in ("causes", "entry"):
        other = rng.exponential(25 * np.exp(0.4 * table.age))
        table["event"] = np.where(other < table.time, 2, table.event)
        table["time"] = np.minimum(other, table.time)
        survival |= {"causes": [1, 2], "censored_values": [0]}
    if kind == "entry":
        table["entry"] = np.maximum(rng.uniform(-2, 8, n), 0)
        table, survival["entry"] = table[table.entry < table.time], "entry"
    if kind == "current_status":
        table["time"] = rng.uniform(0.2, 25, n)
        table["event"], survival["censoring"] = 1 * (table.true < table.time), kind
    if kind == "interval":
        looks = np.c_[np.zeros(n), rng.uniform(1, 6, (n, 7)).cumsum(axis=1), np.full(n, np.inf)]
        last = (looks < table.true.to_numpy()[:, None]).sum(axis=1) - 1
        table["left"], table["right"] = looks[range(n), last], looks[range(n), last + 1]
        survival = {"censoring": kind, "left": "left", "right": "right"} | {
            "covariates": survival["covariates"]
        }
    return write(folder, spec | {"survival": survival}, table)


def joint_study(folder, seed, n=400, spoil="", n_items=4, rare=0.0, entry=False, **survival):
    rng = np.random.default_rng(seed)
    table, trait = subjects(rng, n), 2.2 * (rng.random(n) < 0.5)
    steep = {"arm": table.arm == "treated", "class": trait > 0}.get(spoil, False)
    table = follow_up(rng, table, 0.4 - 0.4 * trait, np.where(steep, 2.5, 1.0))
    subject, month = np.repeat(np.arange(n), 3), np.tile([0, 2, 4], n)
    own = trait[subject] + {"drift": -0.3 * month}.get(spoil, 0.0)
    visits = pd.DataFrame({"id": table.id.to_numpy()[subject], "month": month})
    for item in range(n_items):
        place = own * (0.1 if spoil == "item" and item == 3 else 1) - 1 + 0.2 * (item % 4) - rare
        answers = (np.outer(place, SCORES) + rng.gumbel(size=(3 * n, 4))).argmax(axis=1) + 1
        if spoil == "visits" and item == 2:
            answers = np.where(rng.random(3 * n) < 0.4, np.repeat(answers[::3], 3), answers)
        if spoil == "pair" and item == 1:
            answers = np.where(rng.random(3 * n) < 0.3, visits.q1.fillna(1), answers)
        visits[f"q{item + 1}"] = pd.array(np.where(rng.random(3 * n) < 0.03, None, answers), "Int8")
    visits = visits[month < table.time.to_numpy()[subject]]
    if entry:
        table["entry"], survival["entry"] = np.maximum(rng.uniform(-2, 8, n), 0), "entry"
        table = table[table.entry < table.time]
        visits = visits[visits.id.isin(table.id)]
    spec = {
        "model": "joint",
        "classes": 2,
        "survival": {"time": "time", "event": "event", "covariates": ["arm", "age"]} | survival,
        "items": {
            "data": "visits.csv",
            "time": "month",
            "time_origin": "survival",
            "columns": list(visits.columns[2:]),
            "levels": [1, 2, 3, 4],
        },
    }
    return write(folder, spec, table, visits)


def logistic_study(folder, seed, n=600, spoiled=False, intercept=0.0):
    rng = np.random.default_rng(seed)
    table = subjects(rng, n).assign(dose=rng.uniform(0, 3, n))
    logit = intercept + np.sin(2 * table.dose) + table.age + 0.7 * spoiled * (table.age**2 - 1)
    table["yes"] = 1 * (rng.logistic(size=n) < logit)
    response = {"column": "yes", "covariates": ["arm", "age"], "smooth": ["dose"]}
    return write(folder, {"model": "partly_linear_logistic", "response": response}, table)
