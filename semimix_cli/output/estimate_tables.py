"""The tables of estimates and ratios."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from semimix_cli.output.result import FitResult, Interval, Parameter
from semimix_cli.output.table import (
    BOUNDARY_MARK,
    FAILED_MARK,
    Cell,
    Column,
    PValue,
    Rounded,
    Span,
    Table,
    decimals_for,
    shown,
)
from semimix_cli.records import LimitKind
from semimix_cli.spec.estimands import ESTIMANDS

INTERVAL_NAMES = {
    "wald_ci": "Wald",
    "lr_ci": "LR",
    "bootstrap_ci": "bootstrap",
    "calibrated_ci": "calibrated",
}
LIMIT_NOTES: dict[LimitKind, str] = {
    "open": "An open end: the likelihood never falls far enough to bound that side.",
    "boundary": f"{BOUNDARY_MARK} The interval reaches the edge of the parameter's range.",
    "failed": f"{FAILED_MARK} The profile could not be followed that far; the limit is unknown.",
}


def parts_in_order(result: FitResult) -> list[str]:
    """What a study is about comes first, and how it was measured last."""
    first = {found.part for name, found in result.parameters.items() if name in result.ratios}
    parts = dict.fromkeys(found.part for found in result.parameters.values())
    return sorted(parts, key=lambda part: (part != ESTIMANDS, part not in (*first, "membership")))


def tables_by_part(result: FitResult) -> Iterator[Table]:
    for part in parts_in_order(result):
        names = [name for name, found in result.parameters.items() if found.part == part]
        yield estimates_table(result, names, part.capitalize() or "Estimates")


def estimates_table(
    result: FitResult, names: Sequence[str], title: str, keep_wald: bool = False
) -> Table:
    chosen = [result.parameters[name] for name in names]
    wald_is_spare = not keep_wald and all(found.lr_ci for found in chosen if found.wald_ci)
    columns = [
        Column("Parameter"),
        Column("Estimate"),
        Column("SE"),
        *(
            _interval_column(result, field, spare=field == "wald_ci" and wald_is_spare)
            for field in INTERVAL_NAMES
        ),
        Column("Wald p"),
        Column("Note"),
    ]
    rows = [[name, *_estimate_cells(found)] for name, found in zip(names, chosen, strict=True)]
    limits = {
        kind
        for found in chosen
        for kind in (*(found.lr_limits or ()), *(found.calibrated_limits or ()))
    }
    notes = [note for kind, note in LIMIT_NOTES.items() if kind in limits]
    spans = (shown(cell) for row in rows for cell in row if isinstance(cell, Span))
    if any("<" in text or ">" in text for text in spans):
        notes.append("<0 or >0: the interval comes close to zero, but does not hold it.")
    return Table(title, columns, rows, notes).without_empty_columns()


def ratio_tables(result: FitResult, names: Sequence[str] | None = None) -> Iterator[Table]:
    """Hazard ratios, then odds ratios: all of them, or those of the named parameters."""
    ratios = {name: r for name, r in result.ratios.items() if names is None or name in names}
    for kind in dict.fromkeys(ratio.kind for ratio in ratios.values()):
        columns = [
            Column("Effect"),
            Column("Ratio"),
            *(_interval_column(result, field) for field in INTERVAL_NAMES),
            Column("Note"),
        ]
        rows = [_ratio_row(result, name) for name, r in ratios.items() if r.kind == kind]
        yield Table(f"{kind.capitalize()}s", columns, rows).without_empty_columns()


def estimate_columns(result: FitResult, names: Sequence[str]) -> dict[str, list[Cell]]:
    """For CSV: the same headers for every fit, so that scripts can rely on them."""
    chosen = [result.parameters[name] for name in names]
    columns: dict[str, list[Cell]] = {"parameter": list(names)}
    for field in ("part", "estimate", "se", "p_value"):
        columns[field] = [getattr(found, field) for found in chosen]
    columns["level"] = [result.level] * len(chosen)
    headers = {field: field.removesuffix("_ci") for field in INTERVAL_NAMES}
    for field, header in (headers | {"lr_limits": "lr_limit"}).items():
        pairs = [getattr(found, field) or (None, None) for found in chosen]
        columns[f"{header}_lower"] = [lower for lower, _ in pairs]
        columns[f"{header}_upper"] = [upper for _, upper in pairs]
    columns["note"] = [_note(found, signed=True) for found in chosen]
    return columns


def ratio_columns(result: FitResult, names: Sequence[str] | None = None) -> dict[str, list[Cell]]:
    """For CSV: all the ratios, or those of the named parameters."""
    ratios = {name: r for name, r in result.ratios.items() if names is None or name in names}
    columns: dict[str, list[Cell]] = {"parameter": list(ratios)}
    for field in ("kind", "estimate"):
        columns[field] = [getattr(ratio, field) for ratio in ratios.values()]
    columns["level"] = [result.level] * len(ratios)
    for method in ("wald", "lr"):
        pairs = [getattr(ratio, f"{method}_ci") or (None, None) for ratio in ratios.values()]
        columns[f"{method}_lower"] = [lower for lower, _ in pairs]
        columns[f"{method}_upper"] = [upper for _, upper in pairs]
    return columns


def _interval_column(result: FitResult, field: str, spare: bool = False) -> Column:
    title = f"{100 * result.level:g}% {INTERVAL_NAMES[field]}"
    return Column(title, field.removesuffix("_ci"), spare)


def _estimate_cells(found: Parameter) -> list[Cell]:
    decimals = decimals_for(found.se or found.estimate)
    spans = [
        _span(
            getattr(found, field), decimals, getattr(found, field.replace("_ci", "_limits"), None)
        )
        for field in INTERVAL_NAMES
    ]
    if spans[0] and 0 in (spans[0].lower, spans[0].upper):  # cut to the parameter's range
        spans[0] = replace(spans[0], null=None)
    estimate = float(f"{found.infinite}inf") if found.infinite else found.estimate
    return [
        Rounded(estimate, decimals),
        Rounded(found.se, decimals),
        *spans,
        PValue(found.p_value),
        _note(found),
    ]


def _ratio_row(result: FitResult, name: str) -> list[Cell]:
    ratio = result.ratios[name]
    coefficient = result.parameters.get(name, Parameter(estimate=ratio.estimate))
    estimate = {"+": math.inf, "-": 0.0, None: ratio.estimate}[coefficient.infinite]
    lower, _ = ratio.wald_ci or (None, None)
    # Two digits of the lower limit, and of the distance to it, which is the shorter side.
    decimals = decimals_for(min(lower, estimate - lower) if lower and estimate else estimate)
    return [
        name,
        Rounded(estimate, decimals),
        _span(ratio.wald_ci, decimals, None, floor=0.0),
        _span(ratio.lr_ci, decimals, coefficient.lr_limits, floor=0.0),
        _span(_exponential(coefficient.bootstrap_ci), decimals, None, floor=0.0),
        _span(
            _exponential(coefficient.calibrated_ci),
            decimals,
            coefficient.calibrated_limits,
            floor=0.0,
        ),
        _note(coefficient),
    ]


def _exponential(interval: Interval | None) -> Interval | None:
    if interval is None:
        return None
    lower, upper = (None if end is None or end > 700 else math.exp(end) for end in interval)
    return lower, upper


def _span(
    interval: Interval | None,
    decimals: int,
    limits: tuple[LimitKind, LimitKind] | None,
    floor: float | None = None,
) -> Span | None:
    if interval is None:
        return None
    lower, upper = interval
    null = 0.0 if floor is None else 1.0
    return Span(floor if lower is None else lower, upper, decimals, limits, null)


def _note(found: Parameter, signed: bool = False) -> str | None:
    if found.fixed:
        return "fixed"
    if found.infinite:
        return f"infinite ({found.infinite})" if signed else "infinite"
    if found.estimate is None:
        return found.absent or "undetermined"
    return "on constraint" if found.on_constraint else None
