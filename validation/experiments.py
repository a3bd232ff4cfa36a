"""Error rates on data that no semimix model draws. Each draw answers some yes-or-no questions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd

import semimix
from semimix_cli.data.loading import load_data
from semimix_cli.outcomes.registry import spec_from_mapping
from semimix_cli.output.result import FitResult, Origin
from semimix_cli.parallel.runner import Runner
from semimix_cli.prediction.question import Question
from semimix_cli.workflow.fitting import fit
from semimix_cli.workflow.forecast import forecast
from validation.answers import FOLLOW_UP, Answers, Random, stereotype_answers
from validation.results import PROBED_DRAWS
from validation.selection import bic_choice, bootstrap_size

SAMPLES = Path(__file__).parents[1] / "sample_data"
_ORIGIN = Origin(path="", absolute_path="", sha256="", overrides=[])


@dataclass(frozen=True)
class Experiment:
    table: str
    design: str
    draw: Callable[[Random], Answers]
    draws: int

    @property
    def name(self) -> str:
        words = "".join(letter if letter.isalnum() else " " for letter in self.design).split()
        return "-".join([self.table, *words]).lower()


def _fitted(
    keys: dict[str, Any], subjects: pd.DataFrame, visits: pd.DataFrame | None = None
) -> FitResult:
    spec = spec_from_mapping({"data": "subjects.csv", **keys})
    with TemporaryDirectory() as name:
        subjects.to_csv(Path(name) / "subjects.csv", index=False)
        if visits is not None:
            visits.to_csv(Path(name) / "visits.csv", index=False)
        return fit(spec, _ORIGIN, load_data(spec, Path(name)), Runner()).result


def _excludes(result: FitResult, name: str, value: float) -> tuple[bool | None, float | None]:
    found = result.parameters[name]
    if found.lr_ci is None or "failed" in (found.lr_limits or ()):
        return None, None
    lower, upper = found.lr_ci
    return (lower is not None and lower > value) or (upper is not None and upper < value), lower


def _false_alarms(keys: dict[str, Any], names: list[str], *tables: pd.DataFrame) -> Answers:
    answers = {}
    for se, label in ((None, "default"), ("observed", "`se: observed`")):
        result = _fitted(keys | {"inference": {"profile": names, "se": se}}, *tables)
        answers |= {f"`{name}`, {label}": _excludes(result, name, 0.0) for name in names}
    return answers


def _by_default(keys: dict[str, Any], names: list[str], *tables: pd.DataFrame) -> Answers:
    result = _fitted(keys | {"inference": {"profile": names}}, *tables)
    answers = {f"`{name}`": _excludes(result, name, 0.0) for name in names}
    return answers | {"Robust": (bool(result.robust) if result.checks else None, result.loglik)}


def _null_arm(
    keys: dict[str, Any], classes: int | None, names: list[str], *tables: pd.DataFrame
) -> Answers:
    """With this many classes and the default random effects, or else with three classes alone."""
    if classes:
        return _by_default(keys | {"classes": classes}, names, *tables)
    keys = keys | {"classes": 3, "items": keys["items"] | {"random": "none"}}
    return _false_alarms(keys, names, *tables)


def drifting(random: Random, classes: int | None = None, is_skewed: bool = False) -> Answers:
    """400 subjects, each with their own level and slope. The arm acts on the hazard alone."""
    n = 400
    subjects = pd.DataFrame({"id": range(n), "arm": random.integers(2, size=n)})
    level, slope = random.normal([0, -0.4], [2, 0.8], (n, 2)).T
    if is_skewed:  # with the same means and variances
        level, slope = ([0, -0.4] + [2, -0.8] * (random.exponential(size=(n, 2)) - 1)).T
    onset = 4 * random.exponential(size=n) * np.exp(0.3 * level + 0.5 * subjects.arm)
    end = random.uniform(2, 5, n)
    subjects = subjects.assign(
        time=np.ceil(np.minimum(onset, end) * 1e3) / 1e3, event=1 * (onset <= end)
    )
    visits = subjects.merge(pd.DataFrame({"year": np.arange(6) * 2 / 5}), how="cross").query(
        "year < time"
    )
    trait = level[visits.id] + slope[visits.id] * visits.year.to_numpy()
    items = stereotype_answers(trait, 8, random)
    answers = {
        "data": "visits.csv",
        "time": "year",
        "columns": list(items),
        "levels": [1, 2, 3, 4, 5],
    }
    keys = {
        "model": "joint",
        "id": "id",
        "survival": FOLLOW_UP | {"covariates": ["arm"]},
        "items": answers | {"covariates": ["year", "arm", "year:arm"]},
    }
    names = ["effect.arm", "effect.year:arm"]
    return _null_arm(keys, classes, names, subjects, visits[["id", "year"]].assign(**items))


def coin_toss(random: Random, classes: int | None = None) -> Answers:
    """The PBC patients, with an arm that was drawn afterwards."""
    subjects, visits = (pd.read_csv(SAMPLES / f"pbc_{name}.csv") for name in ("subjects", "visits"))
    subjects = subjects.assign(
        arm=random.integers(2, size=len(subjects)),
        time=subjects.years,
        event=1 * (subjects.status == "death"),
    )
    signs = {"data": "visits.csv", "time": "year", "columns": ["ascites", "hepato", "spiders"]}
    keys = {
        "model": "joint",
        "id": "id",
        "survival": FOLLOW_UP | {"covariates": ["arm"]},
        "items": signs | {"levels": [0, 1], "covariates": ["year", "arm"]},
    }
    return _null_arm(keys, classes, ["effect.arm", "delta1.arm"], subjects, visits)


def plateau(
    cured: float, shape: float | None, ends: tuple[float, float], random: Random
) -> Answers:
    """The others' times have median 1. They are Weibull, or with no shape log-normal."""
    answers = {}
    for n in (100, 300, 1000):
        onset = random.lognormal(0, 1.2, n)
        if shape is not None:
            onset = (random.exponential(size=n) / np.log(2)) ** (1 / shape)
        onset[random.random(n) < cured] = np.inf
        end = random.uniform(*ends, n)
        subjects = pd.DataFrame({"time": np.minimum(onset, end), "event": 1 * (onset <= end)})
        keys = {"model": "cure", "survival": FOLLOW_UP, "inference": {"profile": "none"}}
        result = _fitted(keys, subjects)
        answers[f"n = {n:,}"] = result.status == "not_identified", result.loglik
    return answers


def rounded_up(random: Random) -> Answers:
    """Proportional odds, with censored times rounded up too: not the grouped model."""
    answers, x = {}, random.normal(size=1000)
    onset, end = 2 * np.exp((random.logistic(size=1000) - x) / 1.2), random.uniform(2, 6, 1000)
    for periods in (10, 40):
        time = np.ceil(np.minimum(onset, end) * periods / 6)
        subjects = pd.DataFrame({"x": x, "time": time, "event": 1 * (onset <= end)})
        for ties, label in ((None, "default"), ("breslow", "`ties: breslow`")):
            survival = FOLLOW_UP | {"covariates": ["x"], "ties": ties}
            result = _fitted({"model": "proportional_odds", "survival": survival}, subjects)
            answers[f"{periods} periods, {label}"] = _excludes(result, "beta.x", 1.0)
    return answers


def predicted_survival(is_weighted: bool, random: Random) -> Answers:
    """50 clusters of 20 with alike times; or a sample with every event and a third of the rest."""
    from scipy.special import ndtr

    n = 1000
    x, cluster = random.normal(size=n), np.arange(n) // 20
    shared = 0.0 if is_weighted else 0.3
    score = np.sqrt(shared) * random.normal(size=n)[cluster] + np.sqrt(1 - shared) * random.normal(
        size=n
    )
    onset, end = -np.log(ndtr(score)) / (0.2 * np.exp(0.5 * x)), random.uniform(1, 5, n)
    subjects = pd.DataFrame(
        {"x": x, "cluster": cluster, "time": np.minimum(onset, end), "event": 1 * (onset <= end)}
    )
    design = {"cluster": "cluster"}
    if is_weighted:
        subjects["weight"] = np.where(subjects.event, 1, 3)
        subjects, design = (
            subjects[random.random(n) * subjects.weight < 1],
            {"sampling_weights": "weight"},
        )
    result = _fitted(
        {"model": "cox", "survival": FOLLOW_UP | {"covariates": ["x"]} | design}, subjects
    )
    with TemporaryDirectory() as name:
        (Path(name) / "new.csv").write_text("x\n0.5\n")
        found = forecast(
            result, Question(Path(name) / "new.csv", times=(2.0,)), Runner()
        ).predictions
    lower, upper = found.lower.item(), found.upper.item()
    return {"Survival to 2": (not lower < np.exp(-0.4 * np.exp(0.25)) < upper, lower)}


def seen_at_visits(random: Random) -> Answers:
    """A cohort of 1,000, seen about every three years. The hazard rises with time and a level."""
    n, truth = 1000, {"delta1.arm": -0.7, "association.y.intercept": 1.0}
    arm, level = random.integers(2, size=n), random.normal(size=n)
    onset = 7 * (random.exponential(size=n) * np.exp(0.7 * arm - level)) ** (1 / 2)
    seen = np.round(np.arange(0, 13, 3) + random.uniform(-0.5, 0.5, (n, 5)) * [0, 1, 1, 1, 1], 1)
    came = random.random(seen.shape) < [1, 0.7, 0.7, 0.7, 0.7]
    left = seen.max(axis=1, where=came & (seen < onset[:, None]), initial=0)
    right = seen.min(axis=1, where=came & (seen >= onset[:, None]), initial=np.inf)
    who, when = np.nonzero(came & (seen <= right[:, None]))
    visits = pd.DataFrame({"id": who, "year": seen[who, when]})
    visits["y"] = level[who] + 0.1 * visits.year + random.normal(0, 0.5, len(who))
    found = np.isfinite(right)
    subjects = pd.DataFrame({"id": range(n), "arm": arm, "left": left, "right": right})
    # A subject who is never seen again needs some time at risk.
    subjects = subjects.assign(
        time=np.where(found, (left + right) / 2, left + 0.01), event=1 * found
    )
    markers = {"data": "visits.csv", "time": "year", "columns": ["y"], "covariates": ["year"]}
    keys = {"model": "joint", "classes": 1, "id": "id", "inference": {"profile": list(truth)}}
    keys["markers"] = markers | {"random": ["intercept"], "after_event": "keep"}
    ways = {
        "intervals": {"censoring": "interval", "left": "left", "right": "right"},
        "midpoints": FOLLOW_UP,
    }
    answers = {}
    for way, survival in ways.items():
        result = _fitted(keys | {"survival": survival | {"covariates": ["arm"]}}, subjects, visits)
        for name, value in truth.items():
            estimate = result.parameters[name].estimate
            answers[f"`{name}`, {way}: missed"] = _excludes(result, name, value)
            answers[f"`{name}`, {way}: too near zero"] = (
                estimate and abs(estimate) < abs(value),
                estimate,
            )
    return answers


def described_classes(random: Random) -> Answers:
    """1,000 subjects in two classes, at an entropy of about 0.6. Age also acts on the hazard."""
    n, truth = 1000, {"age": 5.0, "cost": 1.0, "smoker": 0.25}
    second = random.random(n) < 0.4
    subjects = pd.DataFrame({"id": range(n), "age": random.normal(60 + 5 * second, 10)})
    subjects["cost"] = random.exponential(1 + second)
    subjects["smoker"] = 1 * (random.random(n) < 0.2 + 0.25 * second)
    onset = 4 * random.exponential(size=n) / np.exp(0.7 * second + 0.03 * (subjects.age - 60))
    end, items = random.uniform(2, 6, n), [f"q{number}" for number in range(6)]
    subjects = subjects.assign(time=np.minimum(onset, end), event=1 * (onset <= end))
    utilities = np.linspace(0, 1, 3) * (2.3 * second - 1)[:, None, None] + random.gumbel(
        size=(n, 6, 3)
    )
    subjects[items] = utilities.argmax(axis=2)
    keys = {"model": "joint", "classes": 2, "id": "id", "fit": {"starts": 2}}
    keys |= {
        "survival": FOLLOW_UP | {"covariates": ["age"]},
        "items": {"columns": items, "levels": [0, 1, 2]},
    }
    fit = semimix.fit(keys | {"inference": {"profile": "none"}}, subjects)
    described = fit.describe(*truth).query("latent_class == '2'").set_index("column")
    assigned, answers = subjects.groupby(fit.classify()["class"]), {}
    for name, value in truth.items():
        ways = {
            "described": described.loc[name, ["difference", "difference_se"]],
            "by assigned class": (
                assigned[name].mean().diff().iloc[1],
                np.hypot(*assigned[name].sem()),
            ),
        }
        for way, (gap, error) in ways.items():
            answers[f"`{name}`, {way}: missed"] = abs(gap - value) > 1.96 * error, error
            answers[f"`{name}`, {way}: too near zero"] = gap < value, gap
    entropy = fit.to_dict()["classes"]["entropy"]
    return answers | {"Entropy from 0.55 to 0.65": (0.55 < entropy < 0.65, entropy)}


_PLATEAUS = {
    "Plateau: 35% cured, Weibull 2, followed 2 to 10": (0.35, 2, (2, 10)),
    "Plateau: 35% cured, exponential, followed 4 to 10": (0.35, 1, (4, 10)),
    "Plateau: 70% cured, exponential, followed 4 to 10": (0.7, 1, (4, 10)),
    "Plateau: 15% cured, exponential, followed 0 to 12": (0.15, 1, (0, 12)),
    "Barely one: 35% cured, Weibull 2, followed to 3": (0.35, 2, (3, 3)),
    "Too short: 35% cured, exponential, followed 1 to 3": (0.35, 1, (1, 3)),
    "None cured: exponential, followed to 1.2": (0, 1, (1.2, 1.2)),
    "None cured: exponential, followed 0 to 3": (0, 1, (0, 3)),
    "None cured: log-normal, followed 1 to 5": (0, None, (1, 5)),
    "None cured: Weibull 0.6, followed 1 to 3": (0, 0.6, (1, 3)),
    "None cured: Weibull 0.4, followed to 2": (0, 0.4, (2, 2)),
}
_CHOICES = {
    "A marker, one class": (0, False, False),
    "A marker, one class with a skewed level": (0, True, False),
    "A marker, two classes 2 SD apart": (2, False, False),
    "A marker, two classes 4 SD apart": (4, False, False),
    "Items, one class": (0, False, True),
    "Items, two classes 4 SD apart": (4, False, True),
}
EXPERIMENTS = [
    Experiment("null", "1 class", partial(drifting, classes=1), 1000),
    Experiment("null", "2 classes", partial(drifting, classes=2), 400),
    Experiment("null", "3 classes", partial(drifting, classes=3), 400),
    Experiment("null", "1 class, skewed", partial(drifting, classes=1, is_skewed=True), 1000),
    Experiment("toss", "PBC, 1 class", partial(coin_toss, classes=1), 800),
    Experiment("dependence", "Own level and slope", drifting, 400),
    Experiment("dependence", "PBC with a coin-toss arm", coin_toss, 400),
    *(Experiment("plateau", name, partial(plateau, *how), 400) for name, how in _PLATEAUS.items()),
    Experiment("size", "1 class against 2", partial(bootstrap_size, 1), 300),
    Experiment("size", "2 classes against 3", partial(bootstrap_size, 2), 200),
    *(Experiment("bic", name, partial(bic_choice, *how), 100) for name, how in _CHOICES.items()),
    Experiment("midpoints", "Seen every three years", seen_at_visits, 600),
    Experiment("described", "Two classes", described_classes, 1000),
    Experiment("rounding", "Every time rounded up", rounded_up, 1000),
    Experiment("prediction", "Clusters", partial(predicted_survival, False), 1000),
    Experiment("prediction", "Sampling weights", partial(predicted_survival, True), 1000),
]


def _answers(experiment: Experiment, number: int) -> Answers:
    return experiment.draw(np.random.default_rng([crc32(experiment.name.encode()), number]))


def run(experiment: Experiment, draws: int, jobs: int) -> dict[str, list[int]]:
    """By question, how many draws said yes, how many answered, and how many there were."""
    with Runner(jobs) as runner:
        drawn = runner.map(_answers, experiment, range(draws), experiment.name)
    given = {key: [d[key][0] for d in drawn if d[key][0] is not None] for key in drawn[0]}
    return {key: [int(sum(answers)), len(answers), draws] for key, answers in given.items()}


def probe(experiment: Experiment, draws: int) -> list[Any]:
    drawn = (_answers(experiment, number) for number in range(PROBED_DRAWS))
    return [
        draws,
        *(
            [key, None if yes is None else bool(yes), n]
            for d in drawn
            for key, (yes, n) in d.items()
        ),
    ]
