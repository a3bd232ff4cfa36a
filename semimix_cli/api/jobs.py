"""The jobs that the commands and the Python interface share.

`name` is what the tables call the fit. The imports are lazy, so that a job loads only its own.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from semimix_cli.errors import InputError
from semimix_cli.output.delivery import Delivery
from semimix_cli.output.status import FAILED_STATUSES
lazy from semimix_cli.data.summary import describe
lazy from semimix_cli.output import (
    data_tables,
    diagnostics,
    estimate_tables,
    fit_tables,
    hypotheses,
    selection,
)
lazy from semimix_cli.output.figures.profile import profile_figure, region_figure
lazy from semimix_cli.output.profile_text import curve_tables, region_tables
lazy from semimix_cli.output.profiles import ProfileCurve, ProfileRegion
lazy from semimix_cli.output.result import FitResult
lazy from semimix_cli.output.study import study_columns, study_tables
lazy from semimix_cli.parallel.runner import Runner
lazy from semimix_cli.prediction.question import Question
lazy from semimix_cli.workflow.classifying import memberships
lazy from semimix_cli.workflow.describing import describe_classes
lazy from semimix_cli.workflow.diagnostics import diagnosis
lazy from semimix_cli.workflow.fitted import Fitted
lazy from semimix_cli.workflow.forecast import about_the_fitted, forecast
lazy from semimix_cli.workflow.hypotheses import run_test
lazy from semimix_cli.workflow.inputs import SavedInput, SpecInput
lazy from semimix_cli.workflow.intervals import Method, add_intervals, at_the_maximum
lazy from semimix_cli.workflow.profiles import profile_curve, profile_region
lazy from semimix_cli.workflow.selection import select_classes
lazy from semimix_cli.workflow.study import questions_for, run_study
lazy from semimix_cli.workflow.truth import truth_of
lazy from semimix_cli.workflow.validation import Trial, validation


def check(opened: SpecInput, runner: Runner) -> Delivery:
    summary = describe(opened.spec, opened.load(runner))
    return Delivery(
        record=lambda: summary,
        tables=lambda: data_tables.data_tables(summary, opened.name),
        csv=lambda: data_tables.counts_table(summary),
        warnings=summary.warnings,
    )


def fit(result: FitResult, name: str, ratios: bool = False) -> Delivery:
    return Delivery(
        record=lambda: result,
        tables=lambda: fit_tables.fit_tables(result, name),
        csv=lambda: (
            estimate_tables.ratio_columns(result)
            if ratios
            else estimate_tables.estimate_columns(result, list(result.parameters))
        ),
        warnings=result.warnings,
        status=result.status,
    )


def check_resamples(method: Method, resamples: int | None) -> None:
    """Before the fit, which may take long."""
    if resamples is not None and method in ("profile", "wald"):
        raise InputError("--resamples needs --method bootstrap or --method calibrated.")


def ci(
    fitted: Fitted,
    name: str,
    runner: Runner,
    params: Sequence[str],
    level: float | None,
    method: Method,
    resamples: int | None,
    ratios: bool,
) -> Delivery:
    result, names = fitted.result, list(fitted.result.parameters)
    if result.status not in FAILED_STATUSES:
        result, names = add_intervals(fitted, list(params), level, method, resamples, runner)
    of_classes = [] if params else [n for n in result.ratios if n not in result.parameters]
    return Delivery(
        record=lambda: result,
        tables=lambda: [
            fit_tables.brief_header(result, name),
            estimate_tables.estimates_table(result, names, "Intervals", keep_wald=method == "wald"),
            *estimate_tables.ratio_tables(result, names + of_classes),
        ],
        csv=lambda: (
            estimate_tables.ratio_columns(result, names + of_classes)
            if ratios
            else estimate_tables.estimate_columns(result, names)
        ),
        warnings=result.warnings,
        status=result.status,
    )


def test(
    fitted: Fitted, name: str, runner: Runner, null: Sequence[tuple[str, float]], method: str
) -> Delivery:
    found = run_test(fitted, null, method, runner)
    result = fitted.result.model_copy(update={"status": found.status})
    return Delivery(
        record=lambda: found,
        tables=lambda: [
            fit_tables.brief_header(result, name),
            *hypotheses.hypothesis_tables(found),
        ],
        csv=lambda: hypotheses.hypothesis_columns(found),
        warnings=found.warnings,
        status=found.status,
    )


def profile(
    fitted: Fitted,
    name: str,
    runner: Runner,
    params: Sequence[str],
    level: float | None,
    points: int | None,
    width: int = 80,
) -> Delivery:
    """`width` is that of the picture in text."""
    names = fitted.expand(params, "--param")
    if len(names) not in (1, 2):
        raise InputError(
            f"--param: a profile takes one parameter or two, not {len(names)}: {', '.join(names)}."
        )

    def work(current: Fitted) -> ProfileCurve | ProfileRegion:
        with current.about(names) as own:
            workers = runner if own is current else Runner()
            if len(names) == 1:
                return profile_curve(own, names[0], workers, level, points)
            return profile_region(own, (names[0], names[1]), workers, level, points)

    fitted, found = at_the_maximum(fitted, runner, work)
    result, header = fitted.result, fit_tables.brief_header(fitted.result, name)
    if found is None:
        return Delivery(
            record=lambda: result,
            tables=lambda: [header],
            csv=lambda: estimate_tables.estimate_columns(result, names),
            warnings=result.warnings,
            status=result.status,
        )
    if isinstance(found, ProfileCurve):
        figure, tables = profile_figure(found), curve_tables(found, width)
    else:
        figure, tables = region_figure(found), region_tables(found, width)
    return Delivery(
        lambda: found, lambda: [header, *tables], found.columns, found.warnings, figure=figure
    )


def diagnose(fitted: Fitted, name: str, runner: Runner, resamples: int | None) -> Delivery:
    found = diagnosis(fitted, resamples, runner)
    return Delivery(
        record=lambda: found,
        tables=lambda: [
            fit_tables.brief_header(fitted.result, name),
            *diagnostics.diagnosis_tables(found),
        ],
        csv=lambda: diagnostics.errors_table(found),
        warnings=found.warnings,
        status=found.status,
    )


def select(
    open_with: Callable[[str], SpecInput], runner: Runner, numbers: range, bootstrap: int | None
) -> Delivery:
    """`open_with` opens the spec with one more override, since its own number does not count."""
    override = f"classes={max(numbers[-1], 2)}"
    try:
        opened = open_with(override)
    except InputError as error:
        if any(problem.startswith(f"--set {override}:") for problem in error.problems):
            raise InputError(
                "This model has no number of classes to choose. `select` is for joint, mixed, "
                "stereotype, cox and proportional_odds."
            ) from None
        raise
    result = select_classes(opened.spec, opened.load(runner), numbers, bootstrap, runner)
    return Delivery(
        record=lambda: result,
        tables=lambda: [
            selection.selection_header(result, opened.name),
            *selection.selection_tables(result),
        ],
        csv=lambda: selection.selection_columns(result),
        warnings=result.warnings,
        status="converged" if result.best["bic"] else result.fits[0].status,
    )


def classify(
    fitted: Fitted, name: str, columns: Sequence[str] = (), reference: str | None = None
) -> Delivery:
    """With columns or a reference class, the main table is the description of the classes."""
    found = memberships(fitted)
    if (columns or reference) and fitted.result.status not in FAILED_STATUSES:
        found = replace(found, description=describe_classes(fitted, columns, reference))
    return Delivery(
        record=lambda: found.record(name),
        tables=lambda: found.tables(name),
        csv=lambda: found.description.columns() if found.description else found.subjects,
        status=fitted.result.status,
    )


def validate(fitted: Fitted, name: str, runner: Runner, trial: Trial) -> Delivery:
    found = validation(fitted, trial, runner)
    return Delivery(
        record=lambda: found,
        tables=lambda: [fit_tables.brief_header(fitted.result, name), *found.tables()],
        csv=found.columns,
        warnings=found.warnings,
        status=found.status,
    )


def predict(
    source: FitResult | Fitted,
    name: str,
    runner: Runner,
    question: Question,
    starts: Sequence[float],
    abridged: bool = True,
) -> Delivery:
    """A question without data is about the subjects of a `Fitted`. `starts` are the times given."""
    question = replace(question, given=starts[-1] if starts else None)
    if isinstance(source, FitResult):
        result = source
    else:
        result, question = source.result, about_the_fitted(source, question)
    found = forecast(result, question, runner, starts[:-1])
    return Delivery(
        record=lambda: found.record(name),
        tables=lambda: found.tables(name, abridged),
        csv=found.predictions.columns,
        warnings=found.warnings,
        status=result.status,
    )


def study(
    opened: SpecInput | SavedInput,
    runner: Runner,
    draws: int,
    sizes: Sequence[int],
    params: Sequence[str],
    se: Sequence[str],
    methods: Sequence[str],
    resamples: int | None,
    level: float | None,
    seed: int | None,
) -> Delivery:
    truth = truth_of(opened, runner)
    questions = questions_for(truth, params, se, methods, level, resamples)
    seed = truth.spec.fit.seed if seed is None else seed
    result = run_study(truth, questions, sizes or [truth.n], draws, seed, runner)
    return Delivery(
        record=lambda: result,
        tables=lambda: study_tables(result, opened.name),
        csv=lambda: study_columns(result),
        warnings=result.warnings,
    )
