"""python -m benchmarks.twins SPEC

Prints, as JSON, the seconds that each command's Python twin takes, with the imports done.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import matplotlib.figure  # noqa: F401
import pandas as pd
import scipy.optimize  # noqa: F401

import semimix
from benchmarks.commands import applies, tested


def seconds_by_command(path: Path) -> dict[str, float]:
    spec, seconds = json.loads(path.read_text()), {}
    subjects = pd.read_csv(path.with_name(spec["data"]))
    tables = {
        name: pd.read_csv(path.with_name(spec[name]["data"]))
        for name in ("items", "markers")
        if "data" in spec.get(name, {})
    }

    def timed[Outcome](command: str, work: Callable[[], Outcome]) -> Outcome:
        began = time.perf_counter()
        outcome = work()
        seconds[command] = time.perf_counter() - began
        return outcome

    fit = timed("fit", lambda: semimix.fit(spec, subjects, **tables))
    param, null = tested(list(fit.parameters.index))
    times = [6, 12] if "survival" in spec else None
    others = {
        "init": lambda: semimix.init(subjects),
        "check": lambda: semimix.check(spec, subjects, **tables),
        "ci": lambda: fit.ci(param, level=0.9),
        "test": lambda: fit.test({param: null}),
        "profile": lambda: fit.profile(param),
        "diagnose": fit.diagnose,
        "select": lambda: semimix.select(spec, subjects, **tables, classes=spec["classes"]),
        "classify": fit.classify,
        "predict": lambda: fit.predict(subjects, *tables.values(), times=times),
        "validate": lambda: fit.validate(landmarks=3, horizons=6),
        "simulate": lambda: semimix.simulate(fit),
        "study": lambda: semimix.study(fit, draws=2),
        "report": lambda: fit.report("report.html"),
    }
    for command, work in others.items():
        if applies(command, spec):
            timed(command, work)
    return seconds


if __name__ == "__main__":
    print(json.dumps(seconds_by_command(Path(sys.argv[1]))))
