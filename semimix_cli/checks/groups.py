"""Groups of rows, within which what was observed is compared with what was fitted."""

from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.terms.design import Coding, Design

_MOST_LEVELS = 6  # of a covariate whose levels each get a curve
BY_PROBABILITY = "Each subject counts towards a class by their probability of belonging to it."


@dataclass(frozen=True, eq=False)
class Groups:
    names: list[str]
    members: Floats  # (n_groups, n_rows): how far each row belongs to each group
    n_classes: int = 0  # so many of the first groups are the latent classes

    @staticmethod
    def of_codes(names: list[str], codes: Integers) -> Groups:
        """Those that are empty are left out."""
        used = np.unique(codes)
        return Groups([names[code] for code in used], (codes == used[:, None]).astype(float))


def quantile_codes(values: Floats, count: int) -> Integers:
    """Groups from 0, as equal in size as ties allow."""
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) <= count:
        return codes
    cuts = np.quantile(values, np.arange(1, count) / count, method="inverted_cdf")
    return np.unique(np.searchsorted(cuts, values), return_inverse=True)[1]


def by_rank(values: Floats, what: str) -> Groups:
    """Thirds, or fewer groups where there are fewer values."""
    codes = quantile_codes(values.round(9), 3)
    ranks = [[], ["Lower", "Higher"], ["Lower", "Middle", "Higher"]][codes.max()]
    return Groups.of_codes([f"{rank} {what}" for rank in ranks] or ["All"], codes)


def ratio(totals: Floats, weights: Floats) -> Floats:
    """NaN where there is no weight."""
    return totals / np.where(weights > 0, weights, np.nan)


def by_factor(columns: list[str], coding: Coding, design: Design) -> tuple[str, Groups] | None:
    """The first of these columns that has a few levels in the design, with its groups."""
    for name, values in zip(design.names, design.values, strict=True):
        for column, levels in coding.categories.items():
            names = [f"{column}.{level}" for level in levels[1:]]
            is_few = column in columns and len(levels) <= _MOST_LEVELS
            if name in names and is_few and set(names) <= set(design.names):
                indicators = design.values[list(map(design.names.index, names))]
                codes = (np.arange(1, len(levels)) @ indicators).astype(int)
                return column, Groups.of_codes(levels, codes)
        if name in columns and ((values == 0) | (values == 1)).all():
            return name, Groups.of_codes([f"{name} = 0", f"{name} = 1"], values.astype(int))
    return None
