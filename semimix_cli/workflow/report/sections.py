"""Put a fit's report together. A section is there when the model has the part that it shows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.summary import DataSummary, describe
from semimix_cli.output import data_tables, fit_tables
from semimix_cli.output.estimate_tables import PART_TITLES, ratio_tables, tables_by_part
from semimix_cli.output.figures import estimates
from semimix_cli.output.figures.forest import forest_figures
from semimix_cli.output.report import readings
from semimix_cli.output.report.checks import Check
from semimix_cli.output.report.methods import CENSORING, methods_blocks
from semimix_cli.output.report.page import Block, Report, Section, Text
from semimix_cli.output.report.selection import selection_blocks
from semimix_cli.output.report.summary import summary_blocks
from semimix_cli.output.selection import Selection
from semimix_cli.output.table import Cell, Column, Rounded, Table
from semimix_cli.parallel.runner import Runner
from semimix_cli.workflow.checks.examined import Examined
from semimix_cli.workflow.checks.residuals import residual_checks
from semimix_cli.workflow.fitted import Fitted, time_name
from semimix_cli.workflow.intervals import at_the_maximum
from semimix_cli.workflow.names import effects
from semimix_cli.workflow.profiles import profile_curve
from semimix_cli.workflow.report import comparisons

_LARGE = 20_000  # rows, beyond which profiles are both costly and close to their parabolas


def build_report(fitted: Fitted, name: str, selection: Selection | None, runner: Runner) -> Report:
    fitted, profiles = at_the_maximum(fitted, runner, lambda now: list(_profiles(now, runner)))
    result, blueprint = fitted.result, fitted.model.structure.blueprint
    # An infinite estimate overflows on the way to a curve that is still right.
    with runner.stage("Checking the fit"), np.errstate(all="ignore"):
        data, posteriors = describe(fitted.spec, fitted.loaded), fitted.fit.posteriors()
        checks = residual_checks(Examined(fitted.fit), result.level, time_name(fitted.spec))
        warnings = result.warnings
        contents = {
            "Summary": summary_blocks(result, warnings, checks),
            "Subjects": _subjects(data, fitted.model.dataset),
            "Estimates": _estimates(fitted),
            "Smooth terms": _smooths(fitted),
            "Profile likelihoods": profiles or (),
            "Classes": _classes(fitted, posteriors),
            "Number of classes": selection_blocks(selection, result) if selection else (),
            "Answers": _answers(fitted, posteriors),
            "Survival": comparisons.survival_comparisons(fitted, posteriors),
            "Residual checks": _checks(checks),
            "Methods": methods_blocks(result, blueprint, fitted.spec),
        }
        sections = [
            Section(title.lower().replace(" ", "-"), title, blocks)
            for title, content in contents.items()
            if (blocks := list(content))
        ]
    source, _, model = fit_tables.fit_title(result, PurePath(name).name).rpartition(": ")
    title = model.replace("_", " ").capitalize()
    if blueprint.survival and blueprint.survival.censoring != "right":
        title += f" for {CENSORING[blueprint.survival.censoring]} data"
    return Report(title, f"Report on {source}", sections, result.status, warnings)


def _subjects(data: DataSummary, dataset: Dataset) -> Iterator[Block]:
    notes = ["Weights are not applied to these counts."] if (dataset.weights != 1).any() else []
    if (span := data.follow_up) and dataset.survival and dataset.survival.right is None:
        notes.append(
            f"The recorded times have median {span.median:.4g}, and run from {span.minimum:.4g} "
            f"to {span.maximum:.4g}."
        )
    yield replace(data_tables.counts_table(data), title="Subject flow", notes=notes)
    if len(data.completion) > 1:
        yield data_tables.completion_table(data)
    if data.covariates:
        yield data_tables.covariates_table(data)
    yield from data_tables.item_tables(data)


def _estimates(fitted: Fitted) -> Iterator[Block]:
    result = fitted.result
    if fitted.fit.identification.is_usable:
        yield from forest_figures(result, effects(fitted.model.space))
        yield from ratio_tables(result)
    for table in tables_by_part(result):
        key = readings.parameter_key([str(row[0]) for row in table.rows])
        yield replace(table, title=f"Parameters: {table.title.lower()}", notes=[*key, *table.notes])
    yield from fit_tables.concordance_tables(result)


def _smooths(fitted: Fitted) -> Iterator[Block]:
    if fitted.result.smooths:
        yield estimates.smooth_figure(fitted.result.smooths, fitted.result.level)
        yield from fit_tables.smooth_tables(fitted.result)


def _profiles(fitted: Fitted, runner: Runner) -> Iterator[Block]:
    """Of the effects that have likelihood-ratio intervals, in the order of the tables."""
    parameters, parts = fitted.result.parameters, list(PART_TITLES)
    names = [name for name in effects(fitted.model.space) if parameters[name].lr_ci]
    if not names:
        return
    names.sort(key=lambda name: parts.index(parameters[name].part))
    most, points = (3, 11) if fitted.model.dataset.n_rows > _LARGE else (6, 25)
    curves = [profile_curve(fitted, name, runner, points=points) for name in names[:most]]
    yield estimates.profiles_figure(curves, len(names))


def _classes(fitted: Fitted, posteriors: Floats) -> Iterator[Block]:
    classes, dataset = fitted.result.classes, fitted.model.dataset
    if classes is None or len(posteriors) < 2:
        return
    names = comparisons.class_names(fitted.model.structure.blueprint)
    yield from (
        replace(table, title="Class sizes") for table in fit_tables.class_tables(fitted.result)
    )
    rows: list[list[Cell]] = [
        [name, *(Rounded(mean, 3) for mean in means)]
        for name, means in zip(names, classes.mean_posteriors, strict=True)
    ]
    note = "A diagonal above about 0.7 is commonly taken to show well-separated classes."
    columns = [Column("Assigned to"), *map(Column, names)]
    yield Table("Mean probability of each class", columns, rows, [note])
    edges = np.linspace(np.floor(20 / len(names)) / 20, 1, 21 - 20 // len(names))
    assigned, highest = posteriors.argmax(axis=0), np.minimum(posteriors.max(axis=0), 1)
    counts = [
        np.histogram(highest, edges, weights=dataset.weights * (assigned == index))[0]
        for index in range(len(names))
    ]
    yield estimates.certainty_figure(names, edges, np.array(counts))


def _answers(fitted: Fitted, posteriors: Floats) -> Iterator[Block]:
    yield from comparisons.answer_comparisons(fitted, posteriors)
    items, most = fitted.model.dataset.items, comparisons.MOST_SCALES
    if items and len(items.scales) > most:
        yield Text(f"The first {most} of {len(items.scales)} scales are drawn.")


def _checks(checks: list[Check]) -> Iterator[Block]:
    if checks:
        yield Text(readings.INTRODUCTION)
    for check in checks:
        yield from (Text(check.title, "heading"), Text(check.reading), check.table())
        if check.figure and (figure := check.figure()):
            yield figure
