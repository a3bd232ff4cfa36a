"""Judge a fit's predictions of events, on other subjects or by cross-validation."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from semimix_cli.arrays import Floats, Integers, groups
from semimix_cli.chi_square import normal_limit
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.loaded import Loaded
from semimix_cli.data.loading import load_new_data
from semimix_cli.data.request import TableGiven
from semimix_cli.errors import InputError
from semimix_cli.inference.fit import find_fit
from semimix_cli.inference.probability_limits import logit_limits
from semimix_cli.inference.variance import few_clusters, score_products
from semimix_cli.latent.build import build
from semimix_cli.outcomes.outcome import settled_spec
from semimix_cli.output.status import FAILED_STATUSES
from semimix_cli.output.validation import Measure, RiskGroup, Validation
from semimix_cli.parallel.runner import Runner
from semimix_cli.prediction.scores import Outcomes, Score
from semimix_cli.records import Notice
from semimix_cli.spec.schema import Spec
from semimix_cli.words import counted
from semimix_cli.workflow.fitted import Fitted
from semimix_cli.workflow.fitting import plan_of
from semimix_cli.workflow.forecast import check_unit_of_visits
from semimix_cli.workflow.held_out import Forecaster, assign_folds

_FOLDS = 10
_GROUPS = 5  # of predicted risk
_FEW_EVENTS = 20
_SHARES = ("auc", "brier", "observed", "expected", "auc_without_visits", "brier_without_visits")


@dataclass(frozen=True)
class Trial:
    landmarks: tuple[float, ...]
    horizons: tuple[float, ...]  # after each landmark
    data: TableGiven | None = None  # None stands for cross-validation
    visits: TableGiven | None = None
    folds: int | None = None
    seed: int | None = None
    level: float | None = None

    def __post_init__(self) -> None:
        if not (self.landmarks and self.horizons and self.horizons[0] > 0):
            raise InputError("Give --horizons above 0: the times after a landmark to predict to.")
        if self.data is None and self.visits is not None:
            raise InputError("--visits are those of the subjects in --data. Give that too.")
        if self.data is not None and (self.folds or self.seed is not None):
            raise InputError("--folds and --seed are for cross-validation, not for --data.")


def _check(spec: Spec, dataset: Dataset) -> None:
    if spec.follow_up is None:
        raise InputError(
            f"`semimix validate` scores predictions of events, and model {spec.model} has none."
        )
    if not spec.follow_up.is_timed:
        raise InputError(
            "`semimix validate` needs right-censored times: intervals do not say who failed by a "
            "horizon."
        )
    if dataset.subject is not None:
        raise InputError("`semimix validate` needs one row for each subject, and these ids repeat.")
    if dataset.has_undated_visits:
        raise InputError(
            "The visits have no numeric times, so those after a landmark cannot be left out."
        )


def _without_visits(spec: Spec, loaded: Loaded) -> Dataset:
    assert loaded.dataset.follow_up is not None
    return Dataset.assembled(spec, loaded.cohort, [loaded.dataset.follow_up])


def predicted_risks(
    fitted: Fitted, trial: Trial, scored: Loaded, folds: Integers | None, runner: Runner
) -> Floats:
    """By the fit, and then by any Cox model of its covariates alone."""
    spec, times = fitted.spec, (trial.landmarks, trial.horizons)
    rivals = [(Forecaster(spec, fitted.fit, *times), scored.dataset)]
    if spec.visits and spec.follow_up:
        plain = spec.follow_up.alone(spec)
        model = build(plain, _without_visits(plain, fitted.loaded))
        fit = find_fit(model, plan_of(plain, model.space), runner)
        rivals.append((Forecaster(plain, fit, *times), _without_visits(plain, scored)))
    if folds is None:
        return np.array([forecaster.risks(dataset) for forecaster, dataset in rivals])
    return np.array([each.cross_validated(dataset, folds, runner) for each, dataset in rivals])


def scores_of(outcomes: Outcomes, risks: Floats, cause: int, folds: Integers) -> dict[str, Score]:
    """`risks` has a row for the fit, and may have one for the covariates alone."""
    auc, brier = outcomes.auc(risks[0], cause, folds), outcomes.brier(risks[0], cause)
    observed, expected = outcomes.mean(outcomes.cause == cause), outcomes.expected(risks[0])
    scores = {"auc": auc, "brier": brier, "observed": observed, "expected": expected}
    if expected.value > 0:
        scores["observed_over_expected"] = observed / expected
    scores["calibration_slope"] = outcomes.slope(risks[0], cause)
    for plain in risks[1:]:
        other_auc, other_brier = outcomes.auc(plain, cause, folds), outcomes.brier(plain, cause)
        scores |= {"auc_without_visits": other_auc, "auc_gain": auc - other_auc}
        scores |= {"brier_without_visits": other_brier, "brier_gain": other_brier - brier}
    return scores


class _Scorer:
    def __init__(self, dataset: Dataset, folds: Integers, found: Validation) -> None:
        assert dataset.follow_up is not None
        self.follow_up = dataset.follow_up
        self.dataset = dataset
        self.folds = folds
        self.found = found
        self.z = normal_limit(found.level, few_clusters(dataset))

    def _outcomes(self, rows: Integers, end: float) -> Outcomes:
        time, event = self.follow_up.time[rows], self.follow_up.event[rows]
        return Outcomes(time, event, self.dataset.weights[rows], end)

    def _counts(self, rows: Integers, outcomes: Outcomes, cause: int) -> dict[str, Any]:
        copies = self.dataset.copies[rows]
        return {"n_at_risk": int(copies.sum()), "n_events": int(copies @ (outcomes.cause == cause))}

    def _interval(self, name: str, score: Score, rows: Integers) -> dict[str, Any]:
        influence, value = np.zeros((1, self.dataset.n_rows)), score.value
        influence[0, rows] = score.influence
        se = float(np.sqrt(score_products(influence, self.dataset).item()))
        if not (np.isfinite(value) and se > 1e-12):
            known = value if np.isfinite(value) else None
            return {"measure": name, "estimate": known, "se": None, "lower": None, "upper": None}
        lower, upper = value - self.z * se, value + self.z * se
        if name in _SHARES:
            (lower,), (upper,) = logit_limits(np.array([value]), np.array([self.z * se]))
        elif name == "observed_over_expected":
            lower, upper = value * np.exp(np.array([-self.z, self.z]) * se / value)
        return {"measure": name, "estimate": value, "se": se, "lower": lower, "upper": upper}

    def _groups(
        self, rows: Integers, risks: Floats, end: float, cause: int
    ) -> Iterator[dict[str, Any]]:
        cuts = np.quantile(risks, np.arange(1, _GROUPS) / _GROUPS)
        for _, own in groups(np.searchsorted(cuts, risks)):
            outcomes = self._outcomes(rows[own], end)
            observed = (
                outcomes.mean(outcomes.cause == cause)
                if outcomes.is_known
                else Score(np.nan, 0 * risks[own])
            )
            counts = self._counts(rows[own], outcomes, cause)
            yield (
                counts
                | self._interval("observed", observed, rows[own])
                | {"expected": outcomes.expected(risks[own]).value}
            )

    def add(self, landmark: float, horizon: float, cause: int, risks: Floats) -> None:
        causes, at_risk = list(self.dataset.event_counts), self.follow_up.at_risk_after(landmark)
        label = causes[cause - 1] if len(causes) > 1 else None
        window: dict[str, Any] = {"landmark": landmark, "horizon": horizon, "cause": label}
        where = f"From {landmark:g} to {(end := landmark + horizon):g}" + (
            f", for {label}" if label else ""
        )

        def warn(code: str, message: str) -> None:
            self.found.warnings.append(Notice(code=code, message=f"{where}: {message}."))

        rows = np.flatnonzero(at_risk & np.isfinite(risks).all(axis=0))
        if n_lost := int(at_risk.sum()) - len(rows):
            reason = "as when the fit without their fold fails"
            warn("not_predicted", f"{counted(n_lost, 'subjects')} got no prediction, {reason}")
        if not len(rows):
            warn("not_scored", "nobody is at risk at the landmark")
            return
        outcomes, risks = self._outcomes(rows, end), risks[:, rows]
        counts = self._counts(rows, outcomes, cause)
        if not (outcomes.is_known and 0 < counts["n_events"] < counts["n_at_risk"]):
            warn("not_scored", "there is no event, or nobody is followed beyond the horizon")
            return
        if counts["n_events"] < _FEW_EVENTS:
            warn("few_events", f"the intervals rest on {counted(counts['n_events'], 'events')}")
        with np.errstate(invalid="ignore"):  # no fold may hold both a case and another
            scores = scores_of(outcomes, risks, cause, self.folds[rows])
        for name, score in scores.items():
            self.found.scores.append(
                Measure(**window, **counts, **self._interval(name, score, rows))
            )
        for group in self._groups(rows, risks[0], end, cause):
            self.found.calibration.append(RiskGroup(**window, **group))


def validation(fitted: Fitted, trial: Trial, runner: Runner) -> Validation:
    spec, result, scored = fitted.spec, fitted.result, fitted.loaded
    _check(spec, scored.dataset)
    found = Validation(model=result.model, status=result.status, level=trial.level or result.level)
    if result.status in FAILED_STATUSES:
        return found
    if trial.landmarks[-1] > 0:
        check_unit_of_visits(result, "--landmarks")
    folds = None
    if trial.data is None:
        count, seed = trial.folds or _FOLDS, spec.fit.seed if trial.seed is None else trial.seed
        folds = assign_folds(scored.dataset, count, seed)
        found = found.model_copy(update={"folds": count, "seed": seed})
    else:
        spec = settled_spec(spec, fitted.model.structure.blueprint)
        scored = load_new_data(spec, result.data.coding, trial.data, trial.visits, outcomes=True)
        _check(spec, scored.dataset)
        if silent := [visits.name for visits in scored.dataset.visits if not len(visits.subject)]:
            raise InputError(f"The other subjects have no {silent[0]}. Give them with --visits.")
        found.warnings.extend(scored.notices)
    risks = predicted_risks(fitted, trial, scored, folds, runner)
    scorer = _Scorer(
        scored.dataset, np.zeros(scored.dataset.n_rows, int) if folds is None else folds, found
    )
    for (start, landmark), (step, horizon) in product(
        *map(enumerate, (trial.landmarks, trial.horizons))
    ):
        for cause in range(risks.shape[2]):
            scorer.add(landmark, horizon, cause + 1, risks[:, start, cause, step])
    if not found.scores:
        raise InputError(
            *(notice.message for notice in found.warnings),
            "Choose other --landmarks or --horizons.",
        )
    return found
