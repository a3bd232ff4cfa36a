"""Which covariates are categories, and with which levels."""

from collections.abc import Mapping

from semimix_cli.errors import InputError
from semimix_cli.spec.schema import CategoricalSpec
from semimix_cli.terms.design import Columns
from semimix_cli.terms.labels import UNKNOWN, Labels, as_labels, in_order, positions_in
from semimix_cli.words import listed, quoted, tidy


def choose_categories(
    columns: Columns, declared: Mapping[str, CategoricalSpec]
) -> dict[str, list[str]]:
    """The levels of each column that is declared categorical or holds words, reference first."""
    categories, problems = {}, []
    for name, column in columns.items():
        if not (isinstance(column, Labels) or name in declared or column.dtype.kind in "OSUT"):
            continue
        options = declared.get(name, CategoricalSpec())
        used = (labels := as_labels(column)).used()
        levels = [tidy(level) for level in options.levels or []]
        levels = levels or (list(used) if labels.is_ordered else in_order(used))
        seen = set(positions_in(levels, used))
        if unused := [level for position, level in enumerate(levels) if position not in seen]:
            problems.append(
                f"categorical.{name}.levels lists {listed(unused)}, which no row in use has. "
                "Remove it."
            )
        if options.reference is not None:
            [position] = positions_in(levels, [options.reference])
            if position == UNKNOWN:
                problems.append(
                    f"categorical.{name}.reference is {quoted(options.reference)}, which no row "
                    f"in use has. Choose from {listed(levels)}."
                )
            else:
                levels.insert(0, levels.pop(position))
        if len(levels) < 2:
            problems.append(
                f"Covariate {quoted(name)} is constant: every row in use has {listed(levels)}. "
                "Remove it from the covariates."
            )
        categories[name] = levels
    if problems:
        raise InputError(*problems)
    return categories
