"""Writing a file whole or not at all, and never over an input."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from semimix_cli.errors import InputError


def check_writable(path: Path) -> None:
    """Find out before the work, and not after it, that its result cannot be saved."""
    with _reported(path):
        with suppress(FileNotFoundError, NotADirectoryError):
            path.stat()  # `exists` and `is_dir` hide every error, such as too long a name
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder. Give a file name.")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only. Give another name with -o.")
        if _is_device(path):
            return
        target = Path(os.path.realpath(path))
        if not target.parent.is_dir():
            raise InputError(
                f"Cannot write {path}: there is no folder {target.parent}. Create it first."
            )
        probe = _draft_of(target)
        probe.touch()
        probe.unlink()


def check_not_input(path: Path, inputs: Iterable[Path]) -> None:
    for source in inputs:
        if same_file(path, source) and not _is_device(path):
            raise InputError(
                f"Will not write {path}: it is an input of this command. Give another name."
            )


def same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return False


@contextmanager
def whole_file(path: Path) -> Iterator[TextIO]:
    """A stream whose text replaces the file only once all of it is on the disk."""
    with _reported(path):
        if _is_device(path):
            with path.open("w", encoding="utf-8", newline="") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))  # write through a link, and keep the link
        draft = _draft_of(target)
        try:
            with draft.open("x", encoding="utf-8", newline="") as stream:
                with suppress(OSError):  # a private file stays private
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _is_device(path: Path) -> bool:
    """Such as /dev/null or a named pipe, which must be written to and not replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def _draft_of(target: Path) -> Path:
    return target.with_name(f".semimix-{uuid.uuid4().hex[:12]}.tmp")


@contextmanager
def _reported(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Any earlier file is unchanged. "
            "Give another place with -o."
        ) from None
