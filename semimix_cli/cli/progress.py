"""Progress on a terminal, shown only once the work has proved long."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

QUIET_SECONDS = 1.0


@dataclass(eq=False)
class _Step:
    label: str
    total: int | None
    done: int = 0
    resumed: int | None = None  # the first count reported, which took no time in this run
    started: float = field(default_factory=time.monotonic)

    def advance(self, count: int) -> None:
        self.done += count
        if self.resumed is None:
            self.resumed = count

    def status(self) -> str:
        elapsed = time.monotonic() - self.started
        if self.total is None:
            return _clock(elapsed)
        fresh = self.done - (self.resumed or 0)
        left = f", {_clock(elapsed * (self.total - self.done) / fresh)} left" if fresh else ""
        return f"{self.done:,}/{self.total:,}{left}"


class TerminalProgress:
    """A line for each open step, wiped when the last one closes."""

    def __init__(self) -> None:
        self._steps: list[_Step] = []
        self._live: Live | None = None
        self._lock = threading.Lock()
        self._shown_from = time.monotonic() + QUIET_SECONDS

    @contextmanager
    def __call__(self, label: str, total: int | None) -> Iterator[Callable[[int], None]]:
        step = _Step(label, total)
        self._steps.append(step)
        # Even late in a long command, a step that is over at once should not flicker.
        timer = threading.Timer(max(0.2, self._shown_from - time.monotonic()), self._show)
        timer.daemon = True
        timer.start()
        try:
            yield step.advance
        finally:
            timer.cancel()
            with self._lock:
                self._steps.remove(step)
                if self._live is not None and not self._steps:
                    self._live.stop()
                    self._live = None

    def _show(self) -> None:
        from rich.console import Console
        from rich.live import Live

        with self._lock:
            if self._steps and self._live is None:
                self._live = Live(
                    console=Console(stderr=True),
                    get_renderable=self._render,
                    transient=True,
                    redirect_stdout=False,
                    refresh_per_second=8,
                )
                self._live.start(refresh=True)

    def _render(self) -> RenderableType:
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        from semimix_cli.output.terminal import harmless

        grid = Table.grid(padding=(0, 1))
        spinner = "|/-\\"[int(time.monotonic() * 8) % 4]
        for step in list(self._steps):
            bar = ProgressBar(step.total, step.done, width=24) if step.total else ""
            grid.add_row(spinner, Text(harmless(step.label)), bar, step.status())
        return grid


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"
