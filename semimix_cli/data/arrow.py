"""Between Arrow and NumPy by their buffers: pyarrow's own converters import pandas."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semimix_cli.arrays import Flags, Integers

Text = Any  # an Arrow array of strings, chunked or not, without nulls


def chunks(values: Any) -> Iterator[tuple[slice, Any]]:
    """The chunks that are not empty, each after its rows."""
    start = 0
    for chunk in values.chunks if isinstance(values, pa.ChunkedArray) else [values]:
        if len(chunk):
            yield slice(start, start := start + len(chunk)), chunk


def string_buffers(chunk: Any) -> tuple[Integers, Integers]:
    """Where each cell starts, with the end of the last, and the bytes."""
    _, offsets, content = chunk.buffers()
    offsets = np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset)
    return offsets, np.frombuffer(content or b"\0", np.uint8)


def with_bytes(chunk: Any, content: Integers) -> Text:
    """The same cells over other bytes, one for one."""
    buffers = [None, chunk.buffers()[1], pa.py_buffer(content)]
    return pa.Array.from_buffers(pa.string(), len(chunk), buffers, offset=chunk.offset)


def to_numpy(values: Any, dtype: type, null: float = 0) -> np.ndarray:
    """A writable copy of an array whose Arrow type is `dtype`."""
    result: np.ndarray = np.empty(len(values), dtype)
    for rows, chunk in chunks(values):
        skipped = chunk.offset * result.itemsize
        result[rows] = np.frombuffer(chunk.buffers()[1], dtype, len(chunk), skipped)
        if chunk.null_count:
            result[rows][to_flags(chunk.is_null())] = null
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


def is_among(text: Text, words: Sequence[str]) -> Flags:
    """Whether each cell is one of these words, in any letter case."""
    return to_flags(pc.is_in(pc.utf8_lower(text), from_strings([word.lower() for word in words])))


def trimmed(text: Text) -> Text:
    """Without the spaces around each cell. Most columns have none, and are not copied."""
    for _, chunk in chunks(text):
        offsets, content = string_buffers(chunk)
        for ends in (offsets[:-1], offsets[1:] - 1):
            # As signed bytes, control codes, the space and all of non-ASCII lie below 33.
            if content.take(ends, mode="clip").view(np.int8).min() <= 32:
                return pc.utf8_trim_whitespace(text)
    return text


def lengths(text: Text) -> Integers:
    return to_numpy(pc.binary_length(text), np.int32)


def encode(text: Text) -> tuple[Integers, Text]:
    """Each cell's position among the distinct cells, which come in order of appearance."""
    encoded = pc.dictionary_encode(text)
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return to_numpy(encoded.indices, np.int32), encoded.dictionary


def encode_digits(text: Text) -> tuple[Integers, Text] | None:
    """As `encode` but without hashing, if each cell is one digit or empty, as answers are."""
    codes = np.zeros(len(text), np.uint8)
    for rows, chunk in chunks(text):
        offsets, content = string_buffers(chunk)
        sizes = offsets[1:] - offsets[:-1]
        digits = content[offsets[0] : offsets[-1]] - np.uint8(ord("0"))
        if sizes.max() > 1 or digits.max(initial=0) > 9:
            return None
        codes[rows][slice(None) if len(digits) == len(sizes) else sizes > 0] = digits + 1
    cells = ["", *"0123456789"]
    for code in reversed(range(len(cells))):
        if not (codes == code).any():
            del cells[code]
            if code < len(cells):
                codes -= codes > code
    return codes, from_strings(cells)


def differ(text: Text, others: Text) -> Flags:
    return to_flags(pc.not_equal(text, others))
