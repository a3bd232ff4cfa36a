"""Values and names that are valid as they stand, but are probably slips."""

import re
from difflib import SequenceMatcher

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.labels import MISSING, Labels
from semimix_cli.data.log import Log
from semimix_cli.data.table import Table
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.words import columns_in, counted, fold, listed, quoted

_LOOKS_MISSING = {"n/a", "#n/a", "n.a.", "<na>", "null", "missing", "?", "-", "--"}
_MISSING_CODE = re.compile(r"-9+|9{2,}|-?9{2,}[78]|-?8{3,}")
_PACKED_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
_RARE_ROWS = 2
_MOST_COMPARED = 200  # strata can be far more, and every pair would be compared


def looks_missing(word: str) -> bool:
    return fold(word) in _LOOKS_MISSING


def looks_misspelt(word: str, other: str) -> bool:
    alike = SequenceMatcher(None, fold(word), fold(other)).ratio()
    return abs(len(word) - len(other)) <= 1 and alike >= 0.75


def warn_of_codes(table: Table, column: str, values: Floats) -> None:
    """Such as 999 or -99, if further from the other values than they are from each other."""
    if not len(values):
        return
    for end in (np.fmin.reduce(values), np.fmax.reduce(values)):
        if not _MISSING_CODE.fullmatch(code := f"{end:.15g}"):
            continue
        rest = values[(values != end) & ~np.isnan(values)]
        if len(rest) and np.abs(rest - end).min() > np.ptp(rest) > 0:
            table.log.warn(
                "looks_missing",
                f"Column {quoted(column)}: {code} is read as a number, though the others run from "
                f"{rest.min():g} to {rest.max():g}. If it means no value, list it under `missing`.",
            )


def refuse_packed_dates(table: Table, column: str, times: Floats) -> None:
    """Dates such as 20240131 would pass for follow-up times."""
    first = [f"{time:.15g}" for time in times[:100] if not np.isnan(time)]
    if first and all(map(_PACKED_DATE.fullmatch, first)):
        table.refuse_column(
            column,
            f"values such as {first[0]} look like dates, not times of follow-up. Give "
            "survival.start_date and end_date in place of survival.time.",
        )


def warn_of_words(table: Table, column: str, labels: Labels) -> None:
    """A category that may stand for no value, or be a misspelling of a common one."""
    names = labels.names
    if suspects := list(filter(looks_missing, names)):
        table.log.warn(
            "looks_missing",
            f"Column {quoted(column)}: {listed(suspects)} is read as a category. If it means no "
            "value, list it under `missing`.",
        )
    if len(names) > _MOST_COMPARED:
        return
    tally = np.bincount(labels.codes[labels.codes != MISSING], minlength=len(names))
    counts = dict(zip(names, tally.tolist(), strict=True))
    common = [name for name in names if counts[name] > 5 * _RARE_ROWS]
    for name in (name for name in names if counts[name] <= _RARE_ROWS):
        if meant := [other for other in common if looks_misspelt(name, other)]:
            table.log.warn(
                "looks_misspelt",
                f"Column {quoted(column)}: {quoted(name)}, on {counted(counts[name], 'rows')}, is "
                f"read as a category of its own. If it means {quoted(meant[0])}, correct it.",
            )


def check_unused_categorical(spec: Spec, tables: list[Table], log: Log) -> None:
    """A spare entry does no harm, but a misspelt one would leave its covariate numeric."""
    used = columns_in(spec.subject_terms + (spec.items.covariates if spec.items else []))
    used += [spec.items.time_name] if spec.items and spec.items.time_name else []
    undeclared = [column for column in used if column not in spec.categorical]
    others = {fold(title) for table in tables for title in table.header} - set(map(fold, used))
    for name in (name for name in spec.categorical if name not in used):
        fault = f"categorical.{name} is not among the covariates"
        meant = [column for column in undeclared if looks_misspelt(name, column)]
        if meant and fold(name) not in others:
            log.problems.append(f"{fault}. Did you mean {quoted(meant[0])}?")
        else:
            log.warn("categorical_unused", f"{fault}, so it has no effect on the fit.")
