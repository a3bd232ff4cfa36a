"""Covariate coding, on columns in memory."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Literal

import numpy as np

from semimix_cli import limits
from semimix_cli.arrays import Floats, Rows, taken
from semimix_cli.errors import InputError
from semimix_cli.records import Record
from semimix_cli.terms.functions import applied, choose_knots
from semimix_cli.terms.labels import UNKNOWN, Labels, as_labels
from semimix_cli.terms.term import Factor, Term, columns_in, functions_in
from semimix_cli.words import listed, quoted

Columns = Mapping[str, np.ndarray | Labels]
# By term, each factor with the levels that get an indicator, or a spline's columns. None stands
# for a number.
_Levels = dict[Term, list[tuple[Factor, Sequence[int | None]]]]


class Coding(Record):
    """What new data need to be coded as the fitted data were."""

    categories: dict[str, list[str]] = {}  # each categorical column's levels, reference first
    strata: list[str] = []
    knots: dict[str, list[float]] = {}  # of each spline
    # `margins` is R's rule. With `contrasts` a factor always leaves its reference out.
    interactions: Literal["margins", "contrasts"] = "contrasts"


@dataclass(frozen=True)
class Design:
    """Coded covariates with no intercept, named as `age`, `arm.treated` or `arm.treated:age`."""

    names: tuple[str, ...]
    values: Floats  # (n_columns, n_rows), C order
    by_class: frozenset[str] = frozenset()  # the names with a coefficient per class
    terms: tuple[str, ...] = ()  # that each column came from, where it was coded from terms

    @staticmethod
    def empty(n_rows: int) -> Design:
        return Design((), np.empty((0, n_rows)))

    @staticmethod
    def merged(designs: Sequence[Design]) -> Design:
        """Columns with one name are the same."""
        columns = {name: row for d in designs for name, row in zip(d.names, d.values, strict=True)}
        if len(columns) == len(designs[0].names):
            return designs[0]
        return Design(tuple(columns), np.array(list(columns.values())))

    def take(self, rows: Rows) -> Design:
        return replace(self, values=taken(self.values, rows))


@dataclass(frozen=True)
class Course:
    """Columns that are straight lines in time, with a line for each row."""

    start: Design
    rates: Floats

    def at(self, time: Floats) -> Design:
        return replace(self.start, values=self.start.values + self.rates * time)

    def take(self, rows: Rows) -> Course:
        return Course(self.start.take(rows), taken(self.rates, rows))


def _levels_in_terms(terms: Sequence[Term], coding: Coding, strata: Sequence[str]) -> _Levels:
    """A factor leaves its reference out only where the rest of its term is already in the model.

    Otherwise `[sex, arm:sex]` would force the arm's effect to zero in the first sex.
    """
    earlier, levels = [set(), set(strata)], {}
    factors = {*coding.categories, *strata}
    for term in sorted(terms, key=lambda term: len(term.columns)):
        names = [factor.name for factor in term.factors]
        own: dict[str, Sequence[int | None]] = {
            factor.name: range(1, factor.df + 1) or [None] for factor in term.factors
        }
        for name in set(names) & set(coding.categories):
            rest = set(names) - {name}
            is_covered = any(rest <= other and other - rest <= factors for other in earlier)
            first = int(is_covered or coding.interactions == "contrasts")
            own[name] = range(first, len(coding.categories[name]))
        earlier.append(set(names))
        levels[term] = [(factor, own[factor.name]) for factor in term.factors]
    return {term: levels[term] for term in terms}


def code_design(
    columns: Columns,
    terms: Sequence[Term],
    coding: Coding,
    n_rows: int,
    by_class: Sequence[str] = (),
    strata: Sequence[str] = (),
) -> Design:
    """Code the terms: a categorical column gives an indicator for each of its levels in use."""
    levels = _levels_in_terms(terms, coding, strata)
    _check_size(levels, n_rows)
    codes = {
        name: _level_codes(name, columns[name], coding.categories[name])
        for name in set(columns_in(terms)) & set(coding.categories)
    }

    functions = {
        factor: applied(factor, np.asarray(columns[factor.column]), coding.knots)
        for factor in functions_in(terms)
    }
    coded = []
    for term, factors in levels.items():
        rows = list(product(*([(factor, level) for level in own] for factor, own in factors)))
        # Every cell of a table would add up to the intercept. R too drops the last.
        is_table = all(own[0] == 0 for _, own in factors)
        coded += [(term, row) for row in (rows[:-1] if is_table else rows)]

    def label(factor: Factor, level: int | None) -> str:
        if level is None:
            return factor.name
        return f"{factor.name}.{level if factor.df else coding.categories[factor.name][level]}"

    def column(factor: Factor, level: int | None) -> np.ndarray:
        if factor.function:
            return functions[factor][(level or 1) - 1]
        return np.asarray(columns[factor.name]) if level is None else codes[factor.name] == level

    names = tuple(":".join(label(*factor) for factor in row) for _, row in coded)
    if clashes := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"Two covariates would both give the name {listed(clashes)}. Rename one column."
        )
    values = np.empty((len(coded), n_rows))
    for target, (_, row) in zip(values, coded, strict=True):
        first, *rest = (column(*factor) for factor in row)
        target[:] = first
        for factor in rest:
            target *= factor
    varying = (name for name, (term, _) in zip(names, coded, strict=True) if term in by_class)
    return Design(names, values, frozenset(varying), tuple(str(term) for term, _ in coded))


def _level_codes(name: str, column: np.ndarray | Labels, levels: list[str]) -> np.ndarray:
    labels = as_labels(column)
    codes = labels.recoded(levels)
    if (codes == UNKNOWN).any():
        raise InputError(
            f"Covariate {quoted(name)} has {listed(labels[codes == UNKNOWN].used())}, which the "
            f"fit never saw. Use one of {listed(levels)}."
        )
    return codes


def _check_size(levels: _Levels, n_rows: int) -> None:
    widths = {term: prod(len(own) for _, own in factors) for term, factors in levels.items()}
    total = sum(widths.values())
    if total > limits.COEFFICIENTS or total * n_rows > limits.DESIGN_CELLS:
        widest = max(widths, key=widths.__getitem__)
        raise InputError(
            f"The covariates give {total:,} coded columns on {n_rows:,} rows, {widths[widest]:,} "
            f"of them from {quoted(widest)}. The limits are {limits.COEFFICIENTS:,} columns and "
            f"{limits.DESIGN_CELLS:,} cells. Merge levels, or use the column as strata."
        )


def knots_for(
    terms: Iterable[Term], columns: Columns, frequency: Floats | None = None
) -> dict[str, list[float]]:
    """Of the splines whose columns are among these."""
    factors = [factor for factor in functions_in(terms) if factor.column in columns]
    for factor in factors:
        if isinstance(columns[factor.column], Labels):
            raise InputError(
                f"{factor.name} needs numbers, but {quoted(factor.column)} holds categories."
            )
    return {
        f.name: choose_knots(f, np.asarray(columns[f.column]), frequency) for f in factors if f.df
    }
