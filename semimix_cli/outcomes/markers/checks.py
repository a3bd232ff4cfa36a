"""Whether each marker follows its model, and whether its errors are independent.

A function of the errors with mean zero keeps that mean when it is averaged over a subject's
posterior, so each test is of such an average.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from semimix_cli.arrays import Floats, Integers, row_sums_by
from semimix_cli.checks.examined import Examined
from semimix_cli.data.completion import group_visits
from semimix_cli.data.dataset import Dataset
from semimix_cli.inference.moments import MomentTests
from semimix_cli.latent.states import States
from semimix_cli.outcomes.markers.data import Markers
from semimix_cli.outcomes.markers.fitted import FittedMarker
from semimix_cli.outcomes.markers.plan import MarkersPlan
from semimix_cli.output.report.checks import Check, Finding, findings_of

_ENOUGH_VALUES = 20_000  # to find a correlation of 0.03
_MOST_PAIRS = 12  # in a table
_FIT = (
    "marker_fit",
    "Marker fit",
    "A flagged course over time calls for the visit's time, or a curve in it, among the marker's "
    "covariates. Flagged skewness, or a spread that changes with the level, calls for another "
    "`transform`.",
)
_DEPENDENCE = (
    "between_measurements",
    "Dependence between measurements",
    "Given the random effects, the model takes all of a subject's measurements to be independent, "
    "and a count to have the variance of its mean. A flag calls for more random effects, or for "
    "robust intervals.",
)


class Residuals:
    """One marker's in each state, at every visit; zero where it has no value."""

    def __init__(
        self, marker: FittedMarker, data: Markers, states: States, posteriors: Floats
    ) -> None:
        self.marker, self.rows = marker, data.measured(marker.index)
        self.subject, self.weights = data.subject, posteriors.take(data.subject, axis=1)
        self.eta = marker.eta_at(data, slice(None), states)
        self.raw, self.variance = np.zeros((2, *self.eta.shape))
        found = marker.residuals(data.values[marker.index, self.rows], self.eta[:, self.rows])
        self.raw[:, self.rows], self.variance[:, self.rows] = found

    def mean(self, by_state: Floats) -> Floats:
        """Over the posterior."""
        return np.einsum("sv,sv->v", self.weights, by_state)

    def with_previous(self) -> Floats:
        """The product of each residual with the marker's one before, in the same subject."""
        visits = np.arange(len(self.subject))[self.rows]
        is_pair = np.diff(self.subject[visits]) == 0
        earlier = visits[:-1][is_pair]
        later = visits[1:][is_pair]
        products = np.zeros(self.raw.shape)
        products[:, later] = self.raw[:, earlier] * self.raw[:, later]
        return self.mean(products)


def sampled_residuals(examined: Examined) -> tuple[Integers, Dataset, list[Residuals]]:
    rows = examined.rows_for(len(examined.dataset.of(Markers).subject), _ENOUGH_VALUES)
    dataset, posterior = examined.dataset.take(rows), examined.states(rows, spread=True)
    markers = FittedMarker.every(examined.population)
    return rows, dataset, [Residuals(each, dataset.of(Markers), *posterior) for each in markers]


def _fit_moments(own: Residuals, data: Markers) -> Iterator[tuple[str, list[Floats]]]:
    name, raw = own.marker.plan.name, own.raw
    if len((windows := group_visits(data)).names) > 1:
        clock = (windows.codes - windows.codes.mean()) / windows.codes.std()
        yield f"course of {name} over time", [own.mean(raw) * clock**power for power in (1, 2, 3)]
    if own.marker.family is None:
        level = (own.eta - own.marker.plan.centre) / own.marker.series.unit
        yield f"spread of {name} by level", [own.mean((raw * raw - own.variance) * level)]
        yield f"skewness of {name}", [own.mean(raw * (raw * raw - 3))]


def _dependence_moments(
    every: list[Residuals], data: Markers
) -> Iterator[tuple[str, list[Floats]]]:
    for own in every:
        if data.repeat:
            yield f"{own.marker.plan.name} between visits", [own.with_previous()]
        if own.marker.family:
            yield f"dispersion of {own.marker.plan.name}", [own.mean(own.raw**2 - own.variance)]
    for own, other in combinations(every, 2):
        yield (
            f"{own.marker.plan.name} and {other.marker.plan.name}",
            [own.mean(own.raw * other.raw)],
        )


def checks(plan: MarkersPlan, examined: Examined) -> Iterator[Check]:
    rows, dataset, every = sampled_residuals(examined)
    data, tests = dataset.of(Markers), MomentTests(examined.scores(rows), dataset)

    def findings(moments: Iterable[tuple[str, list[Floats]]]) -> list[Finding]:
        sums = ((name, row_sums_by(data.subject, np.array(m), len(rows))) for name, m in moments)
        return findings_of([(name, tests.together(own), None) for name, own in sums])

    notes = examined.sample_notes(rows)
    fit = findings(pair for own in every for pair in _fit_moments(own, data))
    yield Check(*_FIT, fit, "Test", notes=notes)
    if found := findings(_dependence_moments(every, data)):
        yield Check(
            *_DEPENDENCE, found, "Test", "", _MOST_PAIRS, None, notes, "dependent_measurements"
        )
