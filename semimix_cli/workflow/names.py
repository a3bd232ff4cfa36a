"""From the parameter names that users type to a model's own."""

from __future__ import annotations

import difflib
import math
from collections.abc import Iterable, Mapping

from semimix_cli.engine.space import Space
from semimix_cli.engine.step import InfeasibleError, project
from semimix_cli.errors import InputError
from semimix_cli.terms.term import Term

_MOST_LISTED = 30


def _unknown_name(name: str, space: Space, where: str) -> str:
    known = list(space.quantities)
    near = difflib.get_close_matches(name, known, n=1)
    listed = ", ".join(known[:_MOST_LISTED]) + (", ..." if len(known) > _MOST_LISTED else "")
    hint = f" Did you mean {near[0]}?" if near else ""
    return f"{where}: the model has no parameter {name!r}.{hint} It has: {listed or 'none'}."


def effects(space: Space) -> list[str]:
    return [name for name, quantity in space.quantities.items() if quantity.is_effect]


def _of_term(text: str, space: Space) -> list[str]:
    """The coefficients of a term, in every part or after a prefix, as in `beta.arm:sex`."""
    ways = [
        ("", text),
        *((text[: dot + 1], text[dot + 1 :]) for dot, c in enumerate(text) if c == "."),
    ]
    return [
        name
        for name, quantity in space.quantities.items()
        if any(
            quantity.term == Term(term) != "" and name.startswith(prefix) for prefix, term in ways
        )
    ]


def expand(names: Iterable[str], space: Space, where: str) -> list[str]:
    """Full names, from full names, groups such as `delta1`, `effects` and `all`, and terms."""
    chosen, problems = [], []
    for name in names:
        group = [known for known in space.quantities if known.startswith(name + ".")] or _of_term(
            name, space
        )
        if name in space.quantities:
            chosen.append(name)
        elif name in ("all", "effects"):
            chosen += space.quantities if name == "all" else effects(space)
        elif group:
            chosen += group
        else:
            problems.append(_unknown_name(name, space, where))
    if problems:
        raise InputError(*problems)
    return list(dict.fromkeys(chosen))


def check_values(values: Mapping[str, float], space: Space, where: str) -> None:
    """Refuse values that the parameters cannot take, alone or together."""
    problems = []
    for name, value in values.items():
        if (quantity := space.quantities.get(name)) is None:
            problems.append(_unknown_name(name, space, where))
        elif not quantity.lower <= quantity.working(value) <= quantity.upper:
            low, high = quantity.shown_range
            allowed = f"at least {low:g}" if math.isinf(high) else f"between {low:g} and {high:g}"
            problems.append(f"{where}: {name} cannot be {value:g}. Give a value {allowed}.")
    if problems:
        raise InputError(*problems)
    try:
        project(space.initial, space.region(values))
    except InfeasibleError:
        stated = ", ".join(f"{name} = {value:g}" for name, value in values.items())
        raise InputError(
            f"{where}: the model cannot have {stated}. Scores (phi) and traits (theta) must "
            "rise, shares must add up to 1, and without items the shares must fall."
        ) from None
