"""Figures, their targets, and the Markdown rows that show them."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.process import Run

HEADER = "| Work | Measured | Figure | Target | Result |\n| --- | --- | --- | --- | --- |"


@dataclass(frozen=True)
class Figure:
    work: str
    measured: str
    value: float | None  # None when a run failed
    unit: str = ""
    at_most: float | None = None
    at_least: float | None = None

    @property
    def result(self) -> str:
        if self.value is None:
            return "failed"
        if self.at_most is not None:
            return "met" if self.value <= self.at_most else "missed"
        if self.at_least is not None:
            return "met" if self.value >= self.at_least else "missed"
        return "reported"

    def row(self) -> str:
        value = "" if self.value is None else f"{_digits(self.value)}{self.unit}"
        bounds = {"at most": self.at_most, "at least": self.at_least}
        target = "".join(
            f"{words} {bound:g}{self.unit}" for words, bound in bounds.items() if bound is not None
        )
        cells = [self.work, self.measured.replace("|", "\\|"), value, target, self.result]
        return f"| {' | '.join(cells)} |"


def time_ratio(work: str, run: Run, other: Run, at_most: float | None = None) -> Figure:
    return _figure(work, [run, other], lambda: run.seconds / other.seconds, "x the time", at_most)


def speed_up(work: str, run: Run, other: Run, at_least: float | None = None) -> Figure:
    """Against one that timed out, the figure is a lower bound."""
    if other.failure and other.seconds and not run.failure:
        measured, bound = _measured([run, other]), other.seconds / run.seconds
        return Figure(f"{work} (a lower bound)", measured, bound, "x as fast", None, at_least)
    return _figure(
        work, [run, other], lambda: other.seconds / run.seconds, "x as fast", None, at_least
    )


def duration(work: str, run: Run) -> Figure:
    return _figure(work, [run], lambda: run.seconds, " s", None)


def peak_memory(work: str, run: Run, at_most: float) -> Figure:
    return _figure(work, [run], lambda: run.megabytes / 1000, " GB", at_most)


def tenfold_time(work: str, small: Run, large: Run) -> Figure:
    return time_ratio(work, large, small, at_most=12)


def tenfold_memory(work: str, small: Run, large: Run) -> Figure:
    return _figure(
        work, [large, small], lambda: large.megabytes / small.megabytes, "x the memory", 10
    )


def agreement(work: str, run: Run, peer: Run, at_most: float) -> Figure:
    """The largest gap between the peer's estimates and ours, in our standard errors."""
    if failure := run.failure or peer.failure:
        return Figure(work, failure, None)
    ours, theirs = run.answer["parameters"], peer.answer["estimates"]
    if lacking := [name for name in theirs if not ours.get(name, {}).get("se")]:
        return Figure(work, f"no standard error for {lacking[0]}", None)
    gaps = [abs(ours[name]["estimate"] - theirs[name]) / ours[name]["se"] for name in theirs]
    return Figure(work, f"{len(gaps)} estimates", max(gaps), " SE", at_most)


def differences(work: str, run: Run, other: Run) -> Figure:
    if failure := run.failure or other.failure:
        return Figure(work, failure, None)
    ours, theirs = run.answer["parameters"], other.answer["parameters"]
    count = sum(ours[name] != theirs[name] for name in ours)
    return Figure(work, f"{len(ours)} parameters", count, at_most=0)


def _figure(
    work: str,
    runs: list[Run],
    value: Callable[[], float],
    unit: str,
    at_most: float | None,
    at_least: float | None = None,
) -> Figure:
    failed = any(run.failure for run in runs)
    return Figure(work, _measured(runs), None if failed else value(), unit, at_most, at_least)


def _measured(runs: list[Run]) -> str:
    return " against ".join(
        run.failure or f"{_digits(run.seconds)} s, {run.megabytes:,.0f} MB" for run in runs
    )


def _digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
