"""Data for every model, drawn with numpy alone so that it owes nothing to the code it tests."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Tables = dict[str, pd.DataFrame]

# The baseline cumulative hazard (or odds) is (months / 18) ** 1.2.
BASELINE_SCALE, BASELINE_SHAPE = 18.0, 1.2
DELTA0 = -0.4
THETA_STEP = 1.5
MONTHS_BETWEEN_VISITS = 3.0
TREND_PER_MONTH, TREATED_TREND_PER_MONTH = -0.06, 0.09
SECOND_LOADING = -0.8


@dataclass(frozen=True)
class Design:
    """The defaults are the standard trial. Each model reads the fields that apply to it."""

    n_covariates: int = 5
    n_classes: int = 3
    n_items: int = 10
    n_visits: int = 4
    censored_share: float = 0.3
    missing_share: float = 0.03
    n_reversed_items: int = 0  # the last items: 7 levels, reversed; the others then have 4
    trend: bool = False
    level_sd: float = 0.0  # of each subject's own level, which also acts on the hazard
    slope_sd: float = 0.0  # of their own change in a month
    is_binary: bool = False
    n_markers: int = 0  # in place of items; the first measures the trait
    n_smooths: int = 1  # the first is the dose; every second one after it has no effect
    irregular_visits: bool = False
    membership_by_age: bool = False
    delayed_entry: bool = False
    competing_causes: bool = False
    whole_months: bool = False
    n_sites: int = 0
    rare_category: bool = False
    long_ids: bool = False
    odds_link: bool = False

    @property
    def covariates(self) -> list[str]:
        return ["arm", "age", *(f"x{k}" for k in range(3, self.n_covariates + 1))]

    @property
    def smooths(self) -> list[str]:
        return ["dose", *(f"z{k}" for k in range(2, self.n_smooths + 1))]

    @property
    def markers(self) -> list[str]:
        return [f"y{k}" for k in range(1, self.n_markers + 1)]

    @property
    def items(self) -> list[str]:
        return [f"q{j}" for j in range(1, self.n_items + 1)]


def joint(n: int, design: Design, rng: np.random.Generator) -> Tables:
    # Late entry hides those who fail first, so more are drawn than are kept.
    subjects = _subjects(2 * n if design.delayed_entry else n, design, rng)
    theta = THETA_STEP * _classes(subjects, design, rng)
    if design.level_sd:
        theta = theta + rng.normal(0, design.level_sd, len(theta))
    log_hazard = DELTA0 * theta + _linear_predictor(subjects, design)
    time = _event_times(log_hazard, design, rng)
    cause = np.full(len(time), "death", dtype=object)
    if design.competing_causes:
        other = _event_times(0.2 * theta - 1.5, design, rng)
        cause[other < time] = "transplant"
        time = np.minimum(time, other)
    subjects = _censor(subjects, time, design, rng)
    if design.competing_causes:
        subjects["status"] = np.where(subjects["event"] == 1, cause, "alive")
    if design.delayed_entry:
        subjects["entry"] = rng.uniform(-2, 6, len(time)).clip(0).round(6)
        kept = np.flatnonzero(subjects["entry"] < subjects["time"])[:n]
        subjects, theta = subjects.iloc[kept], theta[kept]
    return {"subjects": subjects, "visits": _visits(subjects, theta, design, rng)}


def item_classes(n: int, design: Design, rng: np.random.Generator) -> Tables:
    """Latent classes behind items that are asked once."""
    subjects = _subjects(n, design, rng)[["id"]]
    theta = THETA_STEP * _classes(subjects, design, rng)
    return {"subjects": subjects.assign(**_answers(theta, design, rng))}


def ordinal(n: int, design: Design, rng: np.random.Generator) -> Tables:
    subjects = _subjects(n, design, rng)
    subjects["rating"] = _stereotype_levels(-2 * _linear_predictor(subjects, design), 5, rng)
    return {"subjects": subjects}


def right_censored(n: int, design: Design, rng: np.random.Generator) -> Tables:
    subjects = _subjects(n, design, rng)
    time = _event_times(_linear_predictor(subjects, design), design, rng)
    return {"subjects": _censor(subjects, time, design, rng)}


def current_status(n: int, design: Design, rng: np.random.Generator) -> Tables:
    subjects = _subjects(n, design, rng)
    onset = _event_times(_linear_predictor(subjects, design), design, rng)
    inspection = _recorded(rng.uniform(1, 40, n), design)
    return {"subjects": subjects.assign(time=inspection, event=(onset <= inspection).astype(int))}


def interval(n: int, design: Design, rng: np.random.Generator) -> Tables:
    """Six inspections, 2 to 8 months apart."""
    subjects = _subjects(n, design, rng)
    onset = _event_times(_linear_predictor(subjects, design), design, rng)
    inspections = _recorded(rng.uniform(2, 8, (n, 6)).cumsum(axis=1), design)
    ends = np.column_stack([np.zeros(n), inspections, np.full(n, np.nan)])
    n_clear = (inspections < onset[:, None]).sum(axis=1)
    rows = np.arange(n)
    return {"subjects": subjects.assign(left=ends[rows, n_clear], right=ends[rows, n_clear + 1])}


def cure(n: int, design: Design, rng: np.random.Generator) -> Tables:
    subjects = _subjects(n, design, rng)
    predictor = _linear_predictor(subjects, design)
    susceptible = rng.logistic(size=n) < 1 + 1.5 * predictor
    time = np.where(susceptible, _event_times(predictor, design, rng), np.inf)
    return {"subjects": _follow_up(subjects, time, rng.uniform(30, 150, n), design)}


def _between_visits(tables: Tables, rng: np.random.Generator) -> Tables:
    """Each subject is seen every 3 to 9 months."""
    subjects = tables["subjects"]
    gap = rng.uniform(3, 9, len(subjects)).round(1)
    left = subjects.time // gap * gap
    right = (left + gap).where(subjects.event == 1)
    return tables | {"subjects": subjects.assign(left=left.round(1), right=right.round(1))}


def joint_between_visits(n: int, design: Design, rng: np.random.Generator) -> Tables:
    return _between_visits(joint(n, design, rng), rng)


def cure_between_visits(n: int, design: Design, rng: np.random.Generator) -> Tables:
    return _between_visits(cure(n, design, rng), rng)


def mixture(n: int, design: Design, rng: np.random.Generator) -> Tables:
    """Two classes of shares 0.65 and 0.35, in which a marker acts in opposite directions."""
    subjects = _subjects(n, design, rng)
    subjects["marker"] = rng.normal(size=n).round(3)
    marker = subjects["marker"].to_numpy()
    by_class = np.where(rng.random(n) < 0.65, 1.5 * marker, 1 - 1.5 * marker)
    time = _event_times(by_class + _linear_predictor(subjects, design), design, rng)
    return {"subjects": _censor(subjects, time, design, rng)}


def logistic(n: int, design: Design, rng: np.random.Generator) -> Tables:
    subjects = _subjects(n, design, rng)
    subjects[design.smooths] = rng.uniform(0, 10, (n, design.n_smooths)).round(4)
    waves = np.sin(0.6 * subjects[design.smooths[::2]].to_numpy())
    logit = _linear_predictor(subjects, design) + waves.sum(axis=1) / np.sqrt(waves.shape[1])
    subjects["response"] = (rng.logistic(size=n) < logit).astype(int)
    return {"subjects": subjects}


def _subjects(n: int, design: Design, rng: np.random.Generator) -> pd.DataFrame:
    ids = np.arange(1, n + 1)
    columns = {
        "id": [f"STUDY-0042/EUROPE/SCREENING/SUBJECT-{i:012d}" for i in ids]
        if design.long_ids
        else ids,
        "arm": rng.integers(0, 2, n),
        "age": rng.normal(60, 10, n).round(1),
        **{name: rng.normal(size=n).round(3) for name in design.covariates[2:]},
    }
    if design.n_sites:
        columns["site"] = rng.integers(1, design.n_sites + 1, n)
    if design.rare_category:
        columns["histology"] = rng.choice(["common", "other", "rare"], n, p=[0.7, 0.297, 0.003])
    return pd.DataFrame(columns)


def _linear_predictor(subjects: pd.DataFrame, design: Design) -> Floats:
    others = subjects[design.covariates[2:]].to_numpy()
    n_others = others.shape[1]
    # Alternating signs, and the same total variance for any number of covariates.
    slopes = (-1.0) ** np.arange(n_others) * 0.4 / np.sqrt(max(n_others, 1))
    return (-0.4 * subjects["arm"] + 0.03 * (subjects["age"] - 60)).to_numpy() + others @ slopes


def _classes(subjects: pd.DataFrame, design: Design, rng: np.random.Generator) -> NDArray[np.intp]:
    shares = np.resize([0.3, 0.45, 0.25], design.n_classes)
    utility = np.log(shares) + rng.gumbel(size=(len(subjects), design.n_classes))
    if design.membership_by_age:
        utility -= 0.03 * np.outer(subjects["age"] - 60, np.arange(design.n_classes))
    return utility.argmax(axis=1)


def _event_times(predictor: Floats, design: Design, rng: np.random.Generator) -> Floats:
    hazard = rng.exponential(size=len(predictor))
    baseline = (np.expm1(hazard) if design.odds_link else hazard) * np.exp(-predictor)
    return BASELINE_SCALE * baseline ** (1 / BASELINE_SHAPE)


def _censor(
    subjects: pd.DataFrame, time: Floats, design: Design, rng: np.random.Generator
) -> pd.DataFrame:
    """Censor uniformly, over the span that leaves the share of the design."""
    fraction = rng.random(len(time))
    span = np.quantile(time / fraction, 1 - design.censored_share)
    return _follow_up(subjects, time, span * fraction, design)


def _follow_up(subjects: pd.DataFrame, time: Floats, end: Floats, design: Design) -> pd.DataFrame:
    return subjects.assign(
        time=_recorded(np.minimum(time, end), design), event=(time <= end).astype(int)
    )


def _recorded(months: Floats, design: Design) -> Floats:
    steps_per_month = 1 if design.whole_months else 1e6
    return np.ceil(months * steps_per_month) / steps_per_month


def _visits(
    subjects: pd.DataFrame, theta: Floats, design: Design, rng: np.random.Generator
) -> pd.DataFrame:
    """The scheduled visits of the first year that fall before the end of follow-up."""
    spacing = min(MONTHS_BETWEEN_VISITS, 12 / design.n_visits)
    months = np.tile(spacing * np.arange(design.n_visits), (len(subjects), 1))
    if design.irregular_visits:
        months[:, 1:] += rng.uniform(-0.4, 0.4, months[:, 1:].shape) * spacing
    if design.delayed_entry:
        months += subjects["entry"].to_numpy()[:, None]
    months = months.round(6)
    owner, visit = np.nonzero(months < subjects["time"].to_numpy()[:, None])
    month, trait = months[owner, visit], theta[owner]
    if design.trend:
        treated = subjects["arm"].to_numpy()[owner]
        trait = trait + month * (TREND_PER_MONTH + TREATED_TREND_PER_MONTH * treated)
    if design.slope_sd:
        trait = trait + month * rng.normal(0, design.slope_sd, len(subjects))[owner]
    ids = subjects["id"].to_numpy()[owner]
    if design.n_markers:
        return pd.DataFrame(
            {"id": ids, "month": month, **_markers(trait, owner, month, design, rng)}
        )
    return pd.DataFrame({"id": ids, "month": month, **_answers(trait, design, rng)})


def _markers(
    trait: Floats, owner: NDArray, month: Floats, design: Design, rng: np.random.Generator
) -> dict[str, Floats]:
    """Each later one follows the trait by half, and has a level and a slope of its own."""
    columns = {}
    for k, name in enumerate(design.markers):
        level, slope = rng.normal(0, [[design.level_sd], [design.slope_sd]], (2, owner[-1] + 1))
        mean = trait / 2 + level[owner] + slope[owner] * month if k else trait
        values = rng.normal(mean, 0.6).round(3)
        columns[name] = np.where(rng.random(len(mean)) < design.missing_share, np.nan, values)
    return columns


def _answers(
    trait: Floats, design: Design, rng: np.random.Generator
) -> dict[str, pd.arrays.IntegerArray]:
    centred = trait - THETA_STEP * (design.n_classes - 1) / 2
    n_forward = design.n_items - design.n_reversed_items
    answers = {}
    for j, item in enumerate(design.items):
        if j < n_forward:
            n_levels = 2 if design.is_binary else 4 if design.n_reversed_items else 5
            levels = _stereotype_levels(_item_shift(j) + centred, n_levels, rng)
        else:
            shift = _item_shift(j - n_forward)
            levels = _stereotype_levels(shift + SECOND_LOADING * centred, 7, rng)
        answers[item] = pd.arrays.IntegerArray(
            levels, rng.random(len(trait)) < design.missing_share
        )
    return answers


def _item_shift(position: int) -> float:
    return (0.0, 0.4, -0.4, 0.8, -0.8)[position % 5]


def _stereotype_levels(predictor: Floats, n_levels: int, rng: np.random.Generator) -> NDArray:
    """Levels from 1, with evenly spaced scores and intercepts that favour the middle."""
    phi = np.linspace(0, 1, n_levels)
    utility = 2 * phi * (1 - phi) + np.outer(predictor, phi)
    return 1 + (utility + rng.gumbel(size=utility.shape)).argmax(axis=1)
