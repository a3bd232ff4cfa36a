"""A job's result as a DataFrame."""

import json
from collections.abc import Iterable
from typing import Any

import pandas as pd

from semimix_cli.api.calling import in_python_terms
from semimix_cli.data.request import TableGiven
from semimix_cli.output.csv_text import Columns, named_columns
from semimix_cli.output.delivery import Delivery
from semimix_cli.output.json_text import json_text
from semimix_cli.output.table import PValue, Rounded, Table
from semimix_cli.records import Notice

_NUMBERS = ("estimate", "se", "p_value", "statistic")


def frame_of(table: Table | Columns) -> pd.DataFrame:
    """With the columns of its CSV. A number that is missing is NaN."""
    columns = {
        name: [cell.value if isinstance(cell, Rounded | PValue) else cell for cell in cells]
        if isinstance(cells, list)
        else cells
        for name, cells in named_columns(table)
    }
    frame = pd.DataFrame(columns).infer_objects()
    ends = [name for name in columns if name.endswith(("_lower", "_upper")) and "limit" not in name]
    return frame.astype({name: float for name in columns if name in (*_NUMBERS, *ends)})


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
    frame = frame_of(delivery.csv())
    frame = frame.set_index(index) if index else frame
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
            frame["id"] = pd.to_numeric(frame["id"]).astype(own.dtype)
    return frame
