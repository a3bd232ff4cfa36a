"""Records as strict JSON that a person can still scroll through."""

from pydantic import BaseModel
from pydantic_core import to_json

# Fields that are mostly long arrays of numbers, which get one line each instead of one a number.
BULKY = {"baseline", "covariance", "smooths", "state"}


def json_text(record: BaseModel) -> str:
    fields = type(record).model_fields
    bulky = [name for name in fields if name in BULKY]
    readable = record.model_dump_json(indent=2, exclude=BULKY).removesuffix("\n}")
    lines = [
        f'  "{name}": {to_json(getattr(record, name), inf_nan_mode="null").decode()}'
        for name in bulky
    ]
    return ",\n".join([readable, *lines]) + "\n}\n"
