"""The results of `simulate` and `study`, and their tables."""

from collections.abc import Iterator
from typing import Literal

from semimix_cli.output.result import SCHEMA_VERSION
from semimix_cli.output.table import Cell, Column, Rounded, Table, decimals_for, facts
from semimix_cli.records import Notice, Record

Source = Literal["stated", "fit"]
_SOURCES = {"stated": "the values stated in", "fit": "the fit of"}


class TrueValues(Record):
    """What one simulated data set was drawn from."""

    schema_version: int = SCHEMA_VERSION
    model: str
    source: Source
    seed: int
    n_subjects: int
    n_events: int | None
    n_visits: int | None
    values: dict[str, float | None]
    warnings: list[Notice] = []


class Simulated(Record):
    """A figure that is known only to within the error of a finite number of draws."""

    value: float
    mc_error: float | None


class IntervalPerformance(Record):
    usable: int  # draws that gave this interval
    mean_se: Simulated | None
    coverage: Simulated | None  # among those
    coverage_of_all: Simulated  # with every other draw as a miss
    power: Simulated | None  # the share of all draws whose interval excludes zero


class Performance(Record):
    true_value: float
    n_finite: int  # the draws behind bias and spread
    bias: Simulated | None
    spread: Simulated | None
    lr_test_size: Simulated | None  # how often the LR test rejects the true value
    intervals: dict[str, IntervalPerformance]  # profile, calibrated, bootstrap, wald_METHOD


class StudyAtSize(Record):
    n: int
    usable: int
    boundary: int  # of the usable draws
    failures: dict[str, int]  # by reason
    mean_events: float | None
    parameters: dict[str, Performance]


class Study(Record):
    schema_version: int = SCHEMA_VERSION
    model: str
    source: Source
    seed: int
    draws: int
    level: float
    resamples: int | None
    sizes: list[StudyAtSize]
    warnings: list[Notice] = []


def true_value_tables(truth: TrueValues, name: str) -> list[Table]:
    counts = {"subjects": truth.n_subjects, "events": truth.n_events, "visits": truth.n_visits}
    header: dict[str, str | None] = {
        "Drawn from": f"{_SOURCES[truth.source]} {name}, with seed {truth.seed}",
        "Data": ", ".join(f"{n:,} {unit}" for unit, n in counts.items() if n is not None),
    }
    rows: list[list[Cell]] = [[parameter, value] for parameter, value in truth.values.items()]
    return [
        facts(f"Simulated {truth.model} data", header),
        Table("True values", [Column("Parameter"), Column("Value")], rows),
    ]


def interval_title(interval: str) -> str:
    return "LR" if interval == "profile" else interval.replace("wald_", "Wald ")


def percent(share: Simulated | None) -> str | None:
    return f"{100 * share.value:.1f} ({100 * (share.mc_error or 0):.1f})" if share else None


def with_error(figure: Simulated | None, scale: Simulated | None) -> str | None:
    """To as many decimals as suit the spread of the estimates."""
    if figure is None:
        return None
    decimals = decimals_for(scale.value if scale else None)
    error = "" if figure.mc_error is None else f" ({figure.mc_error:.{decimals}f})"
    return f"{figure.value:.{decimals}f}{error}"


def study_tables(study: Study, name: str) -> Iterator[Table]:
    header = {
        "Drawn from": f"{_SOURCES[study.source]} {name}, with seed {study.seed}",
        "Draws": f"{study.draws:,} at each size; Monte Carlo errors are in brackets",
        "Resamples": f"{study.resamples:,} a draw" if study.resamples else None,
    }
    yield facts(f"Study of the {study.model} model", header)
    titles = ("n", "Mean events", "Usable", "On a boundary", "Failed")
    yield Table(
        "Draws",
        [Column(title) for title in titles],
        [
            [s.n, Rounded(s.mean_events, 1), s.usable, s.boundary, study.draws - s.usable]
            for s in study.sizes
        ],
        [
            f"n = {size.n:,}: {count:,} failed, {reason}"
            for size in study.sizes
            for reason, count in size.failures.items()
        ],
    ).without_empty_columns()
    for parameter, first in study.sizes[0].parameters.items():
        found = [(size.n, size.parameters[parameter]) for size in study.sizes]
        yield Table(
            f"{parameter}: estimates of the true value {first.true_value:g}",
            [Column(title) for title in ("n", "Finite", "Bias", "Spread", "LR test size %")],
            [
                (
                    n,
                    p.n_finite,
                    with_error(p.bias, p.spread),
                    with_error(p.spread, p.spread),
                    percent(p.lr_test_size),
                )
                for n, p in found
            ],
        ).without_empty_columns()
        titles_of_intervals = ("n", "Interval", "Usable", "Mean SE", "Covers %", "Of all %")
        yield Table(
            f"{parameter}: {100 * study.level:g}% intervals",
            [Column(title) for title in (*titles_of_intervals, "Power %")],
            [
                (
                    n,
                    interval_title(interval),
                    i.usable,
                    with_error(i.mean_se, p.spread),
                    percent(i.coverage),
                    f"{100 * i.coverage_of_all.value:.1f}",
                    percent(i.power),
                )
                for n, p in found
                for interval, i in p.intervals.items()
            ],
        ).without_empty_columns()
    yield Table(
        "",
        notes=[
            "Covers: among the draws that gave the interval. Of all: with the others as misses.",
            "Power: the share of all draws whose interval excludes zero.",
        ],
    )


def study_columns(study: Study) -> dict[str, list[object]]:
    """A row for each size, parameter and interval."""
    columns: dict[str, list[object]] = {}
    for size in study.sizes:
        for name, p in size.parameters.items():
            for interval, i in p.intervals.items():
                row: dict[str, object] = {
                    "n": size.n,
                    "parameter": name,
                    "true_value": p.true_value,
                    "interval": interval,
                    "draws": study.draws,
                    "failed": study.draws - size.usable,
                    "n_finite": p.n_finite,
                    "usable": i.usable,
                }
                figures = {key: getattr(p, key) for key in ("bias", "spread", "lr_test_size")}
                for key, figure in (figures | {k: f for k, f in i if k != "usable"}).items():
                    row[key] = figure and figure.value
                    row[f"{key}_mc_error"] = figure and figure.mc_error
                for key, cell in row.items():
                    columns.setdefault(key, []).append(cell)
    return columns
