"""Put a fit's report together. A section is there when the model has the part that it shows."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import PurePath

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.checks.examined import Examined
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.summary import DataSummary, describe
from semimix_cli.latent.blueprint import Blueprint
from semimix_cli.latent.classes import CLASS_MEANINGS
from semimix_cli.latent.covariance import EFFECT_MEANINGS
from semimix_cli.outcomes.outcome import outcomes_of, residual_checks, settled_spec
from semimix_cli.output import data_tables, fit_tables
from semimix_cli.output.estimate_tables import parts_in_order, ratio_tables, tables_by_part
from semimix_cli.output.figures import estimates
from semimix_cli.output.figures.forest import forest_figures
from semimix_cli.output.report.checks import INTRODUCTION, Check
from semimix_cli.output.report.estimands import estimand_blocks
from semimix_cli.output.report.methods import methods_blocks
from semimix_cli.output.report.page import Block, Report, Section, Text
from semimix_cli.output.report.selection import selection_blocks
from semimix_cli.output.report.summary import summary_blocks
from semimix_cli.output.report.wording import effects_in_words
from semimix_cli.output.selection import Selection
from semimix_cli.output.table import Cell, Column, Rounded, Table
from semimix_cli.parallel.runner import Runner
from semimix_cli.words import in_prose
from semimix_cli.workflow.describing import describe_classes
from semimix_cli.workflow.fitted import Fitted
from semimix_cli.workflow.intervals import at_the_maximum
from semimix_cli.workflow.names import effects
from semimix_cli.workflow.profiles import profile_curve
from semimix_cli.workflow.spline_curves import spline_curves

_LARGE = 20_000  # rows, beyond which profiles are both costly and close to their parabolas


def build_report(
    fitted: Fitted,
    name: str,
    selection: Selection | None,
    runner: Runner,
    columns: Sequence[str] = (),
    reference: str | None = None,
) -> Report:
    """`columns` and `reference` are for the description of the classes."""
    fitted, profiles = at_the_maximum(fitted, runner, lambda now: list(_profiles(now, runner)))
    result, blueprint = fitted.result, fitted.model.structure.blueprint
    # An infinite estimate overflows on the way to a curve that is still right.
    with runner.stage("Checking the fit"), np.errstate(all="ignore"):
        examined = Examined(fitted.fit, fitted.spec, result.level)
        data, checks = describe(fitted.spec, fitted.loaded), residual_checks(examined)
        own = (outcome.report(examined, result.data.coding) for outcome in outcomes_of(blueprint))
        contents: dict[str, Iterable[Block]] = {
            "Estimands": estimand_blocks(result),
            "Summary": summary_blocks(result, result.warnings, checks),
            "Subjects": _subjects(data, fitted.model.dataset),
            "Estimates": _estimates(fitted),
            "Smooth terms": _smooths(fitted),
            "Profile likelihoods": profiles or (),
            "Classes": chain(
                _classes(fitted, examined.posteriors), _who(fitted, columns, reference)
            ),
            "Number of classes": selection_blocks(selection, result) if selection else (),
            **{title: blocks for sections in own for title, blocks in sections.items()},
            "Residual checks": _checks(checks),
            "Methods": methods_blocks(result, settled_spec(fitted.spec, blueprint), _model(fitted)),
        }
        sections = [
            Section(title.lower().replace(" ", "-"), title, blocks)
            for title, content in contents.items()
            if (blocks := list(content))
        ]
    source, _, model = fit_tables.fit_title(result, PurePath(name).name).rpartition(": ")
    title = model.replace("_", " ").capitalize()
    return Report(title, f"Report on {source}", sections, result.status, result.warnings)


def _model(fitted: Fitted) -> Iterator[str]:
    blueprint = fitted.model.structure.blueprint
    yield from blueprint.classes.words()
    for outcome in (outcomes := outcomes_of(blueprint)):
        yield from outcome.words(fitted.spec)
    if len(outcomes) > 1:
        given = "subject's class and random effects" if blueprint.n_effects else "class"
        nouns = in_prose([outcome.noun for outcome in outcomes])
        yield f"{nouns.capitalize()} are independent given the {given}."


def _parameter_key(blueprint: Blueprint, names: list[str]) -> list[str]:
    """What these parameters mean, for a reader who has not seen the manual."""
    known = ChainMap(
        CLASS_MEANINGS, EFFECT_MEANINGS, *(outcome.meanings for outcome in outcomes_of(blueprint))
    )
    groups = dict.fromkeys(name.partition(".")[0] for name in names)
    meanings = [f"{group}: {known[group]}" for group in groups if group in known]
    return ["; ".join(meanings) + "."] if meanings else []


def _subjects(data: DataSummary, dataset: Dataset) -> Iterator[Block]:
    notes = ["Weights are not applied to these counts."] if (dataset.weights != 1).any() else []
    if (span := data.follow_up) and dataset.follow_up and dataset.follow_up.right is None:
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
        quantities = fitted.model.space.quantities.items()
        covariates = fitted.model.structure.blueprint.covariates
        words = effects_in_words(
            (n for n, q in quantities if q.term and q.is_effect), covariates, result.data.coding
        )
        yield from forest_figures(
            result, {name: q.subject for name, q in quantities if q.subject}, words
        )
        for table in ratio_tables(result):
            yield replace(
                table, rows=[[words.get(str(name), name), *rest] for name, *rest in table.rows]
            )
    for table in tables_by_part(result):
        key = _parameter_key(fitted.model.structure.blueprint, [str(row[0]) for row in table.rows])
        yield replace(table, title=f"Parameters: {table.title.lower()}", notes=[*key, *table.notes])
    yield from fit_tables.concordance_tables(result)


def _smooths(fitted: Fitted) -> Iterator[Block]:
    if curves := spline_curves(fitted):
        yield estimates.spline_figure(curves, fitted.result.level)
    if fitted.result.smooths:
        yield estimates.smooth_figure(fitted.result.smooths, fitted.result.level)
        yield from fit_tables.smooth_tables(fitted.result)


def _profiles(fitted: Fitted, runner: Runner) -> Iterator[Block]:
    """Of the effects that have likelihood-ratio intervals, in the order of the tables."""
    parameters, parts = fitted.result.parameters, parts_in_order(fitted.result)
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
    names = fitted.model.structure.blueprint.classes.titles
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


def _who(fitted: Fitted, columns: Sequence[str], reference: str | None) -> Iterator[Block]:
    is_wanted = columns or reference or fitted.population.n_classes > 1
    if is_wanted and fitted.fit.identification.is_usable:
        yield from describe_classes(fitted, columns, reference).tables()


def _checks(checks: list[Check]) -> Iterator[Block]:
    if checks:
        yield Text(INTRODUCTION)
    for check in checks:
        yield from (Text(check.title, "heading"), Text(check.reading), check.table())
        if check.figure and (figure := check.figure()):
            yield figure
