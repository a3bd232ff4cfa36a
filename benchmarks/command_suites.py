"""Suites that time whole processes with default settings, as a user waits for them."""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace

from benchmarks import figures
from benchmarks.bench import SEMIMIX, UNIDENTIFIED, Bench, read_spec
from benchmarks.commands import COMMANDS, applies
from benchmarks.figures import Figure, speed_up, time_ratio
from benchmarks.process import ROOT

SMALL = 5_000
# Each model, and the peers that fit it.
MODELS: dict[str, list[str]] = {
    "joint": ["lifelines"],  # on its survival alone
    "cox": ["coxph", "lifelines"],
    "proportional_odds": ["logitSurv"],
    "current_status": [],
    "interval": [],
    "cure": [],
    "mixture": [],
    "logistic": ["bam", "gam"],
    "stereotype": ["rrvglm"],
    "item_classes": ["StepMix"],
    "slope": [],
    "mixed": [],
    "marker_shared": [],
}
SHAPES = [
    f"{model}_{shape}"
    for model in ("cox", "joint")
    for shape in (
        "100_covariates",
        "heavy_ties",
        "1000_strata",
        "95_censored",
        "rare_category",
        "long_ids",
    )
] + [
    "joint_6_classes",
    "joint_10_classes_of_2",
    "joint_30_items_20_visits",
    "joint_60_items_30_missing",
    "joint_1_visit",
    "joint_50_visits",
    "slope_50_visits",
    "five_markers",
    "logistic_30_smooths",
    "causes_in_months",
]
# The speed-up that is wanted over a peer, where it is not twofold.
WANTED = {("cox", "coxph"): 4, ("cox", "lifelines"): 20, ("joint", "lifelines"): 5}
# The gap allowed between a peer's estimates and ours, in standard errors.
AGREEMENT = {
    "coxph": 0.01,
    "lifelines": 0.01,
    "rrvglm": 0.01,
    "gam": 0.1,  # another spline basis
    "bam": 0.1,
    # A less efficient estimator: with 1.7 times our standard error, its gap has a spread of 1.4.
    "logitSurv": 4.0,
    "StepMix": 2.0,  # the shares, in a wider model that leaves each item's probabilities free
}


def startup(bench: Bench) -> Iterator[Figure]:
    """Each sample config, against importing numpy, scipy.linalg and pandas."""
    imports = bench.process([sys.executable, "-c", "import numpy, scipy.linalg, pandas"])
    for config in sorted((ROOT / "configs").glob("*.yaml")):
        run = bench.process([SEMIMIX, "fit", str(config)])
        has_effects = re.search(r"^sd\.", run.stdout, re.MULTILINE)
        yield time_ratio(f"`fit {config.name}`", run, imports, at_most=5 if has_effects else 2)
    shared = [str(ROOT / "configs/pbc.yaml"), "--set=survival.association=shared"]
    run = bench.process([SEMIMIX, "fit", *shared])
    yield time_ratio("`fit pbc.yaml` with `shared`", run, imports, at_most=3)

    for association in ("current", "shared"):
        settings = [
            "markers.columns=[bilirubin]",
            "markers.transform=log",
            f"survival.association={association}",
        ]
        one = [str(ROOT / "configs/markers.yaml"), *(f"--set={setting}" for setting in settings)]
        run = bench.process([SEMIMIX, "fit", *one])
        yield time_ratio(f"One marker of the PBC data, `{association}`", run, imports, at_most=2)
    traced = bench.process([sys.executable, "-X", "importtime", SEMIMIX, "--help"], repeats=1)
    heavy = set(re.findall(r"\| +(numpy|scipy|pandas)$", traced.stderr, re.MULTILINE))
    measured = traced.failure or ", ".join(sorted(heavy)) or "none"
    count = None if traced.failure else len(heavy)
    yield Figure("`--help` imports of numpy, scipy, pandas", measured, count, at_most=0)
    for words in ("--help", "schema"):
        yield figures.duration(f"`{words}`", bench.process([SEMIMIX, words]))


def large_trial(bench: Bench) -> Iterator[Figure]:
    """Whole commands on the standard trial."""
    n, tenfold = bench.size_and_tenfold(100_000)
    fit, largest = (bench.command("fit", "joint", size) for size in (n, tenfold))
    yield figures.tenfold_time(f"`fit`, n = {tenfold:,} against {n:,}", fit, largest)
    yield figures.peak_memory(f"`fit`, n = {tenfold:,}", largest, at_most=3)
    predict = bench.command("predict", "joint", n)
    yield time_ratio(f"`predict` against `fit`, n = {n:,}", predict, fit, at_most=1)


def large_effects(bench: Bench) -> Iterator[Figure]:
    """`fit` with a random intercept and slope."""
    n, tenfold = bench.size_and_tenfold(100_000)
    fit, largest = (bench.command("fit", "slope", size) for size in (n, tenfold))
    yield figures.tenfold_time(f"`fit`, n = {tenfold:,} against {n:,}", fit, largest)
    yield figures.peak_memory(f"`fit`, n = {tenfold:,}", largest, at_most=4)


def parallel(bench: Bench) -> Iterator[Figure]:
    """A long study of the standard trial at n = 500, and single large fits."""
    draws = 8 if bench.quick else 200
    one, two = (bench.command("study", "joint", 500, draws, jobs) for jobs in (1, 2))
    yield speed_up(f"{draws} draws, `--jobs 2` against `--jobs 1`", two, one, at_least=1.7)
    n = bench.size(1_000_000)
    for problem in bench.chosen(["cox", "joint", "slope"]):
        one, two = (bench.command("fit", problem, n, jobs=jobs) for jobs in (1, 2))
        yield speed_up(f"{problem}, n = {n:,}: `fit --jobs 2`", two, one, at_least=1.6)
        yield figures.differences(f"{problem}: parameters that differ in any digit", two, one)


def peers(bench: Bench) -> Iterator[Figure]:
    """`fit`, LR intervals included, against each peer's whole process on the same file."""
    for problem in bench.chosen(list(MODELS)):
        n = bench.size(1_000_000 if problem == "cox" else 100_000)
        if not MODELS[problem]:
            work = f"{problem}, n = {n:,}, no peer"
            yield figures.duration(work, bench.command("fit", problem, n))
        for peer in MODELS[problem]:
            yield from _against_peer(bench, problem, n, peer, WANTED.get((problem, peer), 2))


def commands(bench: Bench) -> Iterator[Figure]:
    """Every command for every model, on a small input and on ten times the subjects."""
    n, names = bench.size_and_tenfold(SMALL)[1], bench.commands or tuple(COMMANDS)
    plotting = bench.process([sys.executable, "-c", "import matplotlib.figure"])
    for problem in bench.chosen(list(MODELS)):
        yield from _growth(bench, problem, names)
        fit = bench.command("fit", problem, n)
        if "predict" in names:
            predict = bench.command("predict", problem, n)
            yield time_ratio(f"{problem}, `predict` against `fit`", predict, fit, at_most=1)
        if "report" in names:
            allowed = replace(fit, seconds=2 * fit.seconds + plotting.seconds)
            work = f"{problem}, `report` against two fits and importing matplotlib"
            yield time_ratio(work, bench.command("report", problem, n), allowed, at_most=1)


def twins(bench: Bench) -> Iterator[Figure]:
    """The Python twin of every command, from DataFrames, in a process that has started."""
    n, tenfold = bench.size_and_tenfold(SMALL)
    for problem in bench.chosen(list(MODELS)):
        small, large = (bench.twins(problem, size) for size in (n, tenfold))
        for name in (name for name in small if name in large):
            work = f"{problem}, `{name}`, n = {tenfold:,} against {n:,}"
            yield figures.tenfold_time(work, small[name], large[name])


def shapes(bench: Bench) -> Iterator[Figure]:
    """Unusual shapes of data, on a small input and on ten times the subjects."""
    for problem in bench.chosen(SHAPES):
        yield from _growth(bench, problem, bench.commands or ("fit",))
        if problem.startswith("cox"):
            yield from _against_peer(
                bench, problem, bench.size_and_tenfold(SMALL)[1], "coxph", None
            )


def _against_peer(
    bench: Bench, problem: str, n: int, peer: str, at_least: float | None
) -> Iterator[Figure]:
    ours, theirs = bench.command("fit", problem, n), bench.peer_process(peer, problem, n)
    yield speed_up(f"{problem}, n = {n:,}, against {peer}", ours, theirs, at_least)
    if problem != "joint":
        yield figures.agreement(f"{problem}, gap from {peer}", ours, theirs, AGREEMENT[peer])


def _growth(bench: Bench, problem: str, names: tuple[str, ...]) -> Iterator[Figure]:
    n, tenfold = bench.size_and_tenfold(SMALL)
    for name in names:
        if problem in UNIDENTIFIED and "{fit}" in COMMANDS[name]:
            continue
        if applies(name, read_spec(problem, n)):
            small, large = (bench.command(name, problem, size) for size in (n, tenfold))
            work = f"{problem}, `{name}`, n = {tenfold:,} against {n:,}"
            yield figures.tenfold_time(work, small, large)
            if not (small.failure or large.failure):
                yield figures.tenfold_memory(work, small, large)
