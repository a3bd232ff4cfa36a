"""Finished tasks on disk, so that a broken run need not redo them."""

import hashlib
import json
import sys
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Any, Self

from semimix_cli import __version__


class Journal:
    """A file of JSON lines, each a list of `[task number, outcome]`."""

    def __init__(self, folder: Path, key: str) -> None:
        digest = hashlib.sha256(f"{__version__} {key}".encode()).hexdigest()
        self._path = folder / f"{digest[:32]}.jsonl"
        self._file: FileIO | None = None
        self._writable = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file is not None:
            self._file.close()

    def recover(self, label: str, n_tasks: int) -> dict[int, Any]:
        """The outcomes that an earlier run left, by task number."""
        try:
            lines = self._path.read_bytes().splitlines()
        except OSError:
            return {}
        outcomes: dict[int, Any] = {}
        for line in lines:
            with suppress(ValueError, TypeError):  # a killed run leaves a torn line
                outcomes.update(dict(json.loads(line)))
        outcomes = {number: outcomes[number] for number in range(n_tasks) if number in outcomes}
        if outcomes:
            print(
                f"Resuming {label}: {len(outcomes)} of {n_tasks} were finished by an earlier run.",
                file=sys.stderr,
            )
        return outcomes

    def append(self, line: str) -> None:
        if not self._writable:
            return
        try:
            if self._file is None:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._file = FileIO(self._path, "a")
            # The line break comes first, so that a torn line never swallows the next one.
            self._file.write(f"\n{line}".encode())
        except OSError as error:
            self._writable = False
            print(
                f"Warning: cannot write to {self._path.parent} ({error.strerror}), "
                "so this run cannot be resumed if it is interrupted.",
                file=sys.stderr,
            )

    def remove(self) -> None:
        with suppress(OSError):  # the folder stays while another run has a journal in it
            self._path.unlink(missing_ok=True)
            self._path.parent.rmdir()
