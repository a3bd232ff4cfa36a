"""The Python interface's functions. `data`, `items` and `markers` replace the spec's tables."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import pandas as pd
from pydantic import Field

from semimix_cli import limits
from semimix_cli.api import jobs as shared
from semimix_cli.api.calling import (
    Count,
    Data,
    Jobs,
    Level,
    PathLike,
    Seed,
    Size,
    SpecGiven,
    open_given,
    opened_with,
    public,
    runner_for,
)
from semimix_cli.api.fit import Fit
from semimix_cli.api.frames import messages, simulated_frame, with_record
from semimix_cli.errors import InputError
from semimix_cli.parallel.runner import Runner
from semimix_cli.spec.section import as_list
from semimix_cli.workflow.inputs import SavedInput, SpecInput, open_fit
from semimix_cli.workflow.intervals import Method
lazy from semimix_cli.outcomes.starter import starter_spec
lazy from semimix_cli.workflow.simulated_files import simulated
lazy from semimix_cli.workflow.truth import truth_of


@public
def fit(
    spec: SpecGiven,
    data: Data | None = None,
    items: Data | None = None,
    markers: Data | None = None,
    *,
    jobs: Jobs = 1,
) -> Fit:
    """Fit a spec: the path of its YAML, or its keys. A table is a DataFrame or a path.

    >>> subjects = pd.DataFrame({"time": [1, 2, 3], "event": [1, 1, 0], "x": [1, 0, 1]})
    >>> spec = {"model": "cox", "survival": {"time": "time", "event": "event", "covariates": ["x"]}}
    >>> semimix.fit(spec, data=subjects).ratios.estimate.round(3).tolist()
    [0.707]
    """
    opened = open_given(spec, data=data, items=items, markers=markers)
    with runner_for(jobs) as runner:
        fitted = opened.fitted(runner)
    return Fit(opened, fitted.result, fitted)


@public
def load(
    path: PathLike, data: Data | None = None, items: Data | None = None, markers: Data | None = None
) -> Fit:
    """Open a saved fit. Its numbers and its predictions for new subjects need no data.

    The other methods need the tables that were fitted: give them, unless they are files in place.
    """
    name = str(Path(path).absolute())
    opened = opened_with(partial(open_fit, name), data=data, items=items, markers=markers)
    if not isinstance(opened, SavedInput):
        raise InputError(f"{path} is a spec, not a saved fit. Give it to `semimix.fit`.")
    return Fit(replace(opened, name=str(path)), opened.saved)


@public
def check(
    spec: SpecGiven,
    data: Data | None = None,
    items: Data | None = None,
    markers: Data | None = None,
) -> pd.DataFrame:
    """Count the data as they would be fitted. The full description is in `attrs["record"]`.

    >>> semimix.check(semimix.example("cox")).attrs["warnings"]
    []
    """
    return with_record(
        shared.check(open_given(spec, data=data, items=items, markers=markers), Runner())
    )


@public
def select(
    spec: SpecGiven,
    data: Data | None = None,
    items: Data | None = None,
    markers: Data | None = None,
    *,
    classes: Annotated[int, Field(ge=1, le=limits.CLASSES)] | range = 4,
    bootstrap: Count | None = None,
    jobs: Jobs = 1,
) -> pd.DataFrame:
    """Compare numbers of classes: from 1 to `classes`, or a range of them.

    >>> int(semimix.select(semimix.example("trial"), classes=4).bic.idxmin())
    3
    """
    numbers = classes if isinstance(classes, range) else range(1, classes + 1)
    if not (numbers and numbers.step == 1 and numbers[0] >= 1 and numbers[-1] <= limits.CLASSES):
        raise InputError(
            f"`classes` must rise in steps of one, from 1 to at most {limits.CLASSES}."
        )
    open_with = partial(open_given, spec, data=data, items=items, markers=markers)
    with runner_for(jobs) as runner:
        return with_record(shared.select(open_with, runner, numbers, bootstrap), "classes")


class Simulation(NamedTuple):
    spec: dict[str, Any]  # that fits the tables
    tables: dict[str, pd.DataFrame]  # by their arguments to `fit`
    values: pd.Series  # the true ones
    warnings: list[str]


@public
def simulate(
    source: SpecGiven | Fit, *, n: Size | None = None, seed: Seed | None = None
) -> Simulation:
    """Draw one data set from a spec's `simulate` section, or else from a fit.

    >>> drawn = semimix.simulate(semimix.example("planning"), n=200, seed=1)
    >>> semimix.fit(drawn.spec, **drawn.tables).to_dict()["n_subjects"]
    200
    """
    files, found = simulated(truth_of(_opened(source), Runner()), n, seed)
    tables = {"data": files.subjects, **files.visits}
    frames = {name: simulated_frame(table) for name, table in tables.items()}
    return Simulation(
        files.spec, frames, pd.Series(found.values, dtype=float), messages(found.warnings)
    )


def _opened(source: SpecGiven | Fit) -> SpecInput | SavedInput:
    return source.opened if isinstance(source, Fit) else open_given(source)


@public
def study(
    source: SpecGiven | Fit,
    *params: str,
    draws: Count = 500,
    n: Size | list[Size] | None = None,
    se: str | list[str] | None = None,
    method: Method | list[Method] | None = None,
    resamples: Count | None = None,
    level: Level | None = None,
    seed: Seed | None = None,
    jobs: Jobs = 1,
) -> pd.DataFrame:
    """Bias, coverage and power over many simulated data sets.

    >>> found = semimix.study(semimix.example("planning"), "delta0", draws=2)
    >>> found.attrs["record"]["draws"]
    2
    """
    sizes, variances, methods = (as_list(given) or () for given in (n, se, method))
    with runner_for(jobs) as runner:
        return with_record(
            shared.study(
                _opened(source),
                runner,
                draws,
                sizes,
                params,
                variances,
                methods,
                resamples,
                level,
                seed,
            )
        )


@public
def init(*tables: Data, model: str | None = None) -> str:
    """A commented spec for one table, or for those of subjects and of visits.

    >>> "event: dead" in semimix.init(pd.DataFrame({"days": [3, 5], "dead": [1, 0]}))
    True
    """
    return starter_spec([t if isinstance(t, pd.DataFrame) else Path(t) for t in tables], model)
