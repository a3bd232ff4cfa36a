"""Where the process starts, as `semimix` or as `python -m semimix_cli`."""

import gc
import io
import os
import sys

from semimix_cli.errors import EXIT_INTERRUPTED
from semimix_cli.parallel.memory import keep_freed_memory
from semimix_cli.parallel.threads import ONE_THREAD


def prepare_process() -> None:
    os.environ.update(ONE_THREAD)  # read by the BLAS library as numpy loads it
    gc.set_threshold(300_000)  # the imports make many objects and no garbage
    keep_freed_memory()


def main() -> None:
    prepare_process()
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by the caller, as some job schedulers do
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Always buffered: without a buffer, Python drops the rest of a write that falls short.
        # Files and pipes get UTF-8 whatever the locale, so that a piped fit can be read back.
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout = open(  # noqa: SIM115
            sys.stdout.fileno(), "w", encoding=encoding, errors="backslashreplace", closefd=False
        )
    try:
        from semimix_cli.cli.app import app

        app(prog_name="semimix")
    except KeyboardInterrupt:  # before any command has begun
        print("Interrupted.", file=sys.stderr)
        sys.exit(EXIT_INTERRUPTED)
    finally:
        gc.freeze()  # spares the last collection as Python exits


if __name__ == "__main__":
    main()
