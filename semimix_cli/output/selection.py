"""The result of `select`, and its tables."""

from semimix_cli.data.provenance import Provenance
from semimix_cli.output.result import SCHEMA_VERSION
from semimix_cli.output.table import Cell, Column, PValue, Rounded, Table, facts
from semimix_cli.records import Notice, Record, Status, Ties
from semimix_cli.words import counted

CRITERIA = {"aic": "AIC", "bic": "BIC", "sabic": "SABIC", "icl": "ICL"}


class BootstrapTest(Record):
    """Of one class fewer against this many, on data drawn from the smaller fit."""

    statistic: float
    p_value: float | None  # among the draws that gave a statistic
    mc_error: float | None
    p_value_at_most: float  # with each failed draw counted as extreme
    draws: int
    failed: int


class Candidate(Record):
    classes: int
    status: Status
    loglik: float
    n_parameters: float
    aic: float
    bic: float
    sabic: float
    icl: float
    entropy: float | None
    smallest_share: float
    smallest_size: float  # subjects whose most probable class it is
    starts_tried: int
    starts_at_best: int
    bootstrap: BootstrapTest | None = None


class Selection(Record):
    schema_version: int = SCHEMA_VERSION
    model: str
    n_subjects: int
    loglik_kind: str = "full"
    ties: Ties | None = None
    fits: list[Candidate]
    best: dict[str, int | None]  # by criterion, among the fits that converged and are identified
    seed: int
    data: Provenance
    warnings: list[Notice] = []


def selection_columns(selection: Selection) -> dict[str, list[Cell]]:
    own = [name for name in Candidate.model_fields if name != "bootstrap"]
    columns = {name: [getattr(fit, name) for fit in selection.fits] for name in own}
    if any(fit.bootstrap for fit in selection.fits):
        for name in BootstrapTest.model_fields:
            tests = (fit.bootstrap for fit in selection.fits)
            columns[f"bootstrap_{name}"] = [getattr(test, name, None) for test in tests]
    return columns


def selection_header(selection: Selection, name: str) -> Table:
    values = {"Spec": name, "Data": counted(selection.n_subjects, "subjects")}
    title = f"Number of classes in the {selection.model} model"
    return facts(title, {**values, "Ties": selection.ties})


def selection_tables(selection: Selection) -> list[Table]:
    fits = selection.fits
    lowest = (f"{CRITERIA[key]} at {best}" for key, best in selection.best.items() if best)
    tables = [
        Table(
            "Criteria",
            [Column(t) for t in ("Classes", "Log-likelihood", "Parameters", *CRITERIA.values())],
            [
                (
                    fit.classes,
                    Rounded(fit.loglik, 2),
                    round(fit.n_parameters),
                    *(Rounded(getattr(fit, key), 1) for key in CRITERIA),
                )
                for fit in fits
            ],
            [f"Lowest among the usable fits: {', '.join(lowest) or 'there are none'}."],
        ),
        Table(
            "Classes",
            [
                Column(t)
                for t in ("Classes", "Status", "Entropy", "Smallest class", "Starts at best")
            ],
            [
                (
                    fit.classes,
                    fit.status,
                    Rounded(fit.entropy, 2),
                    f"{fit.smallest_share:.1%} ({fit.smallest_size:,.0f} assigned)",
                    f"{fit.starts_at_best} of {fit.starts_tried}",
                )
                for fit in fits
            ],
        ),
    ]
    tests: list[list[Cell]] = [
        [
            f"{fit.classes - 1} vs {fit.classes}",
            Rounded(test.statistic, 2),
            PValue(test.p_value),
            Rounded(test.mc_error, 3),
            test.draws,
            test.failed,
        ]
        for fit in fits
        if (test := fit.bootstrap)
    ]
    if tests:
        titles = ("Classes", "Statistic", "p", "Monte Carlo error", "Draws", "Failed")
        note = "A small p favours the larger number. It cannot be below 1 / (draws + 1)."
        tables.append(Table("Bootstrap LR tests", [Column(t) for t in titles], tests, [note]))
    return tables
