"""The nonparametric bootstrap over subjects, or over clusters where there are any."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.likelihood import UndefinedError
from semimix_cli.engine.space import Hold
from semimix_cli.engine.step import InfeasibleError
from semimix_cli.errors import InputError
from semimix_cli.inference.fit import Fit, refit
from semimix_cli.inference.path import follow
from semimix_cli.parallel.runner import Runner

FEWEST_FOR_A_MEAN = 20  # resamples behind a calibration or a standard error


def fewest_for_percentiles(level: float) -> int:
    """Enough resamples to expect one in each tail."""
    return math.ceil(2 / (1 - level) - 1e-9)


def _drawn(copies: Floats, random: np.random.Generator) -> Integers:
    return random.multinomial(int(copies.sum()), copies / copies.sum())


def resample(dataset: Dataset, random: np.random.Generator) -> Dataset:
    """Draw with replacement. A row that is drawn several times gets a frequency weight."""
    copies = dataset.copies
    unit = dataset.unit
    if unit is None:
        counts = _drawn(copies, random)
    elif dataset.cluster is None and dataset.frequency is not None:
        # Each copy of a subject is drawn alone. A row with a lower frequency is in fewer of them.
        most = np.zeros(int(unit.max()) + 1)
        np.maximum.at(most, unit, copies)
        counts = random.binomial(_drawn(most, random)[unit], copies / most[unit])
    else:
        n_units = int(unit.max()) + 1
        draws = np.bincount(random.integers(n_units, size=n_units), minlength=n_units)
        counts = (copies * draws[unit]).astype(np.int64)
    rows = np.flatnonzero(counts)
    return replace(dataset.take(rows), frequency=counts[rows].astype(float))


@dataclass(frozen=True, eq=False)
class Resamples:
    """The refits that gave an answer, a row each."""

    values: Floats  # internal coordinates
    shown: Floats  # each reported parameter: infinite where so, NaN where undetermined
    statistics: Floats  # the LR statistic at the original estimate, for the names asked for
    n_failed: int

    @property
    def mostly_failed(self) -> bool:
        return self.n_failed > len(self.shown)

    def interval(self, column: int, level: float) -> tuple[float, float]:
        """The percentile interval. An undetermined estimate counts against both ends."""
        draws, tail = self.shown[:, column], (1 - level) / 2
        lower = np.quantile(np.where(np.isnan(draws), -np.inf, draws), tail, method="lower")
        upper = np.quantile(np.where(np.isnan(draws), np.inf, draws), 1 - tail, method="higher")
        return float(lower), float(upper)

    def calibration(self) -> Floats:
        """What each signed root's cut-off is multiplied by: a chi-square's mean would be 1."""
        return np.sqrt(self.statistics.mean(axis=0))


def _refit(shared: tuple[Fit, Any, Sequence[str], int], number: int) -> list[str] | None:
    """The draw as text, since a journal holds only JSON and some of these are infinite."""
    fit, estimate, tested, seed = shared
    space = fit.likelihood.space
    dataset = resample(fit.likelihood.dataset, np.random.default_rng([seed, number]))
    try:
        likelihood = fit.likelihood.on(dataset)
        again = refit(likelihood, fit.plan, likelihood.adopt(fit.values, estimate))
        if not again.identification.is_usable:
            return None
        statistics = []
        for quantity in (space.quantities[name] for name in tested):
            hold = Hold(quantity, quantity.value(fit.values))
            null = follow(likelihood, again.best, again.best.region, [hold], 1e-3)
            statistics.append(max(2 * (again.best.peak - null.peak), 0.0))
    except (InfeasibleError, InputError, UndefinedError):
        return None
    shown = space.shown(again.values) | dict.fromkeys(again.identification.undetermined, math.nan)
    for name, sign in again.identification.infinite.items():
        shown[name] = space.quantities[name].shown(sign * math.inf)
    return [repr(float(number)) for number in (*again.values, *shown.values(), *statistics)]


def bootstrap(fit: Fit, count: int, runner: Runner, tested: Sequence[str] = ()) -> Resamples:
    """Refit `count` resamples, each from the fit itself."""
    seed, space = fit.plan.seed, fit.likelihood.space
    # The estimates and the likelihood, to the last bit, stand for the data and the model.
    identity = (
        space.keys,
        fit.values.tolist(),
        fit.loglik,
        fit.plan,
        _units(fit.likelihood.dataset),
        tuple(tested),
    )
    key = hashlib.sha256(repr(identity).encode()).hexdigest()
    shared = (fit, fit.best.evaluation.estimate(), tested, seed)
    draws = runner.map(_refit, shared, range(count), "Resamples", resume_key=key)
    kept = [draw for draw in draws if draw is not None]
    ends = np.cumsum([space.size, len(space.quantities), len(tested)])
    table = np.array(kept, dtype=float).reshape(len(kept), ends[-1])
    values, shown, statistics = np.split(table, ends[:-1], axis=1)
    return Resamples(values, shown, statistics, count - len(kept))


def _units(dataset: Dataset) -> list[str]:
    columns = (dataset.cluster, dataset.subject, dataset.frequency)
    return [hashlib.sha256(b"" if c is None else c.tobytes()).hexdigest() for c in columns]
