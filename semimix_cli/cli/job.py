"""One run of a command: its inputs, its workers, and the delivery of its result."""

import sys
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from semimix_cli.cli.console import say, standard_output
from semimix_cli.errors import InputError
from semimix_cli.output.files import check_not_input, check_writable, whole_file
from semimix_cli.words import STDIN
lazy from semimix_cli.cli.progress import TerminalProgress
lazy from semimix_cli.output.delivery import Delivery, Format
lazy from semimix_cli.output.result import FitResult
lazy from semimix_cli.parallel.runner import Runner
lazy from semimix_cli.records import Notice
lazy from semimix_cli.workflow.fitted import Fitted
lazy from semimix_cli.workflow.inputs import SavedInput, SpecInput, open_fit, open_spec

JOURNAL_FOLDER = Path(".semimix-resume")


@dataclass
class Job:
    overrides: list[str] | None = None
    as_json: bool = False
    as_csv: bool = False
    output: Path | None = None
    quiet: bool = False
    jobs: int = 1
    scheduler: str | None = None
    default_file: Path | None = field(default=None, init=False)  # for neither -o nor --json
    name: str = field(default="", init=False)  # of the fit or spec in use, once it is opened

    def __post_init__(self) -> None:
        self._inputs = [Path("/dev/stdin")]  # which may be redirected from a file
        self._outputs: list[Path] = []
        self._notices: list[Notice] = []
        self._fit_warnings: list[Notice] = []
        if self.as_json and self.as_csv:
            raise InputError("Give --json or --csv, not both. With -o, one can go to a file.")
        if self.jobs > 1 and self.scheduler is not None:
            raise InputError("Give --jobs or --scheduler, not both: a cluster sets its own size.")
        if self.output == Path("-"):
            self.output, self.as_json = None, not self.as_csv
        if self.output is not None:
            self.writes(self.output)

    @cached_property
    def runner(self) -> Runner:
        progress = TerminalProgress() if sys.stderr.isatty() and not self.quiet else None
        return Runner(self.jobs, self.scheduler, progress, JOURNAL_FOLDER)

    def reads(self, *paths: Path) -> None:
        """Declare input files, so that no output replaces them."""
        self._inputs += paths
        for output in self._outputs:
            check_not_input(output, paths)

    def reads_tables(self, fit: str | None, data: Path | None, visits: Path | None) -> None:
        """Declare those of --data and --visits."""
        if [fit, str(data), str(visits)].count(STDIN) > 1:
            raise InputError("Standard input can hold only one of the fit, --data and --visits.")
        self.reads(*filter(None, [data, visits]))

    def writes(self, path: Path) -> None:
        """Declare an output file before the work, so that a bad path is found at once."""
        check_not_input(path, self._inputs)
        check_writable(path)
        if path.resolve() in map(Path.resolve, self._outputs) and not path.is_char_device():
            raise InputError(f"{path} is named for two outputs. Give each its own file.")
        self._outputs.append(path)

    def spec(self, argument: str) -> SpecInput:
        opened = open_spec(argument, self.overrides or ())
        self._use(opened)
        return opened

    def fitted(self, argument: str | None) -> Fitted:
        """The FIT argument with its data."""
        fitted = self.open_fit(argument).fitted(self.runner)
        self._fit_warnings = fitted.result.warnings
        return fitted

    def result(self, argument: str | None) -> FitResult:
        """The FIT argument alone: a saved fit then needs no data."""
        result = self.open_fit(argument).result(self.runner)
        self._fit_warnings = result.warnings
        return result

    def deliver(self, delivery: Delivery) -> None:
        printed: Format = "json" if self.as_json else "csv" if self.as_csv else "tables"
        path = self.output or (None if self.as_json else self.default_file)
        try:
            if path is not None:
                with whole_file(path) as file:
                    delivery.write(self._format_of(path), file)
        finally:  # on a full disk, the screen may still save the result
            with standard_output() as stream:
                delivery.write(printed, stream)
            # A refit brings its own warnings, and those of the fit it replaced no longer hold.
            refitted = any(notice.code == "refitted" for notice in delivery.warnings)
            notices = (
                *self._notices,
                *(() if refitted else self._fit_warnings),
                *delivery.warnings,
            )
            for message in dict.fromkeys(notice.message for notice in notices):
                say(f"Warning: {message}")
        if path is not None:
            self.tell(f"Saved {path}")

    def tell(self, news: str) -> None:
        """Say what was done, unless --quiet."""
        if not self.quiet:
            say(news)

    def _format_of(self, path: Path) -> Format:
        named: dict[str, Format] = {".csv": "csv", ".json": "json"}
        return named.get(path.suffix.lower(), "csv" if self.as_csv else "json")

    def open_fit(self, argument: str | None) -> SpecInput | SavedInput:
        opened = open_fit(argument, self.overrides or ())
        self._use(opened)
        if argument is None and (self.as_json or self.as_csv):
            say(f"Using {self.name}")  # the tables would have named it
        return opened

    def _use(self, opened: SpecInput | SavedInput) -> None:
        self.name = opened.name
        self._notices += opened.notices
        self.reads(*opened.files())
