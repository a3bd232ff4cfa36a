"""Reading a covariate as numbers or as categories. One stray word never makes it the latter."""

import re

import numpy as np

from semimix_cli import limits
from semimix_cli.arrays import Flags, Floats
from semimix_cli.data.cells import spelling
from semimix_cli.data.labels import match_levels, read_labels, read_levels
from semimix_cli.data.numerals import (
    NOT_A_NUMBER,
    finite,
    parse_numbers,
    read_numbers,
    refuse_relabelled,
)
from semimix_cli.data.suspects import doubt_codes, warn_of_words
from semimix_cli.data.table import Table
from semimix_cli.spec.schema import Spec
from semimix_cli.terms.design import Coding
from semimix_cli.terms.functions import DOMAINS
from semimix_cli.terms.labels import MISSING, Labels
from semimix_cli.terms.term import columns_in, functions_in
from semimix_cli.words import fold, listed, quoted, tidy

Variable = Floats | Labels

_MEASUREMENT = r"^[<>=~$€£\s]*[+-]?\d"  # such as 70 kg, 45% or a date
_FEW_LEVELS = 8


def is_missing(variable: Variable) -> Flags:
    return variable.codes == MISSING if isinstance(variable, Labels) else np.isnan(variable)


def read_covariate(table: Table, column: str, spec: Spec, coding: Coding | None) -> Variable:
    """With the `coding` of a fit, the column must be what it was then."""
    if coding is not None and column in coding.categories:
        return read_levels(table, column, coding.categories[column], "The fit saw no other.")
    if coding is not None or column in columns_in(spec.smooth_terms):
        return _measured(table, column, spec, read_numbers(table, column, infinite=True))
    if options := spec.categorical.get(column):
        if options.levels is None:
            return _read_categories(table, column, _is_a_label(table, column, options.reference))
        advice = f"Correct it, or add it to categorical.{column}.levels."
        return read_levels(table, column, list(map(tidy, options.levels)), advice)
    if column in table.orders and column not in (section.time_name for section in spec.visits):
        return _read_categories(table, column)
    values, words = parse_numbers(table, column)
    if not words.any():
        return _worded(table, column, values) or _measured(table, column, spec, values)
    numbers = ~np.isnan(values)
    if not numbers.any():
        return _checked_words(table, column, _read_categories(table, column))
    declare = f" If the column holds categories, add `categorical: [{column}]`."
    if np.count_nonzero(numbers) * 4 >= np.count_nonzero(words):
        table.refuse(column, words, NOT_A_NUMBER + declare)
    else:
        table.refuse(column, numbers, "is a number among words. Correct it." + declare)
    return values


def _measured(table: Table, column: str, spec: Spec, values: Floats) -> Floats:
    # A late visit, as in week 99, is no code.
    if column not in (*spec.numeric, *(section.time_name for section in spec.visits)):
        doubt_codes(table, column, values)
    for factor in functions_in(spec.terms):
        if factor.column == column and factor.function in DOMAINS:
            is_outside, lack = DOMAINS[factor.function]
            table.refuse(
                column, is_outside(values), f"{lack}. Correct it, or replace {factor.name}."
            )
    return finite(table, column, values)


def _worded(table: Table, column: str, values: Floats) -> Labels | None:
    """Codes that all have value labels are categories, as they would be in a CSV export."""
    wording = table.value_labels.get(column)
    if not wording or not set(map(spelling, np.unique(values[~np.isnan(values)]))) <= set(wording):
        refuse_relabelled(table, column)
        return None
    table.log.warn(
        "value_labels", f"Column {quoted(column)} is read as categories, by its value labels."
    )
    return read_labels(table, column, worded=True)


def _is_a_label(table: Table, column: str, reference: str | None) -> bool:
    """Whether the reference names a value label. The levels are then named by theirs."""
    if reference is None or column not in table.value_labels:
        return False
    match_levels(table, column, [reference])  # which refuses one that is both a code and a label
    return fold(reference) not in map(fold, table.value_labels[column]) and fold(reference) in map(
        fold, table.value_labels[column].values()
    )


def _read_categories(table: Table, column: str, worded: bool = False) -> Labels:
    cells = table.distinct(column)[1]
    # Spellings may yet merge, but an id column is turned away before any work on its values.
    labels = read_labels(table, column, worded) if len(cells) <= 10 * limits.CATEGORIES else None
    if labels is not None and len(labels.names) <= limits.CATEGORIES:
        return labels
    table.refuse_column(
        column,
        f"{len(cells):,} different values, such as {listed(cells[:3].tolist())}, are over the "
        f"limit of {limits.CATEGORIES} categories. Remove an id from the covariates, write "
        "measurements as plain numbers, or use the column as strata or cluster.",
    )
    return Labels(np.full(table.n_rows, MISSING), [])


def _checked_words(table: Table, column: str, labels: Labels) -> Labels:
    names = labels.names
    if len(names) > _FEW_LEVELS:
        is_measured = all(re.match(_MEASUREMENT, name) for name in names)
        if 2 * len(names) > table.n_rows or is_measured:
            table.refuse_column(
                column,
                f"{len(names)} different values, such as {listed(names[:3])}, look like ids, dates "
                "or numbers with units. Write plain numbers, remove the covariate, or confirm "
                f"with `categorical: [{column}]`.",
            )
    warn_of_words(table, column, labels)
    return labels
