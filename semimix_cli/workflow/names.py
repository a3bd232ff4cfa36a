"""From the parameter names that users type to a model's own."""

import difflib
import math
from collections.abc import Iterable, Mapping, Sequence

from semimix_cli.engine.space import Space
from semimix_cli.engine.step import InfeasibleError, project
from semimix_cli.errors import InputError
from semimix_cli.terms.term import Term

_MOST_LISTED = 30


def unknown_name(name: str, known: list[str], where: str) -> str:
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


def expand(
    names: Iterable[str], space: Space, where: str, estimands: Sequence[str] = ()
) -> list[str]:
    """Full names, from full names, groups such as `delta1`, `effects` and `all`, and terms."""
    known, chosen, problems = [*space.quantities, *estimands], [], []
    for name in names:
        group = [full for full in known if full.startswith(name + ".")] or _of_term(name, space)
        if name in known:
            chosen.append(name)
        elif name in ("all", "effects"):
            chosen += known if name == "all" else [*effects(space), *estimands]
        elif group:
            chosen += group
        else:
            problems.append(unknown_name(name, known, where))
    if problems:
        raise InputError(*problems)
    return list(dict.fromkeys(chosen))


def check_values(values: Mapping[str, float], space: Space, where: str) -> None:
    """Refuse values that the parameters cannot take, alone or together."""
    problems = []
    for name, value in values.items():
        if (quantity := space.quantities.get(name)) is None:
            problems.append(unknown_name(name, list(space.quantities), where))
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


def resampled_only(names: list[str], estimands: Sequence[str], are_named: bool) -> list[str]:
    """The names that a bootstrap can serve. If the user chose others, that is refused."""
    if are_named and (averages := [name for name in names if name in estimands]):
        raise InputError(
            f"{averages[0]} is an average over the subjects, and has no bootstrap or calibrated "
            "interval. Use --method profile."
        )
    return [name for name in names if name not in estimands]
