"""A job's result as a DataFrame."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from semimix_cli.api.calling import in_python_terms
from semimix_cli.data.request import TableGiven
from semimix_cli.output.csv_text import named_columns
from semimix_cli.output.delivery import Delivery
from semimix_cli.output.json_text import json_text
from semimix_cli.output.listing import Columns, decoded
from semimix_cli.output.table import PValue, Rounded, Table
from semimix_cli.records import Notice

_NUMBERS = ("estimate", "se", "p_value", "statistic")


def frame_of(table: Table | Columns, index: str | None = None) -> pd.DataFrame:
    """With the columns of its CSV. A number that is missing is NaN."""
    columns = {name: _column(name, cells) for name, cells in named_columns(table)}
    return pd.DataFrame(columns, pd.Index(columns.pop(index), name=index) if index else None)


def _column(name: str, cells: Any) -> Any:
    if not isinstance(cells, list):
        return decoded(cells)
    cells = [cell.value if isinstance(cell, Rounded | PValue) else cell for cell in cells]
    is_end = name.endswith(("_lower", "_upper")) and "limit" not in name
    return np.array(cells, float) if is_end or name in _NUMBERS else cells


def simulated_frame(columns: Columns) -> pd.DataFrame:
    """Labels that spell whole numbers are numbers again, as in a file."""
    frame = pd.DataFrame(columns).replace("", None).infer_objects()
    for name in frame.columns:
        labels = frame[name]
        if labels.dtype == "str" and labels.dropna().str.fullmatch(r"0|-?[1-9]\d{0,14}").all():
            frame[name] = pd.to_numeric(labels)
    return frame


def messages(notices: Iterable[Notice]) -> list[str]:
    return list(dict.fromkeys(in_python_terms(notice.message) for notice in notices))


def delivered(delivery: Delivery, index: str | None = None) -> pd.DataFrame:
    frame = frame_of(delivery.csv(), index)
    frame.attrs = {"status": delivery.status, "warnings": messages(delivery.warnings)}
    return frame


def as_dict(delivery: Delivery) -> dict[str, Any]:
    """As --json prints it."""
    return dict(json.loads(json_text(delivery.record())))


def with_record(delivery: Delivery, index: str | None = None) -> pd.DataFrame:
    frame = delivered(delivery, index)
    frame.attrs["record"] = as_dict(delivery)
    return frame


def with_own_ids(
    frame: pd.DataFrame, subjects: TableGiven | None, column: str | None
) -> pd.DataFrame:
    """Ids are text inside, but must join to a caller's column of whole numbers."""
    if isinstance(subjects, pd.DataFrame) and "id" in frame:
        own = (
            subjects.index
            if column and subjects.index.name == column
            else subjects.get(column or "")
        )
        if own is not None and own.dtype.kind in "iuf":
            rows, ids = frame["id"].factorize(use_na_sentinel=False)
            frame["id"] = pd.to_numeric(pd.Series(ids)).astype(own.dtype).array.take(rows)
    return frame
