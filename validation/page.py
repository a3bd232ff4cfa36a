"""The tables of docs/validation.md, each between its own pair of markers."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from semimix_cli.output.study import Performance, Study, interval_title, with_error
from validation.experiments import EXPERIMENTS, Experiment
from validation.rows import Row

Results = Mapping[Row, Study]
TABLES = (
    "models",
    "extensions",
    "random",
    "markers",
    "estimands",
    "intervals",
    "ties",
    "clusters",
    "calibrated",
    "bootstrap",
)


def is_missed(share: float, target: float, draws: int) -> bool:
    """More than three Monte Carlo errors from the target, were the target the truth."""
    return abs(share - target) > 3 * math.sqrt(target * (1 - target) / draws)


def _marked(share: float, target: float, draws: int) -> str:
    text = f"{100 * share:.1f}"
    return f"**{text}** missed" if is_missed(share, target, draws) else text


def _markdown(titles: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    if not rows:
        return "Not yet run."
    lines = (titles, ["---"] * len(titles), *rows)
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def _followed(results: Results) -> Iterator[tuple[list[str], Study, Performance]]:
    for row, study in results.items():
        for name, found in study.sizes[0].parameters.items():
            yield [f"`{row.spec}` {row.variant}".strip(), f"{row.n:,}", f"`{name}`"], study, found


def _coverage(study: Study, found: Performance, interval: str) -> str:
    given = found.intervals.get(interval)
    if given is None or given.coverage is None:
        return "" if given is None else "none"
    text = _marked(given.coverage.value, study.level, given.usable)
    if given.usable < study.draws:
        text += f" ({100 * given.coverage_of_all.value:.1f})"
    return text


def _coverage_table(results: Results) -> str:
    followed = list(_followed(results))
    intervals = list(dict.fromkeys(i for _, _, found in followed for i in found.intervals))
    rows = [
        [*label, f"{study.draws:,}", study.draws - study.sizes[0].usable]
        + [_coverage(study, found, interval) for interval in intervals]
        for label, study, found in followed
    ]
    titles = ["Spec", "n", "Parameter", "Draws", "Failed", *map(interval_title, intervals)]
    return _markdown(titles, rows)


def _estimates_table(results: Results) -> str:
    rows = []
    for label, study, found in _followed(results):
        default = next(i for name, i in found.intervals.items() if name.startswith("wald"))
        figures = (found.bias, found.spread, default.mean_se)
        size = ""
        if found.lr_test_size:
            usable = found.intervals["profile"].usable
            size = _marked(found.lr_test_size.value, 1 - study.level, usable)
        cells = [with_error(figure, found.spread) or "" for figure in figures]
        rows.append([*label, f"{found.true_value:g}", *cells, size])
    titles = ["Spec", "n", "Parameter", "True", "Bias", "Spread", "Mean SE", "LR test size"]
    return _markdown(titles, rows)


def _failures_table(results: Results) -> str:
    rows = [
        [f"`{row.name}`", count, reason]
        for row, study in results.items()
        for reason, count in study.sizes[0].failures.items()
    ]
    return _markdown(["Row", "Draws", "Reason"], rows) if rows else "No draw failed."


def _rate(yes: int, answered: int, draws: int) -> str:
    text = f"{100 * yes / answered:.1f}" if answered else "none"
    return text + (f" ({draws - answered} gave none)" if answered < draws else "")


def _rates_table(results: Mapping[Experiment, Any]) -> str:
    questions = list(dict.fromkeys(question for found in results.values() for question in found))
    if len(questions) < 8 and all(list(found) == questions for found in results.values()):
        rows = [
            [row.design, f"{found[questions[0]][2]:,}", *(_rate(*c) for c in found.values())]
            for row, found in results.items()
        ]
        return _markdown(["Data", "Draws", *questions], rows)
    rows = [
        [row.design, question, f"{counts[2]:,}", _rate(*counts)]
        for row, found in results.items()
        for question, counts in found.items()
    ]
    return _markdown(["Data", "Parameter", "Draws", "%"], rows)


def rewritten(page: str, kept: Mapping[Row | Experiment, Any]) -> str:
    """The page with new tables. What stands outside the markers is kept."""
    results = {r: Study.model_validate(found) for r, found in kept.items() if isinstance(r, Row)}
    tables = {
        table: _coverage_table({row: study for row, study in results.items() if row.table == table})
        for table in TABLES
    }
    plain = {row: study for row, study in results.items() if not row.resamples}
    tables |= {"estimates": _estimates_table(plain), "failures": _failures_table(results)}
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
