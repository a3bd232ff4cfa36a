"""The two standard streams: results on one, everything else on the other."""

import errno
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from semimix_cli.errors import InputError
lazy from semimix_cli.output.terminal import wrap


def say(message: str) -> None:
    """Write to standard error, on one line unless a terminal would break it mid-word."""
    width = shutil.get_terminal_size().columns - 2 if sys.stderr.isatty() else None
    lines = [line for part in message.split("\n") for line in wrap(part, width)]
    with suppress(OSError):
        print("\n  ".join(lines), file=sys.stderr)


@contextmanager
def standard_output() -> Iterator[TextIO]:
    """A reader that has left, such as `head`, ends the output quietly."""
    try:
        yield sys.stdout
        sys.stdout.flush()
    except OSError as error:
        # Python flushes once more as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # Windows reports a closed pipe as an invalid argument.
        if error.errno not in (errno.EPIPE, errno.EINVAL):
            raise InputError(f"Cannot write to standard output: {error.strerror}.") from None
