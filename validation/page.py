"""The tables of docs/validation.md, each between its own pair of markers."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from semimix_cli.output.study import Performance, Study
from validation.experiments import EXPERIMENTS, Experiment
from validation.rows import MODERATE, SMALL, Row

TITLES = {
    "models": "Every model",
    "extensions": "Extensions of the joint model",
    "random": "Random effects",
    "markers": "Markers",
    "estimands": "Estimands",
    "intervals": "Events between visits",
    "ties": "Tied times",
    "clusters": "Clusters",
}


@dataclass(frozen=True)
class Followed:
    """One parameter of one row."""

    row: Row
    study: Study
    name: str
    found: Performance

    @property
    def default_wald(self) -> str:
        return next(name for name in self.found.intervals if name.startswith("wald"))

    def coverage(self, interval: str) -> tuple[float, int] | None:
        """The share that held the truth, and of how many intervals."""
        given = self.found.intervals.get(interval)
        return (given.coverage.value, given.usable) if given and given.coverage else None

    def cell(self, interval: str) -> str:
        if (covered := self.coverage(interval)) is None:
            return "none"
        share, usable = covered
        text = f"{100 * share:.1f}"
        if is_missed(share, self.study.level, usable):
            text = f"**{text}** missed"
        if usable < self.study.draws:
            text += f" ({100 * self.found.intervals[interval].coverage_of_all.value:.1f})"
        return text


def is_missed(share: float, target: float, draws: int) -> bool:
    """More than three Monte Carlo errors from the target, were the target the truth."""
    return abs(share - target) > 3 * math.sqrt(target * (1 - target) / draws)


def _markdown(titles: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    if not rows:
        return "Not yet run."
    lines = (titles, ["---"] * len(titles), *rows)
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def _coverage_table(followed: Sequence[Followed], interval: str | None = None) -> str:
    """The LR interval beside `interval`, or else the default Wald one."""
    rows = [
        [
            f"`{each.row.spec}` {each.row.variant.removeprefix(each.row.table)}".strip(),
            f"{each.row.n:,}",
            f"`{each.name}`",
            each.cell("profile"),
            each.cell(interval or each.default_wald),
            f"{each.found.bias.value / each.found.spread.value:z.2f}",
        ]
        for each in followed
    ]
    return _markdown(["Spec", "n", "Parameter", "LR", interval or "Wald", "Bias"], rows)


def _span(followed: Sequence[Followed], interval: str | None = None) -> str:
    """The lowest and highest coverage, and how many miss."""
    found = [(each.coverage(interval or each.default_wald), each.study.level) for each in followed]
    cells = [(*covered, level) for covered, level in found if covered]
    if not cells:
        return ""
    shares = [100 * share for share, _, _ in cells]
    text = f"{min(shares):.1f} to {max(shares):.1f}"
    missed = sum(is_missed(share, level, usable) for share, usable, level in cells)
    return f"{text}; **{missed} missed**" if missed else text


def _numbers(values: Iterable[int]) -> str:
    return " or ".join(f"{value:,}" for value in sorted(set(values)))


def _summary_table(followed: Sequence[Followed]) -> str:
    groups = defaultdict(list)
    for each in followed:
        title = TITLES.get(each.row.table, "The studies that resample")
        groups[f"{title}, small" if each.row.n == SMALL else title].append(each)
    rows = [
        [
            title,
            _numbers(each.row.n for each in group),
            _numbers(each.study.draws for each in group),
            len(group),
            _span(group, "profile"),
            _span(group),
        ]
        for title, group in groups.items()
    ]
    return _markdown(["Studies", "n", "Draws", "Parameters", "LR", "Wald"], rows)


def _variances_table(followed: Sequence[Followed]) -> str:
    compared = [each for each in followed if each.row.variances]
    methods = dict.fromkeys(method for each in compared for method in each.row.variances)
    by_size = [[each for each in compared if each.row.n == n] for n in (SMALL, MODERATE)]
    rows = [
        [f"`{method}`", *(_span(group, f"wald_{method}") for group in by_size)]
        for method in methods
    ]
    return _markdown(["`inference.se`", f"n = {SMALL}", f"n = {MODERATE:,}"], rows)


def _rate(yes: int, answered: int, draws: int) -> str:
    text = f"{100 * yes / answered:.1f}" if answered else "none"
    return text + (f" ({draws - answered} gave none)" if answered < draws else "")


def _rates_table(results: Mapping[Experiment, Any]) -> str:
    """A row for each design; or a column, where there are many questions or they differ."""
    answers = results.values()
    questions = list(dict.fromkeys(question for found in answers for question in found))
    if len(questions) < 8 and all(list(found) == questions for found in answers):
        rows = [
            [row.design, f"{found[questions[0]][2]:,}", *(_rate(*c) for c in found.values())]
            for row, found in results.items()
        ]
        return _markdown(["Data", "Draws", *questions], rows)
    rows = [
        [question, *(_rate(*found[question]) if question in found else "" for found in answers)]
        for question in questions
    ]
    return _markdown(["Parameter", *(row.design for row in results)], rows)


def rewritten(page: str, kept: Mapping[Row | Experiment, Any]) -> str:
    """The page with new tables. What stands outside the markers is kept."""
    studies = {r: Study.model_validate(found) for r, found in kept.items() if isinstance(r, Row)}
    followed = [
        Followed(row, study, name, found)
        for row, study in studies.items()
        for name, found in study.sizes[0].parameters.items()
    ]

    def of(table: str) -> list[Followed]:
        return [each for each in followed if each.row.table == table]

    tables = {table: _coverage_table(of(table)) for table in TITLES}
    tables["calibrated"] = _coverage_table(of("calibrated"), "calibrated")
    tables["summary"] = _summary_table(followed)
    tables["variances"] = _variances_table(of("models") + of("bootstrap"))
    for name in dict.fromkeys(experiment.table for experiment in EXPERIMENTS):
        tables[name] = _rates_table(
            {row: found for row, found in kept.items() if row.table == name}
        )
    for name, table in tables.items():
        begin, end = f"<!-- begin {name} -->", f"<!-- end {name} -->"
        if not (old := re.search(f"{begin}.*?{end}", page, re.DOTALL)):
            raise SystemExit(f"The page lacks the markers {begin} and {end}. Put them back.")
        page = f"{page[: old.start()]}{begin}\n\n{table}\n\n{end}{page[old.end() :]}"
    return page
