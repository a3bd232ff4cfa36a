"""The measurements that the suites ask for. Each is taken once in a run and then remembered."""

import json
import shutil
import sys
import tempfile
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from benchmarks import commands
from benchmarks.process import ROOT, Run, run_once
from benchmarks.timing import REPEAT_BUDGET_SECONDS, REPEATS
from semimix_cli.errors import EXIT_FAILED_FIT

SEMIMIX = str(Path(sys.executable).with_name("semimix"))
PEERS_PYTHON = str(ROOT / ".venv-peers" / "bin" / "python")
PYTHON_PEERS = {"lifelines", "StepMix"}
DATA_CACHE = Path(tempfile.gettempdir()) / "semimix-benchmarks"
UNIDENTIFIED = {"joint_10_classes_of_2"}  # which is the right answer for them
SHORT_FOLLOW_UP = {"cox_95_censored", "joint_95_censored"}
ONE_START = ("fit.starts=1", "inference.profile=none")


@dataclass(frozen=True)
class Bench:
    scratch: Path
    quick: bool
    timeout: float
    problems: tuple[str, ...]  # empty for all
    commands: tuple[str, ...]  # empty for each suite's own choice
    budget: float  # seconds, after which a process is not run again

    def size(self, n: int) -> int:
        return min(n, 1_000) if self.quick else n

    def size_and_tenfold(self, n: int) -> tuple[int, int]:
        return self.size(n), 10 * self.size(n)

    def chosen(self, problems: list[str]) -> list[str]:
        return [name for name in problems if not self.problems or name in self.problems]

    def process(self, command: list[str], repeats: int = REPEATS, exit_code: int = 0) -> Run:
        """The fastest of a few runs, each in an empty folder. The last folder's files are kept."""
        runs: list[Run] = []
        folder = self.scratch / "current"
        while len(runs) < repeats and sum(run.seconds for run in runs) <= self.budget:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            runs.append(run_once(command, folder, self.timeout, exit_code))
            if runs[-1].failure or self.quick:
                return runs[-1]
        return min(runs, key=lambda run: run.seconds)

    def in_process(self, task: str, problem: str, n: int, *overrides: str) -> Run:
        """The time is the task's alone; the memory is that of its whole process."""
        return _in_process(self, task, spec_path(problem, n), overrides)

    @cache  # noqa: B019 - a run has one bench
    def command(self, name: str, problem: str, n: int, draws: int = 2, jobs: int = 1) -> Run:
        path = spec_path(problem, n)
        fit = _saved_fit(self, path, jobs if name == "fit" else 1)
        if name == "fit":
            return fit
        if fit.failure and "{fit}" in commands.COMMANDS[name]:
            return Run(failure="no fit to start from")
        spec = read_spec(problem, n)
        visits = spec.get("items", spec.get("markers", {})).get("data")
        landmark, horizon = (1, 1) if problem in SHORT_FOLLOW_UP else (3, 6)
        values = {
            "landmark": landmark,
            "horizon": horizon,
            "spec": path,
            "subjects": path.with_name(spec["data"]),
            "visits": visits and path.with_name(visits),
            "times": "6,12" if "survival" in spec else None,
            "classes": spec.get("classes"),
            "draws": draws,
            "jobs": jobs,
            **fit.answer,
        }
        return self.process([SEMIMIX, *commands.arguments(name, values)], repeats=1)

    def twins(self, problem: str, n: int) -> dict[str, Run]:
        """By command. If the process fails, every one has failed."""
        command = [sys.executable, "-m", "benchmarks.twins", str(spec_path(problem, n))]
        run = _with_answer(self.process(command, repeats=1))
        if run.failure:
            return dict.fromkeys(commands.COMMANDS, run)
        return {name: replace(run, seconds=seconds) for name, seconds in run.answer.items()}

    def peer_process(self, peer: str, problem: str, n: int) -> Run:
        return _peer(self, peer, spec_path(problem, n), 1)

    def peer_fit(self, peer: str, problem: str, n: int) -> Run:
        """The peer's fit alone. A slow peer's one run serves for this and for its whole process."""
        run = self.peer_process(peer, problem, n)
        if not run.failure and not self.quick and run.answer["seconds"] <= REPEAT_BUDGET_SECONDS:
            run = _peer(self, peer, spec_path(problem, n), REPEATS)
        return _inner_time(run)


@cache
def spec_path(problem: str, n: int) -> Path:
    command = [sys.executable, "-m", "benchmarks.problems", problem, str(n), str(DATA_CACHE)]
    run = run_once(command, ROOT, timeout=900)
    if run.failure:
        raise RuntimeError(f"Could not write the data for {problem} at n = {n}: {run.failure}")
    return Path(run.stdout.strip())


def read_spec(problem: str, n: int) -> dict:
    return json.loads(spec_path(problem, n).read_text())


@cache
def _in_process(bench: Bench, task: str, spec: Path, overrides: tuple[str, ...]) -> Run:
    command = [sys.executable, "-m", "benchmarks.inprocess", task, str(spec), *overrides]
    return _inner_time(_with_answer(bench.process(command, repeats=1)))


@cache
def _saved_fit(bench: Bench, spec: Path, jobs: int) -> Run:
    command = [SEMIMIX, *commands.arguments("fit", {"spec": spec, "jobs": jobs})]
    run = bench.process(command, exit_code=EXIT_FAILED_FIT if spec.stem in UNIDENTIFIED else 0)
    if run.failure:
        return run
    saved = bench.scratch / f"{spec.parent.name}-{spec.stem}.json"
    (bench.scratch / "current" / "fit.json").rename(saved)
    # A large fit is read in another process, to keep this one's peak memory low.
    code = "import json, sys; print(json.dumps(json.load(open(sys.argv[1]))['parameters']))"
    parameters = json.loads(run_once([sys.executable, "-c", code, str(saved)], ROOT, 60).stdout)
    param, null = commands.tested(list(parameters))
    answer = {"fit": saved, "param": param, "null": null, "parameters": parameters}
    return replace(run, answer=answer)


@cache
def _peer(bench: Bench, peer: str, spec: Path, repeats: int) -> Run:
    arguments = [peer, str(spec), str(repeats)]
    if peer in PYTHON_PEERS:
        command = [PEERS_PYTHON, "-m", "benchmarks.peers.fit", *arguments]
    else:
        script = Path(__file__).parent / "peers" / "fit.R"
        command = ["Rscript", str(script), *arguments, str(REPEAT_BUDGET_SECONDS)]
    return _with_answer(bench.process(command, REPEATS if repeats == 1 else 1))


def _with_answer(run: Run) -> Run:
    return run if run.failure else replace(run, answer=json.loads(run.stdout.splitlines()[-1]))


def _inner_time(run: Run) -> Run:
    return run if run.failure else replace(run, seconds=run.answer["seconds"])
