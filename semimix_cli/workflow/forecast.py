"""Answer a question from a fit's result alone."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from semimix_cli.chi_square import normal_limit
from semimix_cli.data.clocks import UNIT_IN_DOUBT
from semimix_cli.data.loading import load_new_data
from semimix_cli.data.provenance import table_name
from semimix_cli.data.request import TableGiven
from semimix_cli.errors import InputError
from semimix_cli.latent.saved import SavedModel
from semimix_cli.outcomes.outcome import outcomes_of, settled_spec
from semimix_cli.outcomes.registry import spec_from_mapping
from semimix_cli.output.predictions import Forecast, Predictions
from semimix_cli.output.result import FitResult
from semimix_cli.output.status import FAILED_STATUSES
from semimix_cli.parallel.runner import Runner
from semimix_cli.prediction.question import Question
from semimix_cli.prediction.setting import Setting
from semimix_cli.records import Notice
from semimix_cli.words import counted
from semimix_cli.workflow.fitted import Fitted


def forecast(
    result: FitResult, question: Question, runner: Runner, earlier: Sequence[float] = ()
) -> Forecast:
    """The question is also asked given each `earlier` time, and each answer is for later times."""
    level = question.level or result.level
    if result.status in FAILED_STATUSES:
        message = f"The fit is {result.status}, so it gives no predictions."
        warnings = [Notice(code="failed_fit", message=message)]
        return Forecast(result, level, question.given, Predictions.none(), warnings)
    spec = spec_from_mapping(result.spec)
    saved = SavedModel.from_state(result.state, spec)
    spec = settled_spec(spec, saved.blueprint)
    questions = (
        [question.after(start) for start in (*earlier, question.given)] if earlier else [question]
    )
    for each in questions:
        each.check(spec)
    if question.given:
        check_unit_of_visits(result, "--given")
    assert question.data is not None
    with runner.stage("Reading the data"):
        loaded = load_new_data(spec, result.data.coding, question.data, question.visits)
    clusters = result.robust.few_clusters if result.robust else None
    with runner.stage("Predicting"):
        answers = [
            answer(Setting(spec, saved, each, loaded), level, clusters) for each in questions
        ]
    predictions, warnings = answers[0][0], [notice for _, own in answers for notice in own]
    given: float | list[float] | None = question.given
    if earlier:
        given = [each.given or 0.0 for each in questions]
        predictions = Predictions.joined(given, [own for own, _ in answers])
    source = table_name(loaded.provenance.sources[0].path)
    predictions.notes.append(
        f"For {counted(loaded.provenance.n_subjects, 'subjects')} in {source}."
    )
    return Forecast(result, level, given, predictions, [*loaded.notices, *warnings])


def check_unit_of_visits(result: FitResult, option: str) -> None:
    if doubts := [notice.message for notice in result.warnings if notice.code == UNIT_IN_DOUBT]:
        raise InputError(
            f"{option} needs the unit of the visit times, or it may use later answers. {doubts[0]} "
            "Then fit again."
        )


def answer(
    setting: Setting, level: float, few_clusters: int | None = None
) -> tuple[Predictions, list[Notice]]:
    outcomes, section = outcomes_of(setting.saved.blueprint), setting.question.section(setting.spec)
    asked = next(outcome for outcome in outcomes if section and outcome.name == section.name)
    landmarks = (outcome.landmark(setting) for outcome in outcomes if outcome is not asked)
    draft = asked.predict(setting, next(filter(None, landmarks), None))
    return draft.finish(normal_limit(level, few_clusters))


def about_the_fitted(fitted: Fitted, question: Question) -> Question:
    """With the fit's own tables, and times that suit them unless some are given."""
    tables: dict[str, TableGiven] = dict(fitted.loaded.frames)
    sources = fitted.loaded.provenance.sources
    tables |= {source.key: Path(source.absolute_path) for source in sources if source.absolute_path}
    if len(tables) < len(sources):
        raise InputError("Standard input can be read only once. Name the subjects with --data.")
    is_survival, times = question.is_survival(fitted.spec), question.times
    if question.visits is None and (is_survival or question.given is not None):
        _check_visits_are_dated(fitted)
    if is_survival and not times:
        times = tuple(_quartiles(fitted, question.given or 0.0))
    visits = tables if question.visits is None else question.visits
    return replace(question, data=tables.pop("data"), visits=visits, times=times)


def _check_visits_are_dated(fitted: Fitted) -> None:
    dataset = fitted.loaded.dataset
    if dataset.follow_up and dataset.has_undated_visits:
        raise InputError(
            "The fitted visits have no numeric times, so a prediction from them would use later "
            "answers. Give only the visits made so far with --visits, or fit with their times."
        )


def _quartiles(fitted: Fitted, start: float) -> list[float]:
    """Of the follow-up times after `start`, rounded."""

    follow_up = fitted.loaded.dataset.follow_up
    if follow_up is None or not len(later := follow_up.time[follow_up.time > start]):
        return []
    rounded = {float(f"{time:.2g}") for time in np.quantile(later, [0.25, 0.5, 0.75])}
    return sorted(time for time in rounded if time > start)
