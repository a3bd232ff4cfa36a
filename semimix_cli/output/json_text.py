"""Records as strict JSON that a person can still scroll through."""

import re

from pydantic import BaseModel

# Fields that are mostly long arrays of numbers, which get one line each instead of one a number.
BULKY = {"baseline", "covariance", "smooths", "state"}
_STEERING = re.compile("[\x80-\x9f]")  # the terminal codes that JSON itself does not escape


def json_text(record: BaseModel) -> str:
    fields = type(record).model_fields
    bulky = [name for name in fields if name in BULKY]
    readable = record.model_dump_json(indent=2, exclude=BULKY).removesuffix("\n}")
    lines = [
        "  " + record.model_dump_json(include={name})[1:-1].replace(":", ": ", 1) for name in bulky
    ]
    text = ",\n".join([readable, *lines]) + "\n}\n"
    return text if text.isascii() else _STEERING.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
