"""Between Arrow and NumPy by their buffers: pyarrow's own converters import pandas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semimix_cli.arrays import Flags, Integers

Text = Any  # an Arrow array of strings, chunked or not, without nulls


def to_numpy(values: Any, dtype: type, null: float = 0) -> np.ndarray:
    """A writable copy of an array whose Arrow type is `dtype`."""
    result = np.empty(len(values), dtype)
    start = 0
    for chunk in values.chunks if isinstance(values, pa.ChunkedArray) else [values]:
        part = result[start : start + len(chunk)]
        if len(chunk):
            part[:] = np.frombuffer(
                chunk.buffers()[1], dtype, len(chunk), chunk.offset * result.itemsize
            )
        if chunk.null_count:
            part[to_flags(chunk.is_null())] = null
        start += len(chunk)
    return result


def to_flags(values: Any) -> Flags:
    return to_numpy(values.cast(pa.uint8()), np.uint8).view(bool)


def from_numpy(values: np.ndarray) -> Any:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def from_flags(flags: Flags) -> Any:
    return from_numpy(flags.view(np.uint8)).cast(pa.bool_())


def from_strings(strings: Sequence[str]) -> Text:
    encoded = [string.encode(errors="replace") for string in strings]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


def take(text: Text, rows: Integers) -> Text:
    return text.take(from_numpy(rows))


def where(flags: Flags, text: Text) -> Any:
    """The text where flagged, and null elsewhere."""
    return pc.if_else(from_flags(flags), text, pa.nulls(1, pa.string())[0])


def matches(text: Text, pattern: str) -> Flags:
    return to_flags(pc.match_substring_regex(text, pattern))


def is_empty(text: Text) -> Flags:
    return to_numpy(pc.binary_length(text), np.int32) == 0


def encode(text: Text) -> tuple[Integers, Text]:
    """Each cell's position among the distinct cells, which come in order of appearance."""
    encoded = pc.dictionary_encode(text)
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return to_numpy(encoded.indices, np.int32), encoded.dictionary


def differ(text: Text, others: Text) -> Flags:
    return to_flags(pc.not_equal(text, others))
