"""Finding the covariate that is constant, or a combination of those before it."""

from collections.abc import Iterator

import numpy as np

from semimix_cli import limits
from semimix_cli.arrays import Floats, Integers
from semimix_cli.terms.design import Design
from semimix_cli.words import listed, quoted

_ROWS_SAMPLED = 20_000
_BLOCK = 50_000
_ROUNDING = 1e-13  # a spread this small, against the values' size, is rounding error
_UNEXPLAINED = 1e-11  # the least share of its variance that earlier columns must leave a column


def design_faults(
    design: Design, n_classes: int, copies: int = 1, strata: Integers | None = None
) -> list[str]:
    """Why a fit with so many `copies` of the coefficients could not estimate them."""
    count = (len(design.names) + len(design.by_class) * (n_classes - 1)) * copies
    faults = redundant_columns(design, strata)
    if count > limits.COEFFICIENTS:
        faults.append(f"{count:,} coefficients are over the limit of {limits.COEFFICIENTS:,}.")
    return faults


def redundant_columns(design: Design, strata: Integers | None = None) -> list[str]:
    """A message for each column whose coefficient cannot be estimated."""
    n_rows = design.values.shape[1]
    if not design.names:
        return []
    # Columns that are independent on some rows are independent on all.
    if n_rows > 2 * _ROWS_SAMPLED:
        some = slice(None, None, n_rows // _ROWS_SAMPLED)
        if not redundant_columns(design.take(some), None if strata is None else strata[some]):
            return []
    return list(_faults(design, strata))


def _scatter(values: Floats, size: Floats, strata: Integers) -> Floats:
    """Cross-products about each stratum's own first row, so that no precision is lost."""
    anchors = np.zeros(strata.max() + 1, np.intp)
    anchors[strata] = np.arange(len(strata))
    scatter = np.zeros((len(values), len(values)))
    for start in range(0, len(strata), _BLOCK):
        rows = slice(start, start + _BLOCK)
        block = (values[:, rows] - values[:, anchors[strata[rows]]]) / size[:, None]
        scatter += block @ block.T
    return scatter


def _faults(design: Design, strata: Integers | None) -> Iterator[str]:
    names, values = design.names, design.values
    low, high = values.min(axis=1), values.max(axis=1)
    size = np.maximum(np.maximum(-low, high), np.finfo(float).tiny)
    groups = np.zeros(values.shape[1], np.intp) if strata is None else strata
    scatter = _scatter(values, size, groups)
    spread = np.sqrt(np.diag(scatter))
    residual = scatter.copy()
    kept: list[int] = []
    for column, name in enumerate(map(quoted, names)):
        if high[column] - low[column] <= _ROUNDING * size[column]:
            yield f"{name} is constant: it is {low[column]:g} on every row in use. Remove it."
        elif spread[column] <= _ROUNDING * np.sqrt(len(groups)) and strata is not None:
            yield f"{name} is constant within each of the strata. Remove it, or the strata."
        elif residual[column, column] <= _UNEXPLAINED * scatter[column, column]:
            correlation = scatter[np.ix_(kept, kept)] / np.outer(spread[kept], spread[kept])
            shares = np.linalg.solve(correlation, scatter[kept, column] / spread[kept])
            partners = np.array(kept)[np.abs(shares) > 1e-4 * spread[column]]
            yield (
                f"{name} is collinear with {listed(names[partner] for partner in partners)}"
                f"{'' if strata is None else ' within the strata'}. Remove one of them"
                f"{', or centre a column that lies far from zero' if ':' in name else ''}."
            )
        else:
            kept.append(column)
            residual -= np.outer(residual[column], residual[column] / residual[column, column])
