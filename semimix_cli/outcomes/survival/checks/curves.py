"""Survival and cumulative incidence within groups: the product-limit estimate, and the fit's."""

from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Floats, sums_by
from semimix_cli.data.dataset import Dataset
from semimix_cli.outcomes.survival.at_risk import reaching
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.hazards import Hazards
from semimix_cli.outcomes.survival.prediction.targets import class_curves

_MOST_TIMES = 160
_FEW_AT_RISK = 10
MANY_STRATA = 30


@dataclass(frozen=True, eq=False)
class SurvivalComparison:
    """The curves are (1 + n_causes, n_groups, n_times): survival, then each cause's incidence."""

    groups: list[str]
    causes: list[str]
    estimator: str
    time: Floats
    observed: Floats  # NaN after a group's follow-up has ended
    fitted: Floats
    drawstyle: str  # of the fit: by steps, unless its baselines are continuous
    ticks: Floats
    at_risk: Floats | None  # (n_groups, n_ticks); intervals have no risk sets


def known_times(survival: Survival) -> Floats:
    """The times of the events, or of the inspections."""
    if survival.censoring == "right":
        return survival.time[survival.event > 0]
    ends = survival.time if survival.right is None else np.append(survival.time, survival.right)
    return ends[np.isfinite(ends) & (ends > 0)]


def start_time(survival: Survival, members: Floats) -> float:
    """When every group has a few at risk. Before that, one early event could empty a curve."""
    if survival.entry is None:
        return 0.0
    entries = np.unique(survival.entry)
    counts = np.array([at_risk(survival, row, entries, after=True) for row in members])
    enough = counts >= np.minimum(_FEW_AT_RISK, counts.max(axis=1, keepdims=True) / 4)
    return float(entries[enough.argmax(axis=1).max()])


def drawn_times(survival: Survival, first: float) -> Floats:
    """Every time from `first` at which a curve can move, or enough of them for the eye."""
    times = np.unique(known_times(survival))
    times = times[times >= first]
    last = max(survival.time.max(), times.max(initial=first))
    if len(times) > _MOST_TIMES:
        ranked = times[np.linspace(0, len(times) - 1, _MOST_TIMES // 2).astype(int)]
        times = np.append(ranked, np.linspace(first, last, _MOST_TIMES // 2))
    return np.unique([first, *times, last])


def at_risk(survival: Survival, weights: Floats, times: Floats, *, after: bool = False) -> Floats:
    """The weight under observation at each time; with `after`, also of those who enter then."""
    waiting = (
        0.0 if survival.entry is None else reaching(survival.entry, weights, times, strictly=after)
    )
    return np.maximum(reaching(survival.time, weights, times) - waiting, 0.0)


def _chained(chances: Floats) -> Floats:
    """From each step's chance of each cause (n_causes, ..., n_steps) to the curves after it."""
    survival = np.cumprod(np.clip(1 - chances.sum(axis=0), 0, 1), axis=-1)
    before = np.concatenate([np.ones((*survival.shape[:-1], 1)), survival[..., :-1]], axis=-1)
    return np.concatenate([survival[None], np.cumsum(chances * before, axis=-1)])


def product_limit(survival: Survival, weights: Floats, times: Floats) -> Floats:
    """The Kaplan-Meier survival, then the Aalen-Johansen incidences: (1 + n_causes, n_times)."""
    failed = np.flatnonzero(survival.event)
    steps, step = np.unique(np.append(-np.inf, survival.time[failed]), return_inverse=True)
    events = np.array(
        [
            sums_by(step[1:], weights[failed] * (survival.event[failed] == cause + 1), len(steps))
            for cause in range(survival.n_causes)
        ]
    )
    exposed = np.maximum(at_risk(survival, weights, steps), events.sum(axis=0))
    curves = _chained(events / np.maximum(exposed, 1e-300))
    return curves[:, np.searchsorted(steps, times, "right") - 1]


def averaged_curves(hazards: Hazards, dataset: Dataset, weights: Floats, times: Floats) -> Floats:
    """The rows' curves averaged with `weights` (K, n): (1 + n_causes, n_times).

    Where there are risk sets, each step is averaged over them as the observed one is. Late entry,
    or censoring that depends on the covariates, then moves both curves alike.
    """
    survival, curves = dataset.of(Survival), class_curves(hazards, dataset, times)

    def summed(values: Floats) -> Floats:
        return np.einsum("kn,...ktn->...t", weights, values)

    if survival.censoring != "right":
        totals = np.concatenate([summed(curves.survival)[None], summed(curves.incidence)])
        return totals / max(weights.sum(), 1e-300)
    exposed = survival.time > times[:-1, None]
    if survival.entry is not None:
        exposed &= survival.entry < times[1:, None]
    falls = np.diff(curves.incidence, axis=-2)
    steps = -np.diff(np.log(np.maximum(curves.survival, 1e-300)), axis=-2)
    # A small stratum's jumps are large, and it is they that add up to the observed events.
    if len(survival.strata_names) < MANY_STRATA:
        steps = -np.expm1(-steps)
    chances = summed(falls * (exposed * steps / np.maximum(falls.sum(axis=0), 1e-300)))
    chances /= np.maximum(exposed @ weights.sum(axis=0), 1e-300)
    return _chained(np.pad(chances, [(0, 0), (1, 0)]))
