"""What every call from Python shares: its checks, its workers, and its words."""

import inspect
import json
import os
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, wraps
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import ConfigDict, Field, ValidationError, validate_call
lazy from threadpoolctl import ThreadpoolController

from semimix_cli import limits
from semimix_cli.data.provenance import FRAME
from semimix_cli.data.request import TableGiven
from semimix_cli.errors import InputError
from semimix_cli.parallel.runner import Runner
from semimix_cli.workflow.inputs import SavedInput, SpecInput, open_keys, open_spec

type PathLike = str | Path
type Data = pd.DataFrame | PathLike
type SpecGiven = Mapping[str, Any] | PathLike
type Level = Annotated[float, Field(gt=0, lt=1)]
type Time = Annotated[float, Field(ge=0, allow_inf_nan=False)]
type Count = Annotated[int, Field(ge=1, le=limits.RESAMPLES)]
type Size = Annotated[int, Field(ge=2, le=limits.SIMULATED_SUBJECTS)]
type Seed = Annotated[int, Field(ge=0, lt=2**63)]
type Jobs = Annotated[int, Field(ge=1, le=1024)] | str  # cores, or a Dask scheduler's address

_SET_BY_IMPORTS = ("KMP_DUPLICATE_LIB_OK", "KMP_INIT_AT_FORK")  # of threadpoolctl and joblib
_TERMS = {
    r"--set (\w+)(?:\.data)?=(?:FILE|-|" + FRAME + ")": r"the argument \1",
    r"--set (\S+)=\S+": r"the spec's key \1",
    r"`semimix (\w+) --method (\w+)`": r'`\1(method="\2")`',
    r"`semimix (\w+)[^`]*`": r"`\1()`",
    r"--(method|what|se) (?!is\b)([a-z]+)": r'\1="\2"',
    r"--times (\d+(?:,\d+)+)": r"times=[\1]",
    r"--param\b": "params",
    r"--by-class": "by_class",
    r"--scheduler": "jobs",
    r"--(data|visits|times|given|level|null|resamples|method|jobs|n|direction)\b": r"`\1`",
    r"--(reference|describe|folds|seed|landmarks|horizons)\b": r"`\1`",
    r" with -o\b": "",
}


def in_python_terms(message: str) -> str:
    """Messages are written for the command, and name its options."""
    for pattern, replacement in _TERMS.items():
        message = re.sub(pattern, replacement, message)
    return message


@cache
def _thread_pools() -> ThreadpoolController:
    import_module("scipy.linalg")  # which brings a pool of its own
    return ThreadpoolController()


@contextmanager
def _as_the_command_runs() -> Iterator[None]:
    """On one thread, for the same digits. The caller's settings are back afterwards."""
    unset = [name for name in _SET_BY_IMPORTS if name not in os.environ]
    try:
        with warnings.catch_warnings(), _thread_pools().limit(limits=1, user_api="blas"):
            yield
    finally:
        for name in unset:
            os.environ.pop(name, None)


def _wrong_argument(function: Callable[..., Any], error: ValidationError) -> str:
    fault = error.errors()[0]
    name = fault["loc"][0]
    if isinstance(name, int):
        listed = inspect.getfullargspec(function)
        name = [*listed.args, listed.varargs or str(name + 1)][min(name, len(listed.args))]
    return f"The argument `{name}` is wrong. {fault['msg'].replace('Input', 'It', 1)}."


def public[**P, Result](function: Callable[P, Result]) -> Callable[P, Result]:
    """Checks the arguments by their types, and words the errors for Python."""
    checked = cache(
        lambda: validate_call(config=ConfigDict(arbitrary_types_allowed=True))(function)
    )

    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> Result:
        try:
            with _as_the_command_runs():
                return checked()(*arguments, **keywords)
        except InputError as error:
            raise InputError(*map(in_python_terms, error.problems)) from None
        except ValidationError as error:
            if error.title != function.__qualname__:
                raise
            raise InputError(_wrong_argument(function, error)) from None

    return call


def runner_for(jobs: int | str) -> Runner:
    return Runner(scheduler=jobs) if isinstance(jobs, str) else Runner(jobs)


def as_table(given: Data | None) -> TableGiven | None:
    """A frame is copied lazily, so that neither side's later changes reach the other."""
    if isinstance(given, pd.DataFrame):
        return given.copy(deep=False)
    return None if given is None else Path(given).absolute()


def opened_with[Opened: (SpecInput, SpecInput | SavedInput)](
    opener: Callable[[list[str]], Opened], **tables: Data | None
) -> Opened:
    """With these tables, by their sections' names, in place of those that the spec names."""
    keys = {
        name if name == "data" else f"{name}.data": as_table(t)
        for name, t in tables.items()
        if t is not None
    }
    frames = {key: table for key, table in keys.items() if isinstance(table, pd.DataFrame)}
    paths = {
        key: FRAME if key in frames else json.dumps(str(table), ensure_ascii=False)
        for key, table in keys.items()
    }
    return replace(opener([f"{key}={path}" for key, path in paths.items()]), frames=frames)


def open_given(spec: SpecGiven, *overrides: str, **tables: Data | None) -> SpecInput:
    def opener(paths: list[str]) -> SpecInput:
        if isinstance(spec, Mapping):
            return open_keys(spec, [*paths, *overrides])
        return open_spec(str(spec), [*paths, *overrides])

    opened = opened_with(opener, **tables)
    base = opened.base.absolute()  # the caller may change folders
    return replace(opened, base=base, origin=opened.origin.model_copy(update={"overrides": []}))
