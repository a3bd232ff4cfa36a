"""Bytes to text, for specs and tables alike."""

import charset_normalizer

from semimix_cli.errors import InputError


def as_utf8(content: bytes, source: str) -> bytes:
    # Left to guess among all code pages, the library garbles accents. Its statistics are made
    # for prose, and on a table rank `â‰¥65` above `≥65`; a one-byte sample turns them off.
    match = charset_normalizer.from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=10.0,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(f"{source} is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    return str(match).encode()
