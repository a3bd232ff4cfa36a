"""Answer a question from a fit's result alone."""

from semimix_cli.chi_square import normal_limit
from semimix_cli.data.clocks import UNIT_IN_DOUBT
from semimix_cli.data.loading import load_new_data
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


def forecast(result: FitResult, question: Question, runner: Runner) -> Forecast:
    level = question.level or result.level
    if result.status in FAILED_STATUSES:
        message = f"The fit is {result.status}, so it gives no predictions."
        warnings = [Notice(code="failed_fit", message=message)]
        return Forecast(result, level, question.given, Predictions.none(), warnings)
    spec = spec_from_mapping(result.spec)
    saved = SavedModel.from_state(result.state, spec)
    spec = settled_spec(spec, saved.blueprint)
    question.check(spec)
    doubts = [notice.message for notice in result.warnings if notice.code == UNIT_IN_DOUBT]
    if doubts and question.given:
        raise InputError(
            f"--given needs the unit of the visit times, or it may use later answers. {doubts[0]} "
            "Then fit again."
        )
    with runner.stage("Reading the data"):
        loaded = load_new_data(spec, result.data.coding, question.data, question.visits)
    clusters = result.robust.few_clusters if result.robust else None
    with runner.stage("Predicting"):
        predictions, warnings = answer(Setting(spec, saved, question, loaded), level, clusters)
    source = "standard input" if str(question.data) == "-" else question.data
    predictions.notes.append(
        f"For {counted(loaded.provenance.n_subjects, 'subjects')} in {source}."
    )
    return Forecast(result, level, question.given, predictions, [*loaded.notices, *warnings])


def answer(
    setting: Setting, level: float, few_clusters: int | None = None
) -> tuple[Predictions, list[Notice]]:
    outcomes, section = outcomes_of(setting.saved.blueprint), setting.question.section(setting.spec)
    asked = next(outcome for outcome in outcomes if section and outcome.name == section.name)
    landmarks = (outcome.landmark(setting) for outcome in outcomes if outcome is not asked)
    draft = asked.predict(setting, next(filter(None, landmarks), None))
    return draft.finish(normal_limit(level, few_clusters))
