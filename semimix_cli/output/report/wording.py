"""Effects in words, for a reader who has not seen the parameters' names."""

import re
from collections.abc import Collection, Iterable

from semimix_cli.terms.covariates import Covariate
from semimix_cli.terms.design import Coding


def _in_words(covariate: Covariate, coding: Coding, columns: Collection[str]) -> str:
    """A level is set against the reference, unless the reference has a coefficient too."""
    factors, effects, groups = covariate.source.split(":"), [], []
    levels = {f"{c}.{level}": (c, level) for c, own in coding.categories.items() for level in own}
    for index, factor in enumerate(factors):
        if factor not in levels:
            effects.append(factor)
            continue
        column, level = levels[factor]
        reference = coding.categories[column][0]
        if ":".join([*factors[:index], f"{column}.{reference}", *factors[index + 1 :]]) in columns:
            groups.append(f"{column} {level}")
        else:
            effects.append(f"{column}: {level} against {reference}")
    when = re.sub("^(to|after|at)", r"\1 time ", covariate.name[len(covariate.source) + 1 :])
    within = groups and f"in {' and '.join(groups)}"
    return ", ".join(filter(None, [" × ".join(effects), within or "", when]))


def effects_in_words(
    names: Iterable[str], covariates: list[Covariate], coding: Coding
) -> dict[str, str]:
    """For those of the names that end in a covariate's. What comes before it stays, in brackets."""
    columns, words = {covariate.source for covariate in covariates}, {}
    for name in names:
        if ending := [c for c in covariates if name.endswith(f".{c.name}")]:
            covariate = max(ending, key=lambda c: len(c.name))
            prefix = name.removesuffix(f".{covariate.name}")
            words[name] = _in_words(covariate, coding, columns), prefix
    is_plain = len({prefix for _, prefix in words.values()}) == 1
    return {
        name: text if is_plain else f"{text} ({prefix})" for name, (text, prefix) in words.items()
    }
