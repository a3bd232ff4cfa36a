"""The base of everything that is saved as JSON, and the verdicts that several layers share."""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, ConfigDict

Status = Literal["converged", "boundary", "not_converged", "not_identified"]
# An end is where the statistic meets the cut-off, never meets it, or meets the edge of the
# parameter's range first. `failed` means that the profile could not be followed that far.
LimitKind = Literal["crossing", "open", "boundary", "failed"]
Ties = Literal["efron", "breslow", "grouped"]


class Record(BaseModel):
    """Saved as strict JSON, where an infinite or undefined number is `null`."""

    # Building a schema on first use keeps the records that a command never touches free.
    model_config = ConfigDict(defer_build=True, ser_json_inf_nan="null")


def absent_keys(record: BaseModel) -> Iterator[str]:
    """The paths of the keys, at any depth, that took their default when the record was read."""
    for name, value in record:
        if name not in record.model_fields_set:
            yield name
            continue
        inner = list(value.values()) if isinstance(value, dict) else value
        inner = inner if isinstance(inner, list) else [inner]
        for part in inner if inner and isinstance(inner[0], BaseModel) else ():
            yield from (f"{name}.{path}" for path in absent_keys(part))


class Notice(Record):
    """A warning: `code` is stable for scripts, `message` is for people."""

    code: str
    message: str
