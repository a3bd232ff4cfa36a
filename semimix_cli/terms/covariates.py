"""The centre, the spread and the origin by which a model sees each coded column."""

import math
from collections.abc import Iterable

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.records import Record
from semimix_cli.terms.design import Design
from semimix_cli.words import in_prose

_SAMPLED = 1000
# In median distances from the median:
_BULK = 10.0  # how far the values that set a covariate's units reach
_WILD = 500.0  # a value beyond this may be a code
_FAR = 25.0  # a zero beyond this is no place to compare classes

Origins = dict[str, float]  # by column: where classes are compared, if not at zero


class Covariate(Record):
    """A column, which the model sees as (value - centre) / spread."""

    name: str
    centre: float
    spread: float
    by_class: bool = False
    wild_value: float | None = None  # one so far from the rest that it may be a code or a slip
    origin: float = 0.0  # where classes are compared, and the baseline is given
    term: str = ""  # of the spec, which may give several columns
    column: str = ""  # of the design, where this is one of its coefficients over time

    @property
    def source(self) -> str:
        return self.column or self.name


def standardised(
    covariates: list[Covariate], design: Design, rows: Integers | None = None
) -> Floats:
    """The named columns of the design as the model sees them: (n_covariates, n_rows)."""
    columns = np.empty((len(covariates), design.values.shape[1] if rows is None else len(rows)))
    for column, covariate in zip(columns, covariates, strict=True):
        values = design.values[design.names.index(covariate.source)]
        np.subtract(values if rows is None else values.take(rows), covariate.centre, out=column)
        column *= 1 / covariate.spread
    return columns


def _median_and_distance(column: Floats) -> tuple[float, float]:
    """The median, and the median distance from it of the other values."""
    sample = column[:: max(len(column) // _SAMPLED, 1)]
    median = float(np.median(sample))
    distances = np.abs(sample - median)
    return median, float(np.median(distances[distances > 0]) if distances.any() else np.ptp(column))


def choose_origins(designs: Iterable[Design]) -> Origins:
    """Zero, or where that lies far outside the data a round number near the median."""
    origins: Origins = {}
    for design in designs:
        for name in sorted(design.by_class, key=lambda name: name.count(":")):
            if ":" in name and set(factors := name.split(":")) <= set(design.names):
                # Any other value would describe a subject who cannot exist.
                origins[name] = math.prod(origins.get(factor, 0.0) for factor in factors)
                continue
            median, typical = _median_and_distance(design.values[design.names.index(name)])
            if abs(median) > _FAR * typical > 0:
                origins[name] = round(median, -math.floor(math.log10(4 * typical)))
    return origins


def _covariate(
    name: str, column: Floats, by_class: bool, origin: float, has_free_offsets: bool
) -> Covariate:
    """Centred and scaled by its bulk, so that one wild value cannot set the units.

    Unless the classes have free offsets, the origin of their own covariates is part of the model.
    """
    low, high = float(column.min()), float(column.max())
    median, typical = _median_and_distance(column)
    reach = max(high - median, median - low)
    centre = float(column.mean()) if reach <= _BULK * typical else median
    if by_class and not has_free_offsets:
        centre = origin
    spread = min(max(high - centre, centre - low), abs(median - centre) + _BULK * typical)
    furthest = high if high - median > median - low else low
    return Covariate(
        name=name,
        centre=centre,
        spread=spread or 1.0,
        by_class=by_class,
        origin=origin,
        wild_value=furthest if reach > _WILD * typical else None,
    )


def plan_covariates(
    design: Design, origins: Origins, has_free_offsets: bool = False
) -> list[Covariate]:
    own = {name: origins.get(name, 0.0) for name in design.by_class}
    covariates = [
        _covariate(name, column, name in own, own.get(name, 0.0), has_free_offsets)
        for name, column in zip(design.names, design.values, strict=True)
    ]
    for covariate, term in zip(covariates, design.terms or design.names, strict=True):
        covariate.term = term
    return covariates


def in_words(covariates: list[Covariate]) -> str:
    def names(chosen: Iterable[Covariate]) -> list[str]:
        """A spline's columns mean nothing apart."""
        return list(dict.fromkeys(c.term if "spline(" in c.term else c.source for c in chosen))

    own = names(covariate for covariate in covariates if covariate.by_class)
    each = f" (with a coefficient per class for {in_prose(own)})" if own else ""
    return in_prose(names(covariates)) + each


def whole_terms(covariates: list[Covariate]) -> dict[str, list[int]]:
    """The places of the columns of each term that has several."""
    places: dict[str, list[int]] = {}
    for place, covariate in enumerate(covariates):
        places.setdefault(covariate.term, []).append(place)
    return {term: own for term, own in places.items() if term and len(own) > 1}
