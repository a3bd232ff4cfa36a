"""Measure semimix against its speed targets. Prints Markdown and saves JSON."""

import argparse
import json
import os
import platform
import tempfile
import time
from collections import Counter
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from benchmarks import command_suites, fit_suites
from benchmarks.bench import Bench
from benchmarks.commands import COMMANDS
from benchmarks.figures import HEADER
from benchmarks.process import ROOT
from benchmarks.timing import REPEAT_BUDGET_SECONDS

SUITES = {
    suite.__name__: suite
    for suite in (
        fit_suites.joint,
        fit_suites.effects,
        fit_suites.markers,
        fit_suites.estimands,
        fit_suites.cohorts,
        fit_suites.regressions,
        fit_suites.intervals,
        fit_suites.extensions,
        fit_suites.ties,
        fit_suites.reading,
        fit_suites.python,
        command_suites.startup,
        command_suites.large_trial,
        command_suites.large_effects,
        command_suites.parallel,
        command_suites.peers,
        command_suites.commands,
        command_suites.twins,
        command_suites.shapes,
    )
}
PROBLEMS = [*command_suites.MODELS, *fit_suites.EXTENSIONS, *command_suites.SHAPES]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    for option, choices, purpose in [
        ("--only", list(SUITES), "the suites to run"),
        ("--problems", PROBLEMS, "in suites with a row per problem, only these"),
        ("--commands", [*COMMANDS, "all"], "the commands that `commands` and `shapes` time"),
    ]:
        parser.add_argument(
            option,
            nargs="+",
            default=[],
            choices=choices,
            metavar="NAME",
            help=f"{purpose}: {', '.join(choices)}",
        )
    parser.add_argument("--quick", action="store_true", help="small sizes, to check that it runs")
    parser.add_argument("--timeout", type=float, default=300, help="seconds for each process")
    parser.add_argument(
        "--budget",
        type=float,
        default=REPEAT_BUDGET_SECONDS,
        help="seconds to spend on repeating a process; raise it on a noisy machine",
    )
    parser.add_argument("--output", type=Path, default=ROOT / "build" / "benchmarks.json")
    return parser.parse_args()


def describe_machine() -> dict[str, str]:
    cpu_info = Path("/proc/cpuinfo")
    lines = cpu_info.read_text().splitlines() if cpu_info.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return {
        "processor": models[0] if models else platform.machine(),
        "cores": str(os.cpu_count()),
        "system": platform.system(),
        "Python": platform.python_version(),
        **{package: version(package) for package in ("semimix", "numpy", "scipy", "pandas")},
    }


def main() -> None:
    options = parse_options()
    options.output.parent.mkdir(parents=True, exist_ok=True)
    machine = describe_machine()
    print("; ".join(f"{key}: {value}" for key, value in machine.items()))
    if options.quick:
        print("\nQuick run: the targets are meant for the full sizes.")
    began = time.monotonic()
    rows = []
    with tempfile.TemporaryDirectory(prefix="semimix-run-") as scratch:
        commands = tuple(COMMANDS if "all" in options.commands else options.commands)
        problems = tuple(options.problems)
        bench = Bench(
            Path(scratch), options.quick, options.timeout, problems, commands, options.budget
        )
        for name in options.only or SUITES:
            print(f"\n## {name}\n\n{SUITES[name].__doc__}\n\n{HEADER}", flush=True)
            for figure in SUITES[name](bench):
                print(figure.row(), flush=True)
                rows.append({"suite": name, **asdict(figure), "result": figure.result})
                saved = {"machine": machine, "quick": options.quick, "figures": rows}
                options.output.write_text(json.dumps(saved, indent=1))
    tally = Counter(row["result"] for row in rows)
    summary = ", ".join(f"{count} {result}" for result, count in tally.items())
    print(f"\n{summary}, in {(time.monotonic() - began) / 60:.1f} min. Saved {options.output}")


if __name__ == "__main__":
    main()
