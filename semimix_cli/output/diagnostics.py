"""Standard errors by every method, and the regularity conditions."""

from collections.abc import Iterator
from typing import Literal

from semimix_cli.output.result import SCHEMA_VERSION
from semimix_cli.output.table import Cell, Column, Rounded, Table, decimals_for, facts
from semimix_cli.records import Notice, Record, Status
from semimix_cli.words import listed

BaselineKind = Literal["fixed_point", "closed_form", "monotone", "none"]

_CONTRACTION: dict[BaselineKind, str] = {
    "fixed_point": "for the baseline's fixed-point map; the theory needs it below 1",
    "closed_form": "the baseline is profiled out in closed form",
    "monotone": "not defined: a monotone baseline is not fitted as a fixed point",
    "none": "not defined: the model has no step baseline",
}


class Information(Record):
    """The profile information scaled to a unit diagonal."""

    condition_number: float | None  # None when it is singular
    smallest_eigenvalue: float
    weakest: list[str]


class Diagnosis(Record):
    schema_version: int = SCHEMA_VERSION
    status: Status
    se_method: str  # the fit's own
    estimates: dict[str, float | None]
    standard_errors: dict[str, dict[str, float | None]]  # by method, then by parameter
    left_out: dict[str, str]  # why, by method
    information: Information | None
    baseline: BaselineKind
    contraction_rate: float | None
    warnings: list[Notice] = []


def errors_table(found: Diagnosis) -> Table:
    rows: list[list[Cell]] = []
    for name, estimate in found.estimates.items():
        errors = [by_name[name] for by_name in found.standard_errors.values()]
        decimals = decimals_for(min(filter(None, errors), default=0.0) / 5)
        rows.append([name, *(Rounded(value, decimals) for value in (estimate, *errors))])
    columns = [Column("Parameter", "parameter"), Column("Estimate", "estimate", spare=True)]
    columns += [Column(method, f"se_{method}") for method in found.standard_errors]
    notes = [f"The fit reports {found.se_method}."]
    if "plugin" in found.standard_errors:
        notes.append("plugin holds class probabilities fixed, and errs when classes overlap.")
    for reason in dict.fromkeys(found.left_out.values()):
        methods = ", ".join(method for method, why in found.left_out.items() if why == reason)
        notes.append(f"Left out, {reason}: {methods}.")
    return Table("Standard errors by method", columns, rows, notes)


def diagnosis_tables(found: Diagnosis) -> Iterator[Table]:
    if found.standard_errors and found.estimates:
        yield errors_table(found)
    lines: dict[str, str | None] = {}
    if information := found.information:
        number = information.condition_number
        lines["Condition number"] = (
            f"{'infinite' if number is None else format(number, ',.1f')} for the information on "
            f"the correlation scale; smallest eigenvalue {information.smallest_eigenvalue:.2g}"
        )
        lines["Weakest direction"] = listed(information.weakest, most=6) or None
    rate, meaning = found.contraction_rate, _CONTRACTION[found.baseline]
    lines["Contraction rate"] = meaning if rate is None else f"{rate:.3g}, {meaning}"
    yield facts("Regularity", lines)
