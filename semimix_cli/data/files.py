"""From a path, standard input or a DataFrame to a table and the record of its source."""

import gzip
import hashlib
import io
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from semimix_cli import limits
from semimix_cli.data.cells import spelt
from semimix_cli.data.delimited import read_delimited
from semimix_cli.data.formats import PARQUET, SUFFIXES, read_format
from semimix_cli.data.header import Wanted
from semimix_cli.data.provenance import FRAME, Source, hash_of, table_name
from semimix_cli.data.table import Table, table_of
from semimix_cli.data.workbooks import WORKBOOKS
from semimix_cli.errors import InputError
from semimix_cli.text import as_utf8
from semimix_cli.words import STDIN

_GZIP_MARK = b"\x1f\x8b"
_UNSUPPORTED = (".xls", ".ods", ".rds", ".rda", ".rdata", ".zip", ".bz2", ".xz")


def read_table(
    key: str, path: str, base: Path, wanted: Wanted, sheet: str | None = None
) -> tuple[Table, Source]:
    """Read the table that the spec's `key` names."""
    is_piped = path == STDIN
    name = table_name(path)
    suffix = Path(path.lower().removesuffix(".gz")).suffix
    if suffix in _UNSUPPORTED:
        raise InputError(f"{name}: {suffix} files are not read. Save it as CSV or xlsx.")
    if sheet is not None and suffix not in WORKBOOKS:
        raise InputError(f"{name} is not an xlsx workbook, so it has no sheets. Remove `sheet`.")
    try:
        if not is_piped and _holds_parquet(folder := base / path):
            table, sha256 = read_format(folder, PARQUET[0], name, wanted, None), hash_of(folder)
        else:
            content = sys.stdin.buffer.read() if is_piped else (base / path).read_bytes()
            with ThreadPoolExecutor(1) as pool:
                digest = pool.submit(hashlib.sha256, content)
                table = _parse(content, suffix, name, wanted, sheet)
                sha256 = digest.result().hexdigest()
    except (OSError, ValueError) as error:
        raise InputError(
            f"{key}: cannot read {base / path}: {getattr(error, 'strerror', error)}. "
            "Paths in a spec are relative to the spec's folder."
        ) from None
    if not table.n_rows:
        raise InputError(f"{name} has a header but no rows of data. Export it again.")
    absolute = None if is_piped else str((base / path).resolve())
    source = Source(key=key, path=path, absolute_path=absolute, sha256=sha256, n_rows=table.n_rows)
    return table, source


def _holds_parquet(path: Path) -> bool:
    return path.is_dir() and (
        path.suffix in PARQUET or any(path.glob("*.parquet")) or any(path.glob("*=*"))
    )


def read_frame(key: str, frame: pd.DataFrame, wanted: Wanted) -> tuple[Table, Source]:
    """A caller's table. A named index counts as a column, and the hash is of the columns in use."""
    name = key.removesuffix(".data")
    if not len(frame):
        raise InputError(f"{name} has no rows.")
    if named := [level for level in frame.index.names if level is not None and level not in frame]:
        frame = frame.reset_index(named)
    table = table_of(frame, name, wanted)
    digest = hashlib.sha256(repr((list(table.columns), table.orders)).encode())
    for column in table.columns.values():
        is_number = column.dtype.kind in "if"
        digest.update(
            column.to_numpy(float).tobytes()
            if is_number
            else spelt(column).str.cat(sep="\0").encode()
        )
    return table, Source(
        key=key, path=FRAME, absolute_path=None, sha256=digest.hexdigest(), n_rows=len(frame)
    )


def _parse(content: bytes, suffix: str, name: str, wanted: Wanted, sheet: str | None) -> Table:
    if content.startswith(_GZIP_MARK):
        content = _unpacked(content, name)
    if suffix in SUFFIXES:
        return read_format(content, suffix, name, wanted, sheet)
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
