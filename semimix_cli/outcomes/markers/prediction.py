"""A marker's expected value at the visits of new subjects."""

from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.latent.states import States
from semimix_cli.outcomes.markers.data import Markers
from semimix_cli.outcomes.markers.fitted import FittedMarker
from semimix_cli.outcomes.markers.plan import MarkersPlan
from semimix_cli.prediction.averages import Scenario, VisitMean
from semimix_cli.prediction.conditional import ByClass, Group, Prediction
from semimix_cli.prediction.draft import Draft
from semimix_cli.prediction.setting import Landmark, Setting
from semimix_cli.prediction.uncertainty import Estimate, Estimates
from semimix_cli.prediction.visits import AtVisits
from semimix_cli.terms.design import Design

_CELLS = 100_000  # states times visits, that are worked on together


def _limits(marker: FittedMarker, value: Floats, half: Floats) -> tuple[Floats, Floats]:
    if marker.family:
        return marker.family.limits(value, half)
    middle, half = marker.modelled(value), half * marker.transform.slope(value, marker.shape)
    lower, upper = (
        marker.transform.inverse(middle + side * half, marker.shape) for side in (-1, 1)
    )
    return marker.transform.within_range(lower), marker.transform.within_range(upper)


def _means(marker: FittedMarker, design: Design, states: States) -> ByClass:
    predictor = marker.series.predictor(design, states)
    eta, transform = marker.eta(predictor), marker.transform
    means, slopes = marker.family.mean(eta) if marker.family else (eta, np.ones(eta.shape))

    def add_slopes(weights: Floats, gradient: Floats) -> None:
        own, split = gradient[marker.span], marker.plan.n_leading
        own[split:] += marker.series.unit * predictor.mixed_scores(weights * slopes)
        own[1:split] -= transform.terms(
            transform.inverse((weights * means).sum(axis=0), marker.shape)
        )

    return ByClass(means, None, add_slopes, is_probability=False)


class MarkerMean(VisitMean):
    def __init__(self, plan: MarkersPlan, scenario: Scenario) -> None:
        super().__init__(scenario, scenario.dataset.of(Markers))
        self.index = [marker.name for marker in plan.markers].index(scenario.asked.mean or "")

    def by_state(self, group: Group, design: Design) -> ByClass:
        return _means(FittedMarker(group.population, self.index), design, group.states)


def _estimate(
    marker: FittedMarker,
    design: Design,
    prediction: Prediction,
    latent_class: int | None,
    setting: Setting,
) -> Estimate:
    """A transformed marker's mean is taken on the modelled scale, and then transformed back."""
    by_class, transform = _means(marker, design, prediction.group.states), marker.transform
    mean, se, unbounded = prediction.estimate(by_class, latent_class, setting.uncertainty)
    if setting.question.given is not None:  # the subject's own value, which their visits blur
        variance = prediction.estimate(
            ByClass((by_class.values - mean) ** 2, is_probability=False), latent_class, None
        )[0]
        se = np.sqrt(se**2 + variance)
    value = transform.within_range(transform.inverse(mean, marker.shape))
    return value, se / transform.slope(value, marker.shape), unbounded


def predict(plan: MarkersPlan, setting: Setting, landmark: Landmark | None) -> Draft:
    population, markers = setting.population, FittedMarker.every(setting.population)
    asked = AtVisits(setting, setting.loaded.dataset.of(Markers))
    rows = list(product(markers, setting.classes))
    found, subject = Estimates.blank(len(rows), len(asked.visits.subject)), asked.visits.subject
    n_states = population.blueprint.latent.for_predictions().states(0).size
    width = max(_CELLS // (n_states * (1 + population.blueprint.n_effects)), 8)
    for start in range(0, len(subject), width):
        visits = slice(start, start + width)
        group = Group(population, asked.known, subject[visits], is_spread=True)
        prediction = Prediction(group, landmark.condition(group) if landmark else None)
        design = asked.visits.columns.take(visits)
        for index, (marker, latent_class) in enumerate(rows):
            found.fill(index, visits, _estimate(marker, design, prediction, latent_class, setting))
    quantities: dict[str, list[Any]] = {
        "marker": [marker.plan.name for marker, _ in rows],
        "quantity": ["mean" if marker.transform.kind == "none" else "median" for marker, _ in rows],
    }
    quantities |= setting.class_column([latent_class for _, latent_class in rows])
    limits = [partial(_limits, marker) for marker, _ in rows]
    draft = asked.draft("Expected value of each marker", quantities, found, limits, landmark)
    note = "Intervals are for the mean of all subjects with these covariates."
    if setting.question.given is not None:
        note = "Intervals are for the subject's own underlying value, without measurement error."
    return replace(draft, are_probabilities=False, notes=[*draft.notes, note])
