"""The model of the markers without their data, and its parameters."""

import math
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.formulas import Deviation
from semimix_cli.families import family_named
from semimix_cli.families.base import Family
from semimix_cli.latent.blueprint import OutcomePlan
from semimix_cli.latent.series import Series
from semimix_cli.latent.space_builder import SpaceBuilder, times, uncentring
from semimix_cli.latent.structure import ONE
from semimix_cli.outcomes.markers.data import Markers
from semimix_cli.outcomes.markers.section import GAUSSIAN, Marker, MarkersSpec
from semimix_cli.outcomes.markers.transforms import Transform
from semimix_cli.records import Record
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.section import slope_terms
from semimix_cli.terms.covariates import Origins, plan_covariates
from semimix_cli.words import dotted

_LEAST_NOISE = 0.01  # to start from, in standard deviations of the values


class MarkerPlan(Record):
    series: Series
    family_name: str
    transform: Transform
    centre: float  # the predictor that is zero internally
    noise: float  # sigma to start from, in the series' unit
    random: list[str]  # the terms, as a spec states them

    @property
    def name(self) -> str:
        return self.series.name

    @property
    def family(self) -> Family | None:
        return None if self.series.is_gaussian else family_named(self.family_name)

    @property
    def kind(self) -> str:
        """Of its block, whose leading coefficients are log sigma and the transformation's."""
        return "gaussian" if self.series.is_gaussian else "family"

    @property
    def n_leading(self) -> int:
        return 1 + self.transform.size if self.series.is_gaussian else 0

    def lay_out(self, builder: SpaceBuilder, index: int) -> list[int]:
        """Gives the coordinates of its transformation."""
        series, prefix, family = self.series, dotted("mean", self.name), self.family
        numbers = range(1, builder.n_classes + 1) if builder.n_classes > 1 else [""]
        intercepts = [builder.coordinate(dotted(prefix, number, "intercept")) for number in numbers]
        own = series.lay_out(builder, prefix, intercepts, ratio=family and family.ratio)
        for intercept in intercepts:
            terms = {intercept: 1.0, **uncentring(series.covariates, own.shared)}
            builder.report(
                builder.keys[intercept],
                {coordinate: series.unit * weight for coordinate, weight in terms.items()},
                factors=[{ONE: self.centre}],
                part=series.section,
                labelled=len(intercepts) > 1,
            )
        leading = [] if family else [self._sigma(builder), *self._transformation(builder)]
        rows = list(map(times, own.own))
        builder.block(self.kind, index, times(leading), rows, times([*own.shared, *own.root]))
        return leading[1:]

    def _sigma(self, builder: SpaceBuilder) -> int:
        coordinate = builder.coordinate(name := dotted("sigma", self.name), math.log(self.noise))
        builder.report(
            name,
            {},
            kind=Deviation,
            coordinates=[coordinate],
            function=partial(_sigma, self.series.unit),
            part=self.series.section,
            testable=False,
        )
        return coordinate

    def _transformation(self, builder: SpaceBuilder) -> list[int]:
        names = (dotted("transform", self.name, k) for k in range(1, self.transform.size + 1))
        coordinates = [builder.parameter(name, part=self.series.section) for name in names]
        for row, floor in zip(*self.transform.rises(), strict=True) if coordinates else ():
            builder.at_least(dict(zip(coordinates, row, strict=True)), floor)
        return coordinates


def _sigma(unit: float, logarithm: NDArray[Any]) -> NDArray[Any]:
    return unit * np.exp(logarithm[0])


class MarkersPlan(OutcomePlan):
    name = MarkersSpec.name
    markers: list[MarkerPlan]

    @property
    def measures(self) -> list[Series]:
        return [marker.series for marker in self.markers]

    @classmethod
    def draft(cls, spec: Spec, dataset: Dataset, origins: Origins, earlier: list[Series]) -> Self:
        data, stated = dataset.of(Markers), spec.of(MarkersSpec).each
        markers = [_draft(spec, data, index, each, origins) for index, each in enumerate(stated)]
        first = sum(len(series.effects) for series in earlier)
        for _, marker in _open_first(markers):
            marker.series.first = first
            first = marker.series.stop
        covariates = {c.name: c for marker in markers for c in marker.series.covariates}
        return cls(markers=markers, covariates=list(covariates.values()))

    def lay_out(self, builder: SpaceBuilder) -> None:
        orders_classes = not builder.series
        stretches = {
            index: each.lay_out(builder, index) for index, each in _open_first(self.markers)
        }
        for index, coordinates in stretches.items():
            if coordinates:
                builder.block("stretch", index, times(coordinates), [[]] * builder.n_classes, [])
        if orders_classes:
            builder.rising(builder.series[self.markers[0].name].offsets, orders=True)


def _open_first(markers: list[MarkerPlan]) -> list[tuple[int, MarkerPlan]]:
    """In the order of their random effects, each with its place in the list."""
    return sorted(enumerate(markers), key=lambda pair: pair[1].series.is_gaussian)


def _draft(spec: Spec, data: Markers, index: int, marker: Marker, origins: Origins) -> MarkerPlan:
    rows = data.measured(index)
    values, repeats = data.values[index, rows], np.diff(data.subject[rows]) == 0
    transform = Transform.of(marker.transform, values)
    values = transform.fixed(values)
    centre, unit, noise = float(values.mean()), float(values.std()) or 1.0, 1.0
    if marker.family != GAUSSIAN:
        etas = np.linspace(-20, 20, 401)
        centre = float(np.interp(centre, family_named(marker.family).mean(etas)[0], etas))
        unit = 1.0
    elif repeats.any():
        noise = max(math.sqrt(np.mean(np.diff(values)[repeats] ** 2) / 2) / unit, _LEAST_NOISE)
    slopes, terms = data.others[marker.random_key], list(map(str, slope_terms(marker.random)))
    if marker.random is None:
        slopes = data.usual_slope(spec, data.given[index])
        terms = list(slopes.names)
    has_effects = repeats.any() if marker.random is None else marker.random != "none"
    series = Series(
        name=marker.name,
        section=data.name,
        covariates=plan_covariates(data.design_of(marker), origins),
        slopes=plan_covariates(slopes, {}) if has_effects else None,
        first=0,
        unit=unit,
        is_gaussian=marker.family == GAUSSIAN,
    )
    return MarkerPlan(
        series=series,
        family_name=marker.family,
        transform=transform,
        centre=centre,
        noise=noise,
        random=["intercept", *terms] if has_effects else [],
    )
