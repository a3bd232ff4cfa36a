"""Every model's log-likelihood, straight from its definition and the published result."""

from functools import cache
from itertools import product

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import log_softmax, logsumexp

from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.hazards import Hazards


def _name(*words):
    return ".".join(str(word) for word in words if word not in ("", None))


def _linear(values, prefix, section, table, number):
    total = np.zeros(len(table))
    for column in (c for c in section.covariates if c not in getattr(section, "time_varying", ())):
        own = number if column in getattr(section, "by_class", ()) else None
        total += values[_name(prefix, own, column)] * table[column].to_numpy()
    return total


def _varying(study, values, cause, times):
    """What the effects that change add to each subject's predictor at each time: (n, n_times)."""
    prefix = _name("delta1" if study.spec.model == "joint" else "beta", cause)
    total = np.zeros((len(study.subjects), len(times)))
    for column, cuts in study.spec.survival.time_varying.items():
        own = {
            n.removeprefix(f"{prefix}.{column}."): v
            for n, v in values.items()
            if n.startswith(f"{prefix}.{column}.")
        }
        if isinstance(cuts, list):
            effect = np.array(list(own.values()))[(np.reshape(times, (-1, 1)) > cuts).sum(axis=1)]
        else:
            knots = [float(label.removeprefix("at")) for label in own]
            curve = CubicSpline(knots, list(own.values()), bc_type="natural")
            effect = curve(np.clip(times, knots[0], knots[-1]))
        total += np.outer(
            study.subjects[column] - study.result.baseline[0].at.get(column, 0), effect
        )
    return total


def weights_of(study):
    survival, weights = study.spec.survival, np.ones(len(study.subjects))
    for column in (survival.frequency_weights, survival.sampling_weights) if survival else ():
        weights = weights * (study.subjects[column].to_numpy() if column else 1)
    return weights


def _strata(study):
    columns = study.spec.survival.strata
    return study.subjects[columns[0]].to_numpy() if columns else np.full(len(study.subjects), None)


def _baseline(study, time, cause=None, number=None, values=None):
    """The cumulative baseline at each subject's time, and its jump or its slope there."""
    cumulative, rate = np.zeros((2, len(time)))
    for curve in study.result.baseline:
        if curve.cause != cause or curve.latent_class not in (None, number):
            continue
        rows = _strata(study) == curve.stratum
        heights = np.array([np.inf if value is None else value for value in curve.value])
        if study.spec.survival.time_varying:
            jumps = np.diff(heights, prepend=0) * np.exp(_varying(study, values, cause, curve.time))
            cumulative[rows] = np.where(time[:, None] >= curve.time, jumps, 0).sum(axis=1)[rows]
            rate[rows] = np.where(time[:, None] == curve.time, jumps, 0).sum(axis=1)[rows]
        elif curve.shape == "step":
            heights, passed = (
                np.append(0, heights),
                np.searchsorted(curve.time, time[rows], "right"),
            )
            cumulative[rows], rate[rows] = heights[passed], np.diff(heights, prepend=0)[passed]
        else:
            cumulative[rows] = np.interp(time[rows], curve.time, heights)
            piece = np.clip(np.searchsorted(curve.time, time[rows]) - 1, 0, len(heights) - 2)
            rate[rows] = (np.diff(heights) / np.diff(curve.time))[piece]
    return cumulative, rate


def _predictor(study, values, cause=None, number=1):
    prefix = _name("delta1" if study.spec.model == "joint" else "beta", cause)
    offset = values.get(_name("log_hr", cause, number), 0)
    offset += values.get(f"theta.{number}", 0) * values.get(_name("delta0", cause), 0)
    offset += values.get(_name("frailty", cause), 0)
    return offset + _linear(values, prefix, study.spec.survival, study.subjects, number)


def log_survival(study, z):
    return -np.log1p(z) if study.spec.model == "proportional_odds" else -z


def _period_starts(study):
    """For each subject, a time at which the baseline has not yet made its last rise."""
    section, time = study.spec.survival, study.subjects.time.to_numpy()
    if study.result.loglik_kind != "piecewise":
        return time * (1 - 1e-12)
    entries = study.subjects.entry if section.entry else [0]
    recorded = np.unique([*time, *entries])
    return recorded[np.searchsorted(recorded, time) - 1]


def _infinite_values(study, cause):
    """The result shows them as null, but the causes share the last fall by their ratios."""
    hazards, survival = Hazards(study.fitted.population), study.loaded.dataset.of(Survival)
    index = study.spec.survival.causes.index(cause)
    centred = hazards.baseline.cumulative(index, survival.strata, survival.time)[0]
    return centred * np.exp(hazards.log_risks_at()[index, 0])


def _grouped_events(study, values, number):
    """The fall in survival over each subject's last period, times the share of their cause."""
    section, subjects = study.spec.survival, study.subjects
    before, after, own = np.zeros((3, len(subjects)))
    for cause in section.causes or [None]:
        risk = np.exp(_predictor(study, values, cause, number))
        low = _baseline(study, _period_starts(study), cause, number, values)[0] * risk
        high = _baseline(study, subjects.time.to_numpy(), cause, number, values)[0] * risk
        if cause and np.isinf(high).any():
            high = np.where(np.isinf(high), _infinite_values(study, cause) * risk, high)
        before, after = before + low, after + high
        own = np.where(subjects[section.event] == cause, high - low, own)
    fall = np.exp(log_survival(study, before)) - np.exp(log_survival(study, after))
    return np.log(fall * (own / (after - before) if section.causes else 1))


@cache
def _are_grouped(study):
    """Under delayed entry, events that empty any risk set but the last keep Breslow's term."""
    section, subjects = study.spec.survival, study.subjects
    failed = subjects[section.event].isin(section.causes or [1]).to_numpy()
    grouped = failed & (study.result.ties == "grouped")
    if not section.entry or study.result.loglik_kind == "piecewise":
        return grouped
    time, entry, strata = subjects.time.to_numpy(), subjects.entry.to_numpy(), _strata(study)
    for stratum, moment in set(zip(strata[grouped], time[grouped], strict=True)):
        later = (strata == stratum) & ((time > moment) | ((time == moment) & ~failed))
        if later.any() and not (later & (entry < moment)).any():
            grouped[(strata == stratum) & (time == moment)] = False
    return grouped


def _between_inspections(study, values, number, at_entry):
    """The fall in survival over each subject's interval, or the density at an exact time."""
    section, subjects = study.spec.survival, study.subjects
    left, right = interval_ends(study)
    is_exact = right - left < 1e-9
    entry = subjects.entry.to_numpy() if section.entry else 0.0
    left, right = (entry, np.inf + 0 * left) if at_entry else (np.maximum(left, entry), right)
    if study.spec.model == "cure" and number == 1:
        return np.where(np.isfinite(right), -np.inf, 0)
    risk = np.exp(_predictor(study, values, None, number))
    (low, _), (high, rate) = (_baseline(study, end, None, number) for end in (left, right))
    high[np.isinf(right)] = np.inf
    for curve in study.result.baseline if study.spec.model == "cure" else ():
        for value, end in ((low, left), (high, right)):
            value[(_strata(study) == curve.stratum) & (end > curve.time[-1])] = np.inf
    before, after = (np.exp(log_survival(study, value * risk)) for value in (low, high))
    density = rate * risk * after ** (2 if study.spec.model == "proportional_odds" else 1)
    return np.log(np.where(is_exact & (not at_entry), density, before - after))


@np.errstate(all="ignore")
def _follow_up(study, values, number, at_entry):
    section, subjects = study.spec.survival, study.subjects
    if section.censoring != "right":
        return _between_inspections(study, values, number, at_entry)
    time = subjects[section.entry if at_entry else section.time].to_numpy()
    total = np.zeros(len(subjects))
    for cause in section.causes or [None]:
        failed = (subjects[section.event] == (cause or 1)).to_numpy() & (not at_entry)
        if study.spec.model == "cure" and number == 1:
            return np.where(failed, -np.inf, 0)
        eta = _predictor(study, values, cause, number)
        cumulative, rate = _baseline(study, time, cause, number, values)
        surviving = log_survival(study, cumulative * np.exp(eta))
        log_hazard = np.log(np.where(failed, rate, 1)) + eta
        if study.spec.model == "proportional_odds":
            log_hazard += surviving
        total += surviving + np.where(failed, log_hazard, 0)
    if not at_entry:
        total = np.where(_are_grouped(study), _grouped_events(study, values, number), total)
    for curve in study.result.baseline if study.spec.model == "cure" else ():
        total[(_strata(study) == curve.stratum) & (time >= curve.time[-1]) & ~failed] = -np.inf
    return total


@cache
def _merged(study):
    return study.visits.merge(study.subjects, on="id")


def _answers(study, values, number):
    visits = _merged(study)
    trait = values.get(f"theta.{number}", 0)
    trait += _linear(values, "effect", study.spec.items, visits, number)
    for term, effect in values.get("effects", {}).items():
        trait = trait + effect * (1 if term == "intercept" else visits[term].to_numpy())
    by_visit = np.zeros(len(visits))
    for name, scale in study.spec.items.all_scales.items():
        later = range(2, len(scale.levels) + 1)
        a = np.array([0, *(values[_name("a", name, level)] for level in later)])
        phi = np.array([0, *(values[_name("phi", name, level)] for level in later[:-1]), 1])
        for item in scale.columns:
            loading = values.get(f"loading.{item}", values.get(f"loading.{name}", 1))
            location = values.get(f"b.{item}", 0) + loading * trait
            for column in study.spec.items.by_item.get(item, ()):
                location = location + values[f"by_item.{item}.{column}"] * visits[column].to_numpy()
            log_chances = log_softmax(a + np.outer(location, phi), axis=1)
            chosen = visits[item].to_numpy()[:, None] == np.array(scale.levels, dtype=float)
            by_visit += (log_chances * chosen).sum(axis=1)
    return np.bincount(visits.id, by_visit, len(study.subjects))


def _log_priors(study, values, numbers):
    logits = np.zeros((len(numbers), len(study.subjects)))
    for row, number in zip(logits, numbers, strict=True):
        prefix = "incidence" if study.spec.model == "cure" else f"membership.{number}"
        if f"pi.{number}" in values:
            row += np.log(values[f"pi.{number}"])
        elif number > 1:
            row += values[f"{prefix}.intercept"]
            if study.spec.membership:
                row += _linear(values, prefix, study.spec.membership, study.subjects, number)
    return log_softmax(logits, axis=0)


def _mixture(study, values):
    spec = study.spec
    numbers = range(1, (2 if spec.model == "cure" else spec.classes) + 1)
    priors = joint = _log_priors(study, values, numbers)
    if spec.items:
        joint = joint + [_answers(study, values, number) for number in numbers]
    if spec.survival:
        joint = joint + [_follow_up(study, values, number, False) for number in numbers]
    by_subject = logsumexp(joint, axis=0)
    if spec.survival and spec.survival.entry:
        entered = priors + [_follow_up(study, values, number, True) for number in numbers]
        by_subject -= logsumexp(entered, axis=0)
    return by_subject @ weights_of(study)


def _partial(study, values):
    return sum(_partial_of(study, values, cause) for cause in study.spec.survival.causes or [None])


def _partial_of(study, values, cause):
    section, subjects = study.spec.survival, study.subjects
    copies = subjects[section.frequency_weights] if section.frequency_weights else 1
    rows = np.repeat(np.arange(len(subjects)), copies)
    weight = np.asarray(weights_of(study) / copies)[rows]
    eta, strata = _predictor(study, values, cause)[rows], _strata(study)[rows]
    time, failed = (
        subjects.time.to_numpy()[rows],
        subjects[section.event].to_numpy()[rows] == (cause or 1),
    )
    entry = subjects.entry.to_numpy()[rows] if section.entry else -np.inf
    total = 0
    for stratum, moment in set(zip(strata[failed], time[failed], strict=True)):
        now = eta + _varying(study, values, cause, np.array([moment]))[rows, 0]
        risk = weight * np.exp(now)
        total += (weight * now)[failed & (strata == stratum) & (time == moment)].sum()
        at_risk = (strata == stratum) & (entry < moment) & (moment <= time)
        tied = at_risk & failed & (time == moment)
        gone = np.arange(tied.sum()) / tied.sum() * (study.result.ties == "efron")
        total -= weight[tied].mean() * np.log(risk[at_risk].sum() - gone * risk[tied].sum()).sum()
    return total


def interval_ends(study):
    """Each subject's (left, right]. An exact time is a very short interval."""
    subjects = study.subjects
    if study.spec.survival.censoring == "current_status":
        happened = subjects.happened == 1
        return np.where(happened, -1, subjects.seen), np.where(happened, subjects.seen, np.inf)
    left, right = subjects.left.to_numpy(), subjects.right.fillna(np.inf).to_numpy()
    return np.where(left == right, left * (1 - 1e-12), left), right


def interval_exposures(study, values):
    """Λ exp(η) at each subject's two ends, and exp(η)."""
    risk, (left, right) = np.exp(_predictor(study, values)), interval_ends(study)
    with np.errstate(invalid="ignore"):
        low, high = (_baseline(study, end)[0] * risk for end in (left, right))
    return low, np.where(np.isinf(right), np.inf, high), risk


def _interval(study, values):
    low, high, _ = interval_exposures(study, values)
    mass = np.exp(log_survival(study, low)) - np.exp(log_survival(study, high))
    return np.log(mass) @ weights_of(study)


def _logistic(study, values):
    """Without the penalty. The curves are read from their published points."""
    logit = values["intercept"] + _linear(values, "beta", study.spec.response, study.subjects, 1)
    for column, curve in study.result.smooths.items():
        logit += CubicSpline(curve.x, curve.estimate, bc_type="natural")(study.subjects[column])
    return (study.subjects.y * logit - np.logaddexp(0, logit)).sum()


def slow_loglik(study, values):
    """At the fitted baseline, and at these values of the named parameters."""
    spec = study.spec
    if spec.response:
        return _logistic(study, values)
    if spec.survival and spec.survival.has_turnbulls_baseline(spec):
        return _interval(study, values)
    return (_partial if study.result.loglik_kind == "partial" else _mixture)(study, values)


@np.errstate(all="ignore")
def _current_follow_up(study, values, number, at_entry):
    """Event time by event time, with the hazard following the trait."""
    section, subjects, effects = study.spec.survival, study.subjects, values["effects"]
    time = subjects[section.entry if at_entry else section.time].to_numpy()
    origin = subjects.entry.to_numpy() if study.spec.items.time_origin == "entry" else 0
    start = values.get(f"theta.{number}", 0) + effects["intercept"]
    start = start + _linear(values, "effect", study.spec.items, subjects.assign(month=0), number)
    slope = values.get(f"effect.{number}.month", values.get("effect.month")) + effects.get(
        "month", 0
    )
    before, last, own = np.zeros((3, len(subjects)))
    for curve in study.result.baseline:
        cause, rows = curve.cause, _strata(study) == curve.stratum
        plain = _linear(values, _name("delta1", cause), section, subjects, number)
        times = np.array(curve.time)[:, None]
        values_at = [np.inf if value is None else value for value in curve.value]
        jumps = np.minimum(np.diff(values_at, prepend=0), 1e60)[:, None]
        rises = jumps * np.exp(
            plain + values[_name("delta0", cause)] * (start + slope * (times - origin))
        )
        before += np.where(rows & (times < time), rises, 0).sum(axis=0)
        last += (final := np.where(rows & (times == time), rises, 0).sum(axis=0))
        own += final * (subjects[section.event] == (cause or 1)).to_numpy() * (not at_entry)
    exact = np.where(own > 0, np.log(own), 0) - last
    grouped = np.log(-np.expm1(-last) * own / last)
    return np.where(_are_grouped(study) & (own > 0), grouped, exact) - before


def slow_loglik_with_effects(study, values, spacing=0.45):
    """By the trapezoidal rule on one fixed grid, in the reported effects."""
    spec, terms = study.spec, study.result.random
    deviations = np.array([values[f"sd.trait.{term}"] for term in terms])
    correlation = values.get(f"cor.trait.intercept.trait.{terms[-1]}", 0)
    covariance = np.outer(deviations, deviations) * np.where(np.eye(len(terms)), 1, correlation)
    points = np.array(list(product(np.arange(-5.4, 5.5, spacing), repeat=len(terms))))
    points = points[(points**2).sum(axis=1) < 30]
    priors = _log_priors(study, values, numbers := range(1, spec.classes + 1))
    follow_up = _current_follow_up if study.result.association == "current" else _follow_up
    whole, entered = [], []
    for point, log_weight in zip(points, log_softmax(-(points**2).sum(axis=1) / 2), strict=True):
        effects = dict(zip(terms, np.linalg.cholesky(covariance) @ point, strict=True))
        given = values | {"effects": effects}
        for cause in (
            (spec.survival.causes or [None]) if study.result.association == "shared" else ()
        ):
            slopes = [values.get(_name("association", cause, "trait", term)) for term in terms]
            slopes[0] = values.get(_name("delta0", cause), slopes[0])
            given[_name("frailty", cause)] = np.dot(slopes, list(effects.values()))
        for number, prior in zip(numbers, priors + log_weight, strict=True):
            whole.append(prior + _answers(study, given, number))
            if spec.survival:
                whole[-1] += follow_up(study, given, number, False)
            has_entry = spec.survival and spec.survival.entry
            entered.append(prior + follow_up(study, given, number, True) if has_entry else prior)
    return (logsumexp(whole, axis=0) - logsumexp(entered, axis=0)) @ weights_of(study)
