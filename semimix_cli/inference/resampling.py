"""The nonparametric bootstrap over subjects, or over clusters where there are any."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.likelihood import Likelihood, Point, UndefinedError
from semimix_cli.engine.step import InfeasibleError
from semimix_cli.errors import InputError
from semimix_cli.inference.fit import Fit, refit
from semimix_cli.parallel.runner import Runner

FEWEST_FOR_A_MEAN = 20  # resamples behind a calibration or a standard error

# Numbers about these names, from the fit, a resample's likelihood and the fit's point in it.
Measure = Callable[[Fit, Likelihood, Point, Sequence[str]], list[float]]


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
    n_failed: int

    def interval(self, column: int, level: float) -> tuple[float, float]:
        """The percentile interval. An undetermined estimate counts against both ends."""
        draws, tail = self.shown[:, column], (1 - level) / 2
        lower = np.quantile(np.where(np.isnan(draws), -np.inf, draws), tail, method="lower")
        upper = np.quantile(np.where(np.isnan(draws), np.inf, draws), 1 - tail, method="higher")
        return float(lower), float(upper)


def mostly_failed(n_failed: int, count: int) -> bool:
    return 2 * n_failed > count


def _measured(shared: tuple[Fit, Any, Measure, Sequence[str]], number: int) -> list[str] | None:
    """The draw as text, since a journal holds only JSON and some of these are infinite."""
    fit, estimate, measure, names = shared
    dataset = resample(fit.likelihood.dataset, np.random.default_rng([fit.plan.seed, number]))
    try:
        likelihood = fit.likelihood.on(dataset)
        numbers = measure(fit, likelihood, likelihood.adopt(fit.values, estimate), names)
    except InfeasibleError, InputError, UndefinedError:
        return None
    return [repr(float(number)) for number in numbers]


def over_resamples(
    fit: Fit, measure: Measure, names: Sequence[str], count: int, runner: Runner
) -> Floats:
    """A row for each resample on which `measure` raised no error."""
    # The estimates and the likelihood, to the last bit, stand for the data and the model.
    identity = (
        fit.likelihood.space.keys,
        fit.values.tolist(),
        fit.loglik,
        fit.plan,
        _units(fit.likelihood.dataset),
        measure.__name__,
        tuple(names),
    )
    key = hashlib.sha256(repr(identity).encode()).hexdigest()
    shared = (fit, fit.best.evaluation.estimate(), measure, names)
    draws = runner.map(_measured, shared, range(count), "Resamples", resume_key=key)
    return np.array([draw for draw in draws if draw is not None], dtype=float)


def _estimates(fit: Fit, likelihood: Likelihood, start: Point, names: Sequence[str]) -> list[float]:
    space, again = likelihood.space, refit(likelihood, fit.plan, start)
    if not again.identification.is_usable:
        raise UndefinedError
    shown = space.shown(again.values) | dict.fromkeys(again.identification.undetermined, math.nan)
    for name, sign in again.identification.infinite.items():
        shown[name] = space.quantities[name].shown(sign * math.inf)
    return [*again.values, *(shown[name] for name in names)]


def bootstrap(fit: Fit, count: int, runner: Runner) -> Resamples:
    """Refit `count` resamples, each from the fit itself."""
    names, size = list(fit.likelihood.space.quantities), fit.likelihood.space.size
    table = over_resamples(fit, _estimates, names, count, runner).reshape(-1, size + len(names))
    return Resamples(table[:, :size], table[:, size:], count - len(table))


def _units(dataset: Dataset) -> list[str]:
    columns = (dataset.cluster, dataset.subject, dataset.frequency)
    return [hashlib.sha256(b"" if c is None else c.tobytes()).hexdigest() for c in columns]
