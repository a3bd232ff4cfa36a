"""The one way to run independent tasks: here, on local processes, or on a Dask cluster."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Protocol, Self

from semimix_cli.parallel.batches import Collect, Numbered, Work
from semimix_cli.parallel.journal import Journal
from semimix_cli.parallel.threaded import threaded, threads

# Given a label and a number of tasks (None for one long step), shows the work while it is open
# and yields a function to call with each number of tasks just finished.
Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]


class Workers(Protocol):
    def run(self, function: Work, shared: Any, tasks: Numbered, collect: Collect) -> None:
        """Pass the outcomes to `collect` by task number, in any order, on the calling thread."""

    def close(self) -> None: ...


class Runner:
    """Gives the same outcomes for any number of workers.

    Leaving the `with` block without an exception means that the result has been delivered, and
    removes the journals.
    """

    def __init__(
        self,
        jobs: int = 1,
        scheduler: str | None = None,
        progress: Progress | None = None,
        journal_folder: Path | None = None,
    ) -> None:
        self._jobs, self._progress = jobs, progress
        self._journal_folder = journal_folder
        self._journals: list[Journal] = []
        self._workers: Workers | None = None
        if scheduler is not None:
            from semimix_cli.parallel.cluster import Cluster

            self._workers = Cluster(scheduler)
        elif jobs > 1:
            from semimix_cli.parallel.processes import Processes

            self._workers = Processes(jobs)

    def __enter__(self) -> Self:
        self._threads = threads(self._jobs)
        self._threads.__enter__()
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._threads.__exit__(None, None, None)
        if self._workers is not None:
            self._workers.close()
        if failure is None:
            for journal in self._journals:
                journal.remove()

    def map[Shared, Task, Outcome](
        self,
        function: Callable[[Shared, Task], Outcome],
        shared: Shared,
        tasks: Iterable[Task],
        label: str,
        *,
        resume_key: str | None = None,
        until: type | None = None,
        is_large: bool = False,
    ) -> list[Outcome]:
        """`[function(shared, task) for task in tasks]`, for a top-level function.

        `resume_key` is a hash of everything that determines the outcomes. With it they pass
        through JSON (so tuples become lists), and those of an earlier, broken run are reused.
        An outcome of the type `until` makes the later ones needless, and they may be left out.
        If `shared` `is_large`, threads share it where processes would each need a copy.
        """
        numbered = dict(enumerate(tasks))
        outcomes: Numbered = {}
        with ExitStack() as stack:
            journal = None
            if resume_key is not None and self._journal_folder is not None:
                key = f"{resume_key} {function.__qualname__} {label} {len(numbered)}"
                journal = stack.enter_context(Journal(self._journal_folder, key))
                self._journals.append(journal)
                outcomes = journal.recover(label, len(numbered))
            advance = stack.enter_context(self._shown(label, len(numbered)))
            advance(len(outcomes))

            def collect(finished: Numbered) -> None:
                if resume_key is not None:
                    # Fresh outcomes must look exactly like those read back from a journal.
                    line = json.dumps(list(finished.items()))
                    finished = dict(json.loads(line))
                    if journal is not None:
                        journal.append(line)
                outcomes.update(finished)
                advance(len(finished))

            waiting = {number: task for number, task in numbered.items() if number not in outcomes}
            on_threads = is_large and self._jobs > 1
            if self._workers is not None and len(waiting) > 1 and not on_threads:
                with threads(1):  # the workers have the other cores
                    self._workers.run(function, shared, waiting, collect)
            else:
                found = threaded(partial(function, shared), waiting.values())
                for number, outcome in zip(waiting, found, strict=True):
                    collect({number: outcome})
                    if until is not None and isinstance(outcomes[number], until):
                        break
        return [outcomes[number] for number in numbered if number in outcomes]

    @contextmanager
    def stage(self, label: str) -> Iterator[None]:
        """Show a spinner during one long step."""
        with self._shown(label, None):
            yield

    def _shown(
        self, label: str, total: int | None
    ) -> AbstractContextManager[Callable[[int], None]]:
        if self._progress is None:
            return nullcontext(lambda finished: None)
        return self._progress(label, total)
