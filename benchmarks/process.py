"""Run a program on one thread and measure its wall time and peak memory."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = os.environ | {
    "PYTHONPATH": str(ROOT),
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
}
MAXRSS_PER_MEGABYTE = 1e6 if sys.platform == "darwin" else 1e6 / 1024


@dataclass(frozen=True)
class Run:
    seconds: float = 0.0
    megabytes: float = 0.0
    failure: str | None = None
    stdout: str = ""
    stderr: str = ""
    answer: dict[str, Any] = field(default_factory=dict)


def run_once(command: list[str], folder: Path, timeout: float, exit_code: int = 0) -> Run:
    """A child's peak memory starts at its parent's, which is why the driver imports no numerics."""
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        began = time.perf_counter()
        try:
            child = subprocess.Popen(
                command,
                cwd=folder,
                env=ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )
        except FileNotFoundError:
            return Run(failure=f"not installed: {command[0]}")
        # SIGTERM, so that a command with workers can take them with it.
        alarm = threading.Timer(timeout, child.terminate)
        alarm.start()
        try:
            _, status, usage = os.wait4(child.pid, 0)
        finally:
            alarm.cancel()
        seconds = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        printed, complaint = stdout.read(), stderr.read()
    if seconds >= timeout:
        return Run(timeout, failure=f"timed out after {timeout:g} s")
    if child.returncode not in (0, exit_code):
        last_words = complaint.strip().removesuffix("\nExecution halted").rpartition("\n")[2][:200]
        return Run(failure=f"exit {child.returncode}: {last_words}")
    return Run(seconds, usage.ru_maxrss / MAXRSS_PER_MEGABYTE, stdout=printed, stderr=complaint)
