"""A term of a list of covariates, parsed once."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_FUNCTION = re.compile(r"(log|sqrt|spline)\s*\((.*)\)")


class Factor(NamedTuple):
    """A column, or a function of one. Backticks quote a column whose name looks like a function."""

    column: str
    function: str = ""
    df: int = 0  # of a spline; zero if it is not stated

    @staticmethod
    def parse(text: str) -> Factor:
        if text[:1] == text[-1:] == "`" and _FUNCTION.fullmatch(text[1:-1]):
            return Factor(text[1:-1])
        if not (found := _FUNCTION.fullmatch(text)):
            return Factor(text)
        function, (column, _, df) = found[1], found[2].rpartition(",")
        if function == "spline" and df.strip().isdecimal():
            return Factor(column.strip(), function, int(df))
        return Factor(found[2].strip(), function)

    @property
    def name(self) -> str:
        """As parameters have it."""
        df = f", {self.df}" if self.df else ""
        return f"{self.function}({self.column}{df})" if self.function else self.column

    @property
    def spelling(self) -> str:
        is_quoted = not self.function and _FUNCTION.fullmatch(self.column)
        return f"`{self.column}`" if is_quoted else self.name


class Term(str):
    """`age`, `log(nodes)`, or an interaction such as `arm:age`. As text it is its own spelling."""

    factors: tuple[Factor, ...]

    def __new__(cls, text: str) -> Term:
        factors = tuple(Factor.parse(part.strip()) for part in text.split(":"))
        term = super().__new__(cls, ":".join(factor.spelling for factor in factors))
        term.factors = factors
        return term

    @staticmethod
    def of_column(column: str) -> Term:
        return Term(":".join(Factor(part).spelling for part in column.split(":")))

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(factor.column for factor in self.factors)

    @property
    def is_interaction(self) -> bool:
        return len(self.factors) > 1

    def is_straight_in(self, column: str | None) -> bool:
        own = [factor for factor in self.factors if factor.column == column]
        return len(own) < 2 and not any(factor.function for factor in own)


def columns_in(terms: Iterable[Term]) -> list[str]:
    """The columns that the terms use, each once."""
    return list(dict.fromkeys(column for term in terms for column in term.columns))


def functions_in(terms: Iterable[Term]) -> list[Factor]:
    return list(dict.fromkeys(f for term in terms for f in term.factors if f.function))
