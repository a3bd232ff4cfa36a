"""Suites that time the work alone, inside a process that has started and read its data."""

from collections.abc import Iterator
from itertools import product

from benchmarks import figures
from benchmarks.bench import ONE_START, Bench
from benchmarks.figures import Figure, speed_up, time_ratio
from benchmarks.problems import INSPECTED, TIED

NO_INTERVALS = "inference.profile=none"
EXTENSIONS = [
    "scales",
    "trend",
    "visit_as_category",
    "trend_by_class",
    "continuous_time",
    "membership",
    "free_hazards",
    "separate_baselines",
    "effect_by_class",
    "strata",
    "clusters",
    "entry",
    "causes",
]
# Problem, then each peer with the problem that it fits and the speed-up wanted over it.
REGRESSIONS: dict[str, list[tuple[str, str, float | None]]] = {
    "cox": [("coxph", "cox", 6)],
    "proportional_odds": [("logitSurv", "proportional_odds", 10)],
    "current_status": [("coxph", "cox", 2)],
    "interval": [("coxph", "cox", 0.5)],
    "cure": [("coxph", "cox", 0.5)],
    "logistic": [("bam", "logistic", 2), ("gam", "logistic", None)],
}

# These are so quick that the rest of the result is a large part of their time.
BARE = ("cox", "proportional_odds")


def joint(bench: Bench) -> Iterator[Figure]:
    """The standard trial, against lifelines' Cox fit of the same subjects' survival alone."""
    small, large = bench.size(2_000), bench.size(100_000)
    yield time_ratio(
        f"n = {small:,}: default fit",
        bench.in_process("fit", "joint", small),
        bench.peer_fit("lifelines", "joint", small),
        at_most=4,
    )
    yardstick = bench.peer_fit("lifelines", "joint", large)
    one_start = bench.in_process("fit", "joint", large, *ONE_START)
    yield speed_up(f"n = {large:,}: one start with standard errors", one_start, yardstick, 6)
    default = bench.in_process("fit", "joint", large)
    yield time_ratio(f"n = {large:,}: default fit", default, yardstick, at_most=1)


def effects(bench: Bench) -> Iterator[Figure]:
    """The default fit with random effects, against lifelines' Cox fit and against glmer."""
    small, large = bench.size(2_000), bench.size(100_000)
    for work, problem, n, settings, at_most in [
        ("one class", "slope", small, (), 8),
        ("one class", "slope", large, (), 1.5),
        ("`current`", "current", large, (), 5),
        ("an intercept alone", "intercept", large, (), 0.4),
        ("three classes, of three", "slope_3_classes", small, (), 40),
        ("three classes, of one", "slope", small, ("classes=3",), 40),
    ]:
        run = bench.in_process("answer", problem, n, *settings)
        yield time_ratio(
            f"n = {n:,}: {work}", run, bench.peer_fit("lifelines", problem, n), at_most
        )
    n = bench.size(10_000)
    ours, theirs = (
        bench.in_process("fit", "binary_items", n),
        bench.peer_fit("glmer", "binary_items", n),
    )
    yield speed_up(f"n = {n:,}: binary items, against glmer", ours, theirs, at_least=100)


def markers(bench: Bench) -> Iterator[Figure]:
    """The default fit with a random intercept and slope, against lmer on the one marker alone."""
    small, (large, tenfold) = bench.size(2_000), bench.size_and_tenfold(100_000)
    # These problems share their data, so one fit of the peer serves them all.
    peer = bench.peer_fit("lmer", "mixed", large)
    mixed, shared, current, five = (
        bench.in_process("fit", problem, large)
        for problem in ("mixed", "marker_shared", "marker_current", "five_markers")
    )
    yield speed_up(f"n = {large:,}: `mixed`", mixed, peer, at_least=10)
    yield speed_up(f"n = {large:,}: `shared`", shared, peer, at_least=3)
    yield time_ratio(f"n = {large:,}: `current`", current, peer, at_most=2)
    yield time_ratio(f"n = {large:,}: five markers against one", five, shared, at_most=10)
    classes = "marker_3_classes", small
    ours, theirs = bench.in_process("fit", *classes), bench.peer_fit("lmer", *classes)
    yield time_ratio(f"n = {small:,}: three classes", ours, theirs, at_most=8)
    for name, problem, run in [
        ("mixed", "mixed", mixed),
        ("shared", "marker_shared", shared),
        ("current", "marker_current", current),
    ]:
        largest = bench.in_process("fit", problem, tenfold)
        yield figures.tenfold_time(f"`{name}`, n = {tenfold:,} against {large:,}", run, largest)


def estimands(bench: Bench) -> Iterator[Figure]:
    """The default fit with an estimand by arm and its difference's LR interval, against without."""
    n, tenfold = bench.size_and_tenfold(100_000)
    profiled = "inference.profile=[beta, gain.1.difference]"
    for problem, kind in product(("cox", "cure"), ("survival", "restricted_mean")):
        asked = f"estimands.gain={{{kind}: 6, by: arm}}"
        run = bench.in_process("fit", problem, n, asked, profiled)
        plain = bench.in_process("fit", problem, n, "inference.profile=beta")
        yield time_ratio(f"{problem}, n = {n:,}: `{kind}`", run, plain, at_most=2)
        if problem == "cox":
            largest = bench.in_process("fit", problem, tenfold, asked, profiled)
            work = f"{problem}, `{kind}`, n = {tenfold:,} against {n:,}"
            yield figures.tenfold_memory(work, run, largest)
    ours = bench.in_process("fit", "cox", n, "survival.time_varying.arm=[4, 12]", NO_INTERVALS)
    theirs = bench.peer_fit("survSplit", "cox", n)
    yield speed_up(f"n = {n:,}: an effect by period, against survSplit", ours, theirs, at_least=5)
    for size in (n, tenfold):
        ours = bench.in_process("fit", "cox", size, "estimands.gain={survival: 6, by: arm}")
        theirs = bench.peer_fit("ate", "cox", size)
        yield speed_up(f"n = {size:,}: a difference, against ate", ours, theirs, at_least=20)


def cohorts(bench: Bench) -> Iterator[Figure]:
    """Events between visits, the scores of predictions, and cross-validation."""
    n, tenfold = bench.size_and_tenfold(10_000)
    for problem in bench.chosen(INSPECTED):
        run, plain = (bench.in_process("fit", name, n) for name in (f"{problem}_interval", problem))
        yield time_ratio(f"{problem}, n = {n:,}: intervals against times", run, plain, at_most=4)
        larger = bench.in_process("fit", f"{problem}_interval", tenfold)
        yield time_ratio(f"{problem}: intervals at ten times the n", larger, run, at_most=12)
    ours, theirs = (
        bench.in_process("scores", "cox", tenfold),
        bench.peer_fit("Score", "cox", tenfold),
    )
    yield speed_up(f"n = {tenfold:,}: AUC and Brier score, against Score", ours, theirs, at_least=5)
    for problem in bench.chosen(["joint", "slope", "marker_shared", "cox"]):
        run, plain = (bench.in_process(task, problem, n) for task in ("cross_validation", "fit"))
        yield time_ratio(f"{problem}, n = {n:,}: ten folds against the fit", run, plain, at_most=5)


def regressions(bench: Bench) -> Iterator[Figure]:
    """A fit with standard errors, against R; and at ten times the n."""
    n, tenfold = bench.size_and_tenfold(100_000)
    for problem in bench.chosen(list(REGRESSIONS)):
        runs = {size: bench.in_process("fit", problem, size, NO_INTERVALS) for size in (n, tenfold)}
        for size in (n, tenfold) if problem == "cox" else (n,):
            for peer, peer_problem, wanted in REGRESSIONS[problem]:
                work = f"{problem}, n = {size:,}, against {peer}"
                theirs = bench.peer_fit(peer, peer_problem, size)
                if wanted is not None and wanted < 1:
                    yield time_ratio(work, runs[size], theirs, at_most=1 / wanted)
                else:
                    yield speed_up(work, runs[size], theirs, at_least=wanted)
        for peer, peer_problem, _ in REGRESSIONS[problem] if problem in BARE else ():
            work = f"{problem}, n = {n:,}, estimates and standard errors alone, against {peer}"
            bare = bench.in_process("estimates", problem, n)
            yield speed_up(work, bare, bench.peer_fit(peer, peer_problem, n))
        work = f"{problem}, n = {tenfold:,} against {n:,}"
        yield figures.tenfold_time(work, runs[n], runs[tenfold])
        yield figures.tenfold_memory(work, runs[n], runs[tenfold])


def intervals(bench: Bench) -> Iterator[Figure]:
    """Inference on the standard trial, against one cold fit from a single start."""
    for task, work, n, at_most in [
        ("lr_interval", "the LR interval of delta0", bench.size(2_000), 1),
        ("lr_interval", "the LR interval of delta0", bench.size(100_000), 1),
        ("bootstrap_refit", "one bootstrap refit", 500, 0.5),
    ]:
        cold = bench.in_process("fit", "joint", n, *ONE_START)
        run = bench.in_process(task, "joint", n, NO_INTERVALS)
        yield time_ratio(f"n = {n:,}: {work}", run, cold, at_most)


def extensions(bench: Bench) -> Iterator[Figure]:
    """Each extension against the plain joint model, and at ten times the n."""
    n, tenfold = bench.size_and_tenfold(20_000)
    plain = bench.in_process("fit", "joint", n)
    for problem in bench.chosen(EXTENSIONS):
        run = bench.in_process("fit", problem, n)
        at_most = 10 if problem == "continuous_time" else 3
        yield time_ratio(f"{problem}, n = {n:,}, against plain", run, plain, at_most)
        large = bench.in_process("fit", problem, tenfold)
        yield figures.tenfold_time(f"{problem}, n = {tenfold:,} against {n:,}", run, large)


def ties(bench: Bench) -> Iterator[Figure]:
    """The default fit with grouped ties against Breslow's, with few ties and with many."""
    n = bench.size(100_000)
    for name in bench.chosen(TIED):
        for problem in (name, f"{name}_in_months"):
            grouped, breslow = (
                bench.in_process("fit", problem, n, f"survival.ties={method}")
                for method in ("grouped", "breslow")
            )
            yield time_ratio(f"{problem}, n = {n:,}", grouped, breslow, at_most=1.3)


def reading(bench: Bench) -> Iterator[Figure]:
    """Reading and checking a clean CSV, against a bare pandas.read_csv."""
    n = bench.size(1_000_000)
    ours, bare = (bench.in_process(task, "cox", n) for task in ("read", "read_csv"))
    yield time_ratio(f"{n:,} rows", ours, bare, at_most=2)


def python(bench: Bench) -> Iterator[Figure]:
    """The default Cox fit of a DataFrame through `semimix.fit`, against lifelines."""
    for n, wanted in ((200, 3), (bench.size(100_000), 30)):
        ours, theirs = (
            bench.in_process("python_fit", "cox", n),
            bench.peer_fit("lifelines", "cox", n),
        )
        yield speed_up(f"n = {n:,}", ours, theirs, at_least=wanted)
