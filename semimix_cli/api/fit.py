"""A fit in Python, and what can be asked of it."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, FiniteFloat

from semimix_cli.api import jobs as shared
from semimix_cli.api.calling import (
    Count,
    Data,
    Jobs,
    Level,
    PathLike,
    Seed,
    Time,
    as_table,
    in_python_terms,
    public,
    runner_for,
)
from semimix_cli.api.frames import as_dict, delivered, frame_of, messages, with_own_ids, with_record
from semimix_cli.data.request import TableGiven
from semimix_cli.errors import InputError
from semimix_cli.output.delivery import Delivery
from semimix_cli.output.files import check_not_input, check_writable, whole_file
from semimix_cli.output.report.files import check_folder, check_replaceable, save_figures
from semimix_cli.output.result import FitResult
from semimix_cli.output.status import FAILED_STATUSES
from semimix_cli.output.table import Table
from semimix_cli.output.terminal import print_tables
from semimix_cli.parallel.runner import Runner
from semimix_cli.prediction.question import Question
from semimix_cli.records import Notice
from semimix_cli.workflow.fitted import Fitted
from semimix_cli.workflow.inputs import SavedInput, SpecInput
from semimix_cli.workflow.intervals import Method
from semimix_cli.workflow.notices import REFITTED
lazy from semimix_cli.output.figures.base import format_of, save_figure
lazy from semimix_cli.output.report.page import html_tables, html_text
lazy from semimix_cli.output.report.selection import check_selection
lazy from semimix_cli.output.selection import Selection
lazy from semimix_cli.workflow.describing import describe_classes
lazy from semimix_cli.workflow.diagnostics import direction_columns, score_columns
lazy from semimix_cli.workflow.report import build_report
lazy from semimix_cli.workflow.validation import Trial

_NOT_THE_HIGHEST = Notice(
    code="not_the_highest",
    message="A profile found a higher maximum than this fit's. Raise fit.starts, and fit again.",
)


def _ascending(times: float | list[float] | None) -> tuple[float, ...]:
    return () if times is None else tuple(np.unique(times).tolist())


class Fit:
    """Made by `semimix.fit` or `semimix.load`. Read `status` and `warnings` before the numbers.

    A method's table has the columns of its command's CSV, and its warnings in `attrs`. `jobs` is a
    number of cores, or the address of a Dask scheduler.

    >>> fit = semimix.fit(semimix.example("cox"))
    >>> fit.status, fit.warnings
    ('converged', [])
    >>> print(f"{fit.ratios.estimate['beta.tamoxifen.yes']:.2f}")
    0.71
    """

    def __init__(
        self, opened: SpecInput | SavedInput, result: FitResult, fitted: Fitted | None = None
    ) -> None:
        self.opened, self._result, self._known = opened, result, fitted

    @property
    def status(self) -> str:
        """`converged` or `boundary`; any other fit has failed, and has no standard errors."""
        return self._result.status

    @property
    def warnings(self) -> list[str]:
        return messages(self._result.warnings)

    @property
    def loglik(self) -> float | None:
        return self._result.loglik

    @property
    def parameters(self) -> pd.DataFrame:
        """Estimates, standard errors and intervals, indexed by name."""
        return delivered(shared.fit(self._result, self.opened.name), "parameter")

    @property
    def ratios(self) -> pd.DataFrame:
        """Hazard, odds and rate ratios, indexed by name."""
        return delivered(shared.fit(self._result, self.opened.name, ratios=True), "parameter")

    @property
    def covariance(self) -> pd.DataFrame:
        if (found := self._result.covariance) is None:
            return pd.DataFrame()
        return pd.DataFrame(found.matrix, found.names, found.names, float)

    def to_dict(self) -> dict[str, Any]:
        """All that the fit file holds."""
        return as_dict(shared.fit(self._result, self.opened.name))

    def _tables(self) -> list[Table]:
        warnings = [Table("Warnings", notes=self.warnings)] if self.warnings else []
        header, *others = shared.fit(self._result, self.opened.name).tables()
        return [
            replace(t, notes=list(map(in_python_terms, t.notes)))
            for t in (header, *warnings, *others)
        ]

    def __repr__(self) -> str:
        print_tables(self._tables(), text := io.StringIO())
        return text.getvalue().rstrip()

    def _repr_html_(self) -> str:
        return html_tables(self._tables())

    def _usable(self) -> FitResult:
        if self.status in FAILED_STATUSES:
            raise InputError(
                f"The fit is {self.status}, so nothing follows from it.", *self.warnings
            )
        return self._result

    def _fitted(self, runner: Runner) -> Fitted:
        self._known = self._known or self.opened.fitted(runner)
        return self._known

    def _run(self, jobs: int | str, job: Callable[..., Delivery], *arguments: Any) -> Delivery:
        self._usable()
        with runner_for(jobs) as runner:
            found = job(self._fitted(runner), self.opened.name, runner, *arguments)
        if any(notice.code == REFITTED.code for notice in found.warnings):
            self._result = self._result.model_copy(
                update={"warnings": [*self._result.warnings, _NOT_THE_HIGHEST]}
            )
        return found

    def _may_write(self, path: Path) -> None:
        own = self.opened.path if isinstance(self.opened, SavedInput) else None
        check_not_input(path, [file for file in self.opened.files() if file != own])
        check_writable(path)

    @public
    def save(self, path: PathLike) -> None:
        """Write the fit file, which `semimix.load` and every command open."""
        self._may_write(Path(path))
        with whole_file(Path(path)) as stream:
            shared.fit(self._result, self.opened.name).write("json", stream)

    @public
    def ci(
        self,
        *params: str,
        level: Level | None = None,
        method: Method = "profile",
        resamples: Count | None = None,
        ratios: bool = False,
        jobs: Jobs = 1,
    ) -> pd.DataFrame:
        """Intervals for parameters, groups such as `delta1`, or `all`; by default the effects.

        >>> fit = semimix.fit(semimix.example("cox"))
        >>> fit.ci("beta.nodes", level=0.9)[["lr_lower", "lr_upper"]].round(3).values.tolist()
        [[0.038, 0.062]]
        """
        shared.check_resamples(method, resamples)
        return delivered(
            self._run(jobs, shared.ci, params, level, method, resamples, ratios), "parameter"
        )

    @public
    def test(
        self,
        null: Mapping[str, FiniteFloat],
        *,
        method: Literal["lr", "wald", "score"] = "lr",
        jobs: Jobs = 1,
    ) -> pd.Series:
        """Test that parameters, groups or whole terms have these values.

        >>> tested = semimix.fit(semimix.example("cox")).test({"grade": 0})
        >>> int(tested.df), bool(tested.p_value < 0.05)
        (2, True)
        """
        return (
            delivered(self._run(jobs, shared.test, list(null.items()), method)).iloc[0].rename(None)
        )

    @public
    def profile(
        self,
        *params: str,
        level: Level | None = None,
        points: Annotated[int, Field(ge=5, le=501)] | None = None,
        plot: PathLike | None = None,
        jobs: Jobs = 1,
    ) -> pd.DataFrame:
        """The profile of one parameter or two. `plot` names an svg, png or pdf file for it."""
        if plot is not None:
            format_of(Path(plot))
            self._may_write(Path(plot))
        found = self._run(jobs, shared.profile, params, level, points)
        if plot is not None and found.figure is not None:
            save_figure(found.figure, Path(plot))
        return with_record(found)

    @public
    def diagnose(self, *, resamples: Count | None = None, jobs: Jobs = 1) -> pd.DataFrame:
        """Standard errors by every method. The checks of regularity are in `attrs["record"]`."""
        return with_record(self._run(jobs, shared.diagnose, resamples), "parameter")

    @public
    def scores(self) -> pd.DataFrame:
        """Each subject's efficient score and influence."""
        self._usable()
        return self._by_subject(frame_of(score_columns(self._fitted(Runner()))))

    @public
    def direction(self) -> pd.DataFrame:
        """The least favourable direction, with a row for each jump of the baseline."""
        self._usable()
        return frame_of(direction_columns(self._fitted(Runner())))

    def _by_subject(self, frame: pd.DataFrame, subjects: TableGiven | None = None) -> pd.DataFrame:
        subjects = self.opened.frames.get("data") if subjects is None else subjects
        return with_own_ids(frame, subjects, self.opened.spec.id)

    @public
    def classify(self) -> pd.DataFrame:
        """Each subject's class probabilities and random effects."""
        self._usable()
        return self._by_subject(
            delivered(shared.classify(self._fitted(Runner()), self.opened.name))
        )

    @public
    def describe(self, *columns: str, reference: str | int | None = None) -> pd.DataFrame:
        """Each class's means or shares of these columns, or else of the model's covariates.

        >>> described = semimix.fit(semimix.example("trial")).describe("age")
        >>> described.latent_class.tolist()
        ['1', '2', '3']
        """
        self._usable()
        label = None if reference is None else str(reference)
        found = describe_classes(self._fitted(Runner()), columns, label)
        return with_record(Delivery(lambda: found, found.tables, found.columns, status=self.status))

    @public
    def validate(
        self,
        data: Data | None = None,
        visits: Data | None = None,
        *,
        horizons: Time | list[Time],
        landmarks: Time | list[Time] = 0,
        folds: Annotated[int, Field(ge=2)] | None = None,
        seed: Seed | None = None,
        level: Level | None = None,
        jobs: Jobs = 1,
    ) -> pd.DataFrame:
        """AUC, Brier score and calibration, on other subjects or else by cross-validation.

        >>> scores = semimix.fit(semimix.example("cox")).validate(horizons=730)
        >>> print(f"{scores.set_index('measure').estimate['auc']:.1f}")
        0.7
        """
        times = _ascending(landmarks), _ascending(horizons)
        trial = Trial(*times, as_table(data), as_table(visits), folds, seed, level)
        return with_record(self._run(jobs, shared.validate, trial))

    @public
    def predict(
        self,
        data: Data | None = None,
        visits: Data | None = None,
        *,
        times: Time | list[Time] | None = None,
        given: Time | list[Time] | None = None,
        by_class: bool = False,
        what: Literal["survival", "responses", "markers"] | None = None,
        level: Level | None = None,
    ) -> pd.DataFrame:
        """For new subjects and their visits, or else for the fitted ones.

        >>> fit = semimix.fit(semimix.example("cox"))
        >>> new = {"tamoxifen": ["yes"], "age": 55, "size": 25, "grade": 2, "nodes": 3}
        >>> fit.predict(pd.DataFrame(new), times=[1826]).estimate.round(2).tolist()
        [0.6]
        """
        question = Question(
            as_table(data), as_table(visits), what, _ascending(times), None, by_class, level
        )
        result, runner = self._usable(), Runner()
        found = shared.predict(
            self._fitted(runner) if data is None else result,
            self.opened.name,
            runner,
            question,
            _ascending(given),
        )
        return self._by_subject(delivered(found), question.data)

    @public
    def report(
        self,
        path: PathLike,
        *,
        figures: PathLike | None = None,
        format: Literal["svg", "png", "pdf"] = "svg",
        selection: pd.DataFrame | None = None,
        describe: Sequence[str] = (),
        reference: str | int | None = None,
        jobs: Jobs = 1,
    ) -> None:
        """Write the HTML report, and in the folder `figures` each figure with its data.

        `selection` is a table from `semimix.select`, to be shown too.
        """
        self._may_write(page := Path(path))
        check_replaceable(page)
        if figures is not None:
            check_folder(Path(figures))
        compared = None
        if selection is not None:
            if "fits" not in selection.attrs.get("record", ()):
                raise InputError("`selection` must be a table as `semimix.select` returned it.")
            compared = Selection.model_validate(selection.attrs["record"])
            check_selection(compared, self._result, "`selection`")
        with runner_for(jobs) as runner:
            who = describe, None if reference is None else str(reference)
            built = build_report(self._fitted(runner), self.opened.name, compared, runner, *who)
        with whole_file(page) as stream:
            stream.write(html_text(built))
        if figures is not None:
            save_figures(built, Path(figures), page.name.partition(".")[0], format, self._may_write)
