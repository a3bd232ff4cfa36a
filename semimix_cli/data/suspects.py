"""Values and names that are valid as they stand, but are probably slips."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.log import Log
from semimix_cli.data.table import Table
from semimix_cli.spec.schema import CategoricalSpec, Spec
from semimix_cli.terms.design import Coding, Columns
from semimix_cli.terms.labels import Labels
from semimix_cli.terms.term import columns_in
from semimix_cli.words import SPREADSHEET_ERROR, counted, fold, listed, quoted

_LOOKS_MISSING = {"n/a", "#n/a", "n.a.", "<na>", "null", "missing", "?", "-", "--"}
_MISSING_CODE = re.compile(r"-?9+|-?9{2,}[78]|-?8{3,}")
_PACKED_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
_SHORT_SCALE = (0, 1, 2, 3, 4, 5)
_COMPANIONS = (9, 77, 88, 99, 777, 888, 999)

_ROWS_A_LEVEL = 5  # with fewer on average, a level on one row is no surprise
_RARE_ROWS = 2
_MOST_COMPARED = 200  # strata can be far more, and every pair would be compared


def looks_missing(word: str) -> bool:
    return fold(word) in _LOOKS_MISSING or bool(re.match(SPREADSHEET_ERROR, word))


def looks_misspelt(word: str, other: str) -> bool:
    alike = SequenceMatcher(None, fold(word), fold(other)).ratio()
    return abs(len(word) - len(other)) <= 1 and alike >= 0.75


def _codes_among(values: Floats) -> Iterator[tuple[float, str]]:
    """Each end such as 999 or -99 that is further from the other values than they are from each
    other, with what to say of it. A 9 counts only beside a few small whole numbers."""
    for end in (np.fmin.reduce(values), np.fmax.reduce(values)) if len(values) else ():
        if not _MISSING_CODE.fullmatch(code := f"{end:.15g}"):
            continue
        # Surveys have several codes, such as 8 for "refused" beside 9, or 98 beside 99.
        given, beside = values[~np.isnan(values)], end - np.sign(end) * np.arange(3)
        for codes in (given == end, np.isin(given, [*beside, *_COMPANIONS])):
            rest = given[~codes]
            if not len(rest) or (end == 9 and not np.isin(rest, _SHORT_SCALE).all()):
                continue
            gap = max(given[codes].min() - rest.max(), rest.min() - given[codes].max())
            if gap >= np.ptp(rest) > 0:
                others = f"the others run from {rest.min():g} to {rest.max():g}"
                yield float(end), f"{code} looks like a code for no value, as {others}."
                break


def warn_of_codes(table: Table, column: str, times: Floats) -> None:
    for code, finding in _codes_among(times):
        if code != 9:
            advice = "It is read as a time. If it is a code, list it under `missing`."
            table.log.warn("looks_missing", f"Column {quoted(column)}: {finding} {advice}")


def doubt_codes(table: Table, column: str, values: Floats) -> None:
    for code, finding in _codes_among(values):
        table.log.doubt(
            "looks_missing",
            f"{table.name}, {table.line(int(np.argmax(values == code)))}, column {quoted(column)}: "
            f"{finding} Empty those cells, or list it under `missing` if no other column holds it "
            f"as a real value. If it is real, confirm that with `numeric: [{column}]`.",
        )


def check_lone_levels(
    spec: Spec, columns: Columns, coding: Coding, frequency: Floats | None, log: Log
) -> None:
    """A level on one row may be a slip, and as the reference it would spoil every comparison."""
    for name, levels in coding.categories.items():
        column = columns.get(name)
        if not isinstance(column, Labels) or len(column.codes) < _ROWS_A_LEVEL * len(levels):
            continue
        counts = np.bincount(column.recoded(levels), frequency, len(levels))
        lone = [level for level, count in zip(levels, counts, strict=True) if count == 1]
        options = spec.categorical.get(name, CategoricalSpec())
        if not lone or options.levels:
            continue
        if counts[0] == 1 and options.reference is None:
            log.problems.append(
                f"Column {quoted(name)}: one row holds {quoted(levels[0])}, and as the first level "
                "it would be the reference for all the others. Correct it, or name another as "
                f"categorical.{name}.reference."
            )
        else:
            log.warn(
                "lone_level",
                f"Column {quoted(name)}: only one row holds {listed(lone)}, so its coefficient "
                "describes that row alone. Correct it, or merge it with another level.",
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
    counts = dict(zip(names, labels.counts().tolist(), strict=True))
    common = [name for name in names if counts[name] > 5 * _RARE_ROWS]
    for name in (name for name in names if counts[name] <= _RARE_ROWS):
        if meant := [other for other in common if looks_misspelt(name, other)]:
            table.log.warn(
                "looks_misspelt",
                f"Column {quoted(column)}: {quoted(name)}, on {counted(counts[name], 'rows')}, is "
                f"read as a category of its own. If it means {quoted(meant[0])}, correct it.",
            )


def check_unused_categorical(spec: Spec, tables: Iterable[Table], log: Log) -> None:
    """A spare entry does no harm, but a misspelt one would leave its covariate numeric."""
    used = columns_in(spec.terms) + [s.time_name for s in spec.visits if s.time_name]
    undeclared = [column for column in used if column not in spec.categorical]
    others = {fold(title) for table in tables for title in table.header} - set(map(fold, used))
    for name in (name for name in spec.categorical if name not in used):
        fault = f"categorical.{name} is not among the covariates"
        meant = [column for column in undeclared if looks_misspelt(name, column)]
        if meant and fold(name) not in others:
            log.problems.append(f"{fault}. Did you mean {quoted(meant[0])}?")
        else:
            log.warn("categorical_unused", f"{fault}, so it has no effect on the fit.")
