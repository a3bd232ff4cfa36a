"""The few types that a column keeps, and how its cells are spelt when they are compared."""

import math
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from semimix_cli.arrays import Flags

_EXACT = 2**53  # the largest whole number that a float holds exactly


def typed(column: pd.Series) -> pd.Series:
    """As text, numbers, dates or durations; or as objects, where one column mixes those."""
    column = column.reset_index(drop=True)
    if column.dtype in (np.int64, np.float64):
        return column
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    kind = pd.api.types.infer_dtype(column)
    if kind in ("string", "empty"):
        return column.astype(str).fillna("")
    if kind == "boolean" and column.dtype != object:
        return column.map({True: "true", False: "false"}).astype(str).fillna("")
    if kind in ("datetime", "datetime64", "date") and (column.dtype != object or kind == "date"):
        return pd.to_datetime(column)
    if kind in ("timedelta", "timedelta64"):
        return pd.to_timedelta(column)
    if kind not in ("integer", "floating", "mixed-integer-float", "decimal", "integer-na"):
        return column.astype(object)
    if kind == "integer" and not column.hasnans and column.max() < 2**63:
        return column.astype(np.int64)
    if getattr(column.dtype, "itemsize", 8) < 8 and kind == "floating":
        column = column.astype(str)  # so that 0.1 stays 0.1
    numbers = pd.Series(column.to_numpy(float, na_value=np.nan))
    is_long_id = kind != "floating" and numbers.abs().max() > _EXACT
    return column.astype(object) if is_long_id else numbers


def spelling(value: Any) -> str:
    """A whole number has no decimals, since an id stored as 7.0 must match another file's 7."""
    if pd.isna(value) is True:
        return ""
    is_whole = isinstance(value, float | Decimal) and math.isfinite(value) and value == int(value)
    return str(int(value) if is_whole else value).strip()


def spelt(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.StringDtype):
        return column.str.strip()
    if column.dtype == np.int64:
        return pd.Series(pa.array(column.to_numpy()).cast(pa.large_string()), dtype=str)
    return pd.Series(list(map(spelling, column.tolist())), dtype=str)


def matches(cells: pd.Series, pattern: str) -> Flags:
    return cells.str.match(pattern).to_numpy(bool, copy=True)


def is_among(cells: pd.Series, words: Iterable[str]) -> Flags:
    """In any letter case."""
    return cells.str.lower().isin([word.lower() for word in words]).to_numpy(bool, copy=True)
