"""The profile likelihood of one parameter, or of two."""

from typing import Literal

from semimix_cli.output.csv_text import Columns
from semimix_cli.output.result import SCHEMA_VERSION, Interval, LimitKind, Status
from semimix_cli.records import Notice, Record


class ProfilePoints(Record):
    schema_version: int = SCHEMA_VERSION
    status: Status
    loglik: float  # at the maximum
    level: float
    cutoff: float
    se_method: str
    # At each point, twice the fall of the profile: None where it is impossible or was not reached.
    statistic: list[float | None]
    quadratic: list[float | None]  # Wald's statistic there
    warnings: list[Notice] = []


class ProfileCurve(ProfilePoints):
    parameter: str
    estimate: float | None
    infinite: Literal["+", "-"] | None
    lr_ci: Interval
    lr_limits: tuple[LimitKind, LimitKind]
    wald_ci: Interval | None
    value: list[float]

    def columns(self) -> Columns:
        return {"value": self.value, "statistic": self.statistic, "quadratic": self.quadratic}


class ProfileRegion(ProfilePoints):
    """The points of the grid are listed with the first parameter changing fastest."""

    parameters: tuple[str, str]
    estimates: tuple[float | None, float | None]
    grid: tuple[list[float], list[float]]

    def columns(self) -> Columns:
        across, up = self.grid
        return {
            self.parameters[0]: across * len(up),
            self.parameters[1]: [value for value in up for _ in across],
            "statistic": self.statistic,
            "quadratic": self.quadratic,
        }
