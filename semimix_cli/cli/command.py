"""What turns a function into a command: the shared options, and the exit codes."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import typer

from semimix_cli.cli import options
from semimix_cli.cli.console import say
from semimix_cli.cli.job import Job
from semimix_cli.errors import EXIT_BAD_INPUT, EXIT_FAILED_FIT, EXIT_INTERRUPTED, InputError
from semimix_cli.output.delivery import Delivery
from semimix_cli.output.status import FAILED_STATUSES

# Options by the field of `Job` that takes them.
SPEC_OPTIONS = {"overrides": options.Overrides, "quiet": options.Quiet}
FORMAT_OPTIONS = {"as_json": options.AsJson, "as_csv": options.AsCsv, "output": options.Output}
PARALLEL_OPTIONS = {"jobs": options.Jobs, "scheduler": options.Scheduler}

Body = Callable[..., Delivery | None]


def command(*groups: dict[str, Any]) -> Callable[[Body], Callable[..., None]]:
    """Add these groups of options to a function whose first parameter is the `Job`.

    The function returns a `Delivery`, or `None` if it has written its own output.
    """
    shared = {name: option for group in groups for name, option in group.items()}

    def decorate(body: Body) -> Callable[..., None]:
        @functools.wraps(body, assigned=("__name__", "__doc__"))
        def run(**arguments: Any) -> None:
            with _explained():
                job = Job(**{name: arguments.pop(name) for name in shared})
                with job.runner:
                    delivery = body(job, **arguments)
                    if delivery is not None:
                        job.deliver(delivery)
            if delivery is not None and delivery.status in FAILED_STATUSES:
                raise typer.Exit(EXIT_FAILED_FIT)

        _, *own = inspect.signature(body).parameters.values()
        added = [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=getattr(Job, name), annotation=option
            )
            for name, option in shared.items()
        ]
        run.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        return run

    return decorate


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        for problem in error.problems:
            say(f"Error: {problem}")
        raise typer.Exit(EXIT_BAD_INPUT) from None
    except OSError as error:
        say(f"Error: {error}")
        raise typer.Exit(EXIT_BAD_INPUT) from None
    except MemoryError:
        say("Error: out of memory. Lower --jobs, or use a machine with more.")
        raise typer.Exit(EXIT_BAD_INPUT) from None
    except KeyboardInterrupt:
        say("Interrupted. Earlier results are whole; repeat the command to continue.")
        raise typer.Exit(EXIT_INTERRUPTED) from None
