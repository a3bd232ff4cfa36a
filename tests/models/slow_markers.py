"""The log-likelihood with markers, by the trapezoidal rule over all the reported effects at once.

Arrays have a row for each point of the grid.
"""

from itertools import product

import numpy as np
from scipy import stats
from scipy.special import expit, log_softmax, logsumexp
from slow_likelihood import (
    _answers,
    _are_grouped,
    _linear,
    _log_priors,
    _merged,
    _name,
    weights_of,
)

from semimix_cli.outcomes.markers.fitted import FittedMarker

_DENSITIES = {
    "binary": lambda y, eta: stats.bernoulli.logpmf(y, expit(eta)),
    "count": lambda y, eta: stats.poisson.logpmf(y, np.exp(eta)),
}


def _grid(values, spacing):
    """Each effect by its name, and the points' log weights."""
    names = [name.removeprefix("sd.") for name in values if name.startswith("sd.")]
    covariance = np.eye(len(names))
    for (i, first), (j, second) in product(enumerate(names), repeat=2):
        correlation = values.get(f"cor.{first}.{second}", values.get(f"cor.{second}.{first}", 1))
        covariance[i, j] = correlation * values[f"sd.{first}"] * values[f"sd.{second}"]
    points = np.array(list(product(np.arange(-5.4, 5.5, spacing), repeat=len(names))))
    points = points[(points**2).sum(axis=1) < 30]
    effects = (points @ np.linalg.cholesky(covariance).T).T[..., None]
    return dict(zip(names, effects, strict=True)), log_softmax(-(points**2).sum(axis=1) / 2)


def _mean(study, values, effects, marker, table, number):
    prefix = f"mean.{marker.name}"
    mean = values[_name(prefix, number if study.spec.classes > 1 else None, "intercept")]
    mean = mean + _linear(values, prefix, marker, table, number)
    own = (effects.get(f"{marker.name}.{term}", 0) for term in ("intercept", "month"))
    return mean + next(own) + next(own) * table.month.to_numpy()


def _markers(study, values, effects, number):
    total = 0
    for index, marker in enumerate(study.spec.markers.each):
        visits = _merged(study).dropna(subset=marker.name)
        y, eta = (
            visits[marker.name].to_numpy(),
            _mean(study, values, effects, marker, visits, number),
        )
        if marker.family == "gaussian":
            spline = FittedMarker(study.fitted.population, index).modelled
            transform = {"log": np.log, "sqrt": np.sqrt, "spline": spline}.get(
                marker.transform, np.copy
            )
            inside = np.clip(y, y.min() + 2e-7, y.max() - 2e-7)
            slope = (transform(inside + 1e-7) - transform(inside - 1e-7)) / 2e-7
            terms = stats.norm.logpdf(transform(y), eta, values[f"sigma.{marker.name}"])
            terms += np.log(slope)
        else:
            terms = _DENSITIES[marker.family](y, eta)
        total = total + terms @ (visits.id.to_numpy()[:, None] == study.subjects.id.to_numpy())
    return total


def _items(study, values, effects, number):
    levels, places = np.unique(effects.get("trait.intercept", [0]), return_inverse=True)
    given = (values | {"effects": {"intercept": level}} for level in levels)
    return np.array([_answers(study, each, number) for each in given])[places.ravel()]


def _log_risk(study, values, effects, number, cause, time):
    section, subjects = study.spec.survival, study.subjects
    delta0 = values.get(_name("delta0", cause), 0)
    eta = _linear(values, _name("delta1", cause), section, subjects, number)
    eta = eta + values.get(_name("log_hr", cause, number), 0)
    eta = eta + delta0 * (values.get(f"theta.{number}", 0) + effects.get("trait.intercept", 0))
    for name, effect in effects.items():
        eta = eta + values.get(_name("association", cause, name), 0) * effect
    now = subjects.assign(month=time - (subjects.entry if section.entry else 0))
    for marker in study.spec.markers.each if section.association == "current" else ():
        first = values[
            _name("mean", marker.name, 1 if study.spec.classes > 1 else None, "intercept")
        ]
        mean = _mean(study, values, effects, marker, now, number)
        eta = eta + values[_name("association", cause, marker.name)] * (mean - first)
    return eta


@np.errstate(all="ignore")
def _follow_up(study, values, effects, number, at_entry):
    section, subjects = study.spec.survival, study.subjects
    end, before, last, own = subjects[section.entry if at_entry else "time"].to_numpy(), 0, 0, 0
    for curve in study.result.baseline:
        start, later = (_log_risk(study, values, effects, number, curve.cause, t) for t in (0, 1))
        failed = (subjects[section.event] == (curve.cause or 1)).to_numpy() & (not at_entry)
        times, jumps = np.array(curve.time), np.diff(curve.value, prepend=0)
        if section.association == "current":
            rises = (
                j * (t < end) * np.exp((later - start) * t)
                for t, j in zip(times, jumps, strict=True)
            )
            before = before + np.exp(start) * sum(rises)
        else:
            before = before + np.exp(start) * (jumps @ (times[:, None] < end))
        final = jumps @ (times[:, None] == end) * np.exp(start + (later - start) * end)
        last, own = last + final, own + final * failed
    exact, grouped = np.where(own > 0, np.log(own), 0) - last, np.log(-np.expm1(-last) * own / last)
    return np.where(_are_grouped(study) & (own > 0), grouped, exact) - before


def slow_loglik_with_markers(study, values, spacing=0.42):
    spec, (effects, log_weights) = study.spec, _grid(values, spacing)
    numbers, whole, entered = range(1, spec.classes + 1), [], []
    for number, prior in zip(numbers, _log_priors(study, values, numbers), strict=True):
        prior = prior + log_weights[:, None]
        given = study, values, effects, number
        whole.append(prior + _markers(*given) + (_items(*given) if spec.items else 0))
        whole[-1] += _follow_up(*given, False) if spec.survival else 0
        has_entry = spec.survival and spec.survival.entry
        entered.append(prior + (_follow_up(*given, True) if has_entry else 0))
    return (logsumexp(whole, axis=(0, 1)) - logsumexp(entered, axis=(0, 1))) @ weights_of(study)
