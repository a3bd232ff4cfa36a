"""From a path, or standard input, to a table and the record of its source."""

import gzip
import hashlib
import io
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from semimix_cli import limits
from semimix_cli.data.delimited import read_delimited
from semimix_cli.data.formats import SUFFIXES, WORKBOOKS, read_format
from semimix_cli.data.header import Wanted
from semimix_cli.data.provenance import Source
from semimix_cli.data.table import Table
from semimix_cli.errors import InputError
from semimix_cli.text import as_utf8

STANDARD_INPUT = "-"
_GZIP_MARK = b"\x1f\x8b"
_UNSUPPORTED = (".xls", ".ods", ".rds", ".rda", ".rdata", ".zip", ".bz2", ".xz")


def read_table(
    key: str, path: str, base: Path, wanted: Wanted, sheet: str | None = None
) -> tuple[Table, Source]:
    """Read the table that the spec's `key` names."""
    is_piped = path == STANDARD_INPUT
    name = "standard input" if is_piped else path
    suffix = Path(path.lower().removesuffix(".gz")).suffix
    if suffix in _UNSUPPORTED:
        raise InputError(f"{name}: {suffix} files are not read. Save it as CSV or xlsx.")
    if sheet is not None and suffix not in WORKBOOKS:
        raise InputError(f"{name} is not an xlsx workbook, so it has no sheets. Remove `sheet`.")
    try:
        content = sys.stdin.buffer.read() if is_piped else (base / path).read_bytes()
    except (OSError, ValueError) as error:
        raise InputError(
            f"{key}: cannot read {base / path}: {getattr(error, 'strerror', error)}. "
            "Paths in a spec are relative to the spec's folder."
        ) from None
    with ThreadPoolExecutor(1) as pool:
        digest = pool.submit(hashlib.sha256, content)
        table = _parse(content, suffix, name, wanted, sheet)
    if not table.n_rows:
        raise InputError(f"{name} has a header but no rows of data. Export it again.")
    absolute = None if is_piped else str((base / path).resolve())
    sha256 = digest.result().hexdigest()
    source = Source(key=key, path=path, absolute_path=absolute, sha256=sha256, n_rows=table.n_rows)
    return table, source


def _parse(content: bytes, suffix: str, name: str, wanted: Wanted, sheet: str | None) -> Table:
    if content.startswith(_GZIP_MARK):
        content = _unpacked(content, name)
    if suffix in SUFFIXES:
        return replace(read_format(content, suffix, name, wanted, sheet), decimal="point")
    return read_delimited(as_utf8(content, name), name, wanted)


def _unpacked(content: bytes, name: str) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(content)) as file:
            while unpacked.write(file.read(1 << 24)):
                if unpacked.tell() > limits.UNPACKED_BYTES:
                    raise InputError(
                        f"{name} unpacks to more than the limit of {limits.UNPACKED_BYTES:,} "
                        "bytes. Export only the columns that the spec uses."
                    )
    except OSError, EOFError, zlib.error:
        raise InputError(f"{name} is a damaged or incomplete gzip file. Copy it again.") from None
    return unpacked.getvalue()
