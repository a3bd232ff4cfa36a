"""A term of a list of covariates, parsed once."""

from __future__ import annotations

from collections.abc import Iterable


class Term(str):
    """`age`, or an interaction such as `arm:age`. As text it is the term's own spelling."""

    columns: tuple[str, ...]

    def __new__(cls, text: str) -> Term:
        columns = tuple(column.strip() for column in text.split(":"))
        term = super().__new__(cls, ":".join(columns))
        term.columns = columns
        return term

    @property
    def is_interaction(self) -> bool:
        return len(self.columns) > 1


def columns_in(terms: Iterable[Term]) -> list[str]:
    """The columns that the terms use, each once."""
    return list(dict.fromkeys(column for term in terms for column in term.columns))
