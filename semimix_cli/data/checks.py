"""What the rows in use must offer for the model to be estimable."""

from collections.abc import Iterator

import numpy as np

from semimix_cli.data.dataset import Dataset, Design, Items, Response, Survival
from semimix_cli.data.rank import redundant_columns
from semimix_cli.spec import limits
from semimix_cli.spec.schema import Spec, SurvivalSpec
from semimix_cli.spec.words import listed, quoted

_LEAST_SMOOTH_VALUES = 4


def obstacles(spec: Spec, dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Each obstacle to a fit, after the spec key that it concerns."""
    if dataset.n_rows < spec.classes:
        yield "classes", f"{spec.classes} classes need more than {dataset.n_rows} subjects."
    if dataset.cluster is not None and not dataset.cluster.any():
        yield "survival.cluster", "every row in use is in one cluster. Remove the key."
    if spec.survival and dataset.survival:
        survival = dataset.survival
        yield from (("survival", fault) for fault in _events(spec.survival, survival))
        copies = max(len(survival.causes), 1)
        yield from _design("survival", survival.design, spec.classes, copies, survival.strata)
    if dataset.items:
        yield from _answers(dataset.items)
        if len(dataset.items.subject):
            yield from _design("items", dataset.items.design, spec.classes)
    if spec.response and dataset.response:
        yield from _response(spec.response.column, dataset.response)
    yield from _design("membership", dataset.membership, 1, max(spec.classes - 1, 1))


def _design(
    section: str, design: Design, classes: int, copies: int = 1, strata: np.ndarray | None = None
) -> Iterator[tuple[str, str]]:
    count = (len(design.names) + len(design.by_class) * (classes - 1)) * copies
    faults = redundant_columns(design, strata)
    if count > limits.COEFFICIENTS:
        faults.append(f"{count:,} coefficients are over the limit of {limits.COEFFICIENTS:,}.")
    return ((f"{section}.covariates", fault) for fault in faults)


def _events(spec: SurvivalSpec, survival: Survival) -> Iterator[str]:
    column = quoted(spec.event or spec.right)
    counts = np.bincount(survival.event, minlength=max(len(survival.causes), 1) + 1)
    if not counts[1:].any():
        hint = (
            f" The events are declared as {listed(spec.event_values)}." if spec.event_values else ""
        )
        yield f"no row in use has an event in column {column}. Check the column's coding.{hint}"
    elif absent := [cause for cause, n in zip(survival.causes, counts[1:], strict=False) if not n]:
        yield f"no row in use has {listed(absent)} in column {column}. Remove it from causes."
    elif survival.censoring == "current_status" and not counts[0]:
        yield f"every row has had the event in column {column}, which says nothing about when."


def _answers(items: Items) -> Iterator[tuple[str, str]]:
    for scale in items.scales:
        prefix = f"items.scales.{scale.name}" if scale.name else "items"
        highest = scale.answers.max(axis=1, initial=-1)
        if silent := [item for item, top in zip(scale.items, highest, strict=True) if top < 0]:
            yield f"{prefix}.columns", f"nobody in use answered {listed(silent)}. Remove it."
        unused = [
            level
            for position, level in enumerate(scale.levels)
            if not any((answers == position).any() for answers in scale.answers)
        ]
        if unused and len(silent) < len(scale.items):
            yield f"{prefix}.levels", f"nobody in use answered {listed(unused)}. Remove the level."


def _response(column: str, response: Response) -> Iterator[tuple[str, str]]:
    if response.outcome.min() == response.outcome.max():
        yield "response", f"{quoted(column)} has one outcome on every row. Check its coding."
    for name, values in zip(response.smooth.names, response.smooth.values, strict=True):
        if all(len(np.unique(part)) < _LEAST_SMOOTH_VALUES for part in (values[:999], values)):
            yield (
                "response.smooth",
                f"{quoted(name)} has fewer than {_LEAST_SMOOTH_VALUES} distinct values. Move it "
                "to the covariates.",
            )
    linear, smooth = response.design, response.smooth
    both = Design(linear.names + smooth.names, np.concatenate([linear.values, smooth.values]))
    yield from _design("response", both, 1)
