"""The result of a test."""

from typing import Literal

from semimix_cli.output.result import SCHEMA_VERSION
from semimix_cli.output.table import Cell, Column, PValue, Rounded, Table, decimals_for
from semimix_cli.records import Notice, Record, Status

Kind = Literal["likelihood_ratio", "wald", "robust_wald", "score"]

_TITLES: dict[Kind, str] = {
    "likelihood_ratio": "Likelihood-ratio test",
    "score": "Score test",
    "wald": "Wald test",
    "robust_wald": "Robust Wald test",
}


class Hypothesis(Record):
    """Without a statistic when the fit has failed."""

    schema_version: int = SCHEMA_VERSION
    status: Status
    test: Kind
    null: dict[str, float]
    estimates: dict[str, float | None]
    statistic: float | None = None
    df: int | float | None = None  # a fraction only for a scaled test of several values
    scale: float | None = None  # what twice the fall in the log-likelihood was divided by
    p_value: float | None = None
    loglik: float | None
    null_loglik: float | None = None
    se_method: str | None = None  # of a Wald test
    warnings: list[Notice] = []


def hypothesis_columns(found: Hypothesis) -> dict[str, list[Cell]]:
    null = "; ".join(f"{name}={value!r}" for name, value in found.null.items())
    fields = ("test", "statistic", "df", "p_value", "loglik", "null_loglik")
    return {"null": [null], **{field: [getattr(found, field)] for field in fields}}


def hypothesis_tables(found: Hypothesis) -> list[Table]:
    if found.statistic is None:
        return []
    values: list[list[Cell]] = []
    for name, value in found.null.items():
        estimate = found.estimates[name]
        decimals = decimals_for(min(abs(estimate or value), 1))
        values.append([name, Rounded(estimate, decimals), f"{value:.12g}"])
    note = f"Not a likelihood-ratio test: it uses the {found.se_method} standard errors."
    if found.null_loglik is not None:
        note = f"Log-likelihood {found.loglik:.3f}, and {found.null_loglik:.3f} under the null."
    if found.scale is not None:
        note += f" The statistic is scaled for its whole variance: divided by {found.scale:.4g}."
    return [
        Table("Hypothesis", [Column("Parameter"), Column("Estimate"), Column("Null")], values),
        Table(
            _TITLES[found.test],
            [Column("Chi-square"), Column("df"), Column("p")],
            [[Rounded(found.statistic, 3), found.df, PValue(found.p_value)]],
            [note],
        ),
    ]
