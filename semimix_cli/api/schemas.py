"""The JSON Schemas of a spec and of a fit."""

from typing import Any, Literal

lazy from semimix_cli.outcomes.registry import SCHEMA
lazy from semimix_cli.output.result import FitResult

_DIALECT = "https://json-schema.org/draft/2020-12/schema"


def schema(document: Literal["spec", "result"] = "spec") -> dict[str, Any]:
    """The JSON Schema of a spec, or of a fit's `to_dict`.

    >>> "survival" in semimix.schema()["properties"]
    True
    """
    model = SCHEMA if document == "spec" else FitResult
    return {"$schema": _DIALECT} | model.model_json_schema()
