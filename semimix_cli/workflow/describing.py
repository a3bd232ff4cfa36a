"""Describe the classes of a fit by columns of its subjects."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.chi_square import normal_limit
from semimix_cli.data.covariates import Variable
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.loading import load_columns
from semimix_cli.errors import InputError
from semimix_cli.inference.class_means import ClassMeans, class_means
from semimix_cli.output.class_description import ClassDescription, ClassMean, MembershipOdds
from semimix_cli.terms.labels import Labels, in_order
from semimix_cli.terms.term import columns_in
from semimix_cli.words import counted, listed, quoted
from semimix_cli.workflow.fitted import Fitted

_FEWEST = 10  # known values for each class


def _as_numbers(variable: Variable) -> tuple[list[str | None], Floats]:
    """A row for each level of a category."""
    if not isinstance(variable, Labels):
        return [None], variable[None]
    levels = variable.used() if variable.is_ordered else in_order(variable.used())
    codes = variable.recoded(levels)
    return [*levels], np.where(codes < 0, np.nan, codes == np.arange(len(levels))[:, None])


def _priors(dataset: Dataset) -> Floats:
    """What moves a subject's class probabilities before any outcome is seen: (q, n)."""
    entry = dataset.follow_up.entry if dataset.follow_up else None
    return np.vstack([dataset.membership.values, *([] if entry is None else [entry])])


def _rows(
    name: str,
    levels: list[str | None],
    n: int,
    found: ClassMeans,
    classes: list[str],
    reference: int,
    z: float,
) -> Iterator[ClassMean]:
    test, (gaps, covariance) = found.equality(), found.contrasts(reference)
    errors, gap_errors = (
        np.sqrt(np.diag(each).clip(0)).reshape(gaps.shape)
        for each in (found.covariance, covariance)
    )
    for place in np.ndindex(gaps.shape):
        level, sides = levels[place[0]], z * np.array([0, -1, 1])
        mean = found.means[place] + sides * errors[place]
        gap = gaps[place] + sides * gap_errors[place]
        if level is not None:
            mean, gap = mean.clip(0, 1), gap.clip(-1, 1)
        is_reference = place[1] == reference
        yield ClassMean(
            column=name,
            level=level,
            latent_class=classes[place[1]],
            n=n,
            estimate=mean[0],
            se=float(errors[place]),
            lower=mean[1],
            upper=mean[2],
            difference=None if is_reference else gap[0],
            difference_se=None if is_reference else float(gap_errors[place]),
            difference_lower=None if is_reference else gap[1],
            difference_upper=None if is_reference else gap[2],
            statistic=test.statistic,
            df=test.df,
            p_value=test.p_value,
        )


def _membership(fitted: Fitted, reference: int, z: float) -> Iterator[MembershipOdds]:
    classes, result = fitted.model.structure.blueprint.classes, fitted.result
    if result.covariance is None or classes.names:
        return
    matrix, names = np.array(result.covariance.matrix, float), result.covariance.names
    for covariate, (index, label) in product(classes.covariates, enumerate(classes.labels)):
        own = {
            f"membership.{k + 1}.{covariate.name}": sign
            for k, sign in ((index, 1), (reference, -1))
            if k
        }
        if index == reference or not set(own) <= set(names):
            continue
        places, signs = list(map(names.index, own)), np.array(list(own.values()))
        value = signs @ np.array([result.parameters[name].estimate for name in own], float)
        error = np.sqrt(signs @ matrix[np.ix_(places, places)] @ signs)
        estimate, lower, upper = np.exp(value + z * error * np.array([0, -1, 1]))
        yield MembershipOdds(
            covariate=covariate.name,
            latent_class=label,
            estimate=estimate,
            lower=lower,
            upper=upper,
        )


def describe_classes(
    fitted: Fitted, columns: Sequence[str], reference: str | None
) -> ClassDescription:
    """Left out, the columns are the model's covariates and the reference is the first class."""
    spec, loaded, level = fitted.spec, fitted.loaded, fitted.result.level
    classes = fitted.model.structure.blueprint.classes.labels
    if len(classes) < 2:
        raise InputError("This fit has one class, so there are no classes to describe.")
    if (reference := reference or classes[0]) not in classes:
        raise InputError(
            f"--reference: there is no class {quoted(reference)}. Choose from {listed(classes)}."
        )
    variables = load_columns(spec, loaded, columns) if columns else loaded.cohort.columns
    numbers = {name: _as_numbers(variable) for name, variable in variables.items()}
    known = {
        name: int((~np.isnan(values)).any(axis=0).sum()) for name, (_, values) in numbers.items()
    }
    for name in columns:
        if known[name] < _FEWEST * len(classes):
            raise InputError(
                f"--describe: {quoted(name)} has {counted(known[name], 'values')}, too few for "
                "the classes."
            )
    # The class probabilities already say how the classes differ in these. Any other covariate the
    # model takes to be alike in all classes, which would hide a difference.
    modelled = set(columns_in(spec.membership_terms))
    modelled.update(*(section.subject_columns for section in spec.outcomes))
    covariates = _priors(fitted.model.dataset)
    questions = [
        (values, values if name in modelled else covariates)
        for name, (_, values) in numbers.items()
    ]
    found = class_means(fitted.fit, questions) if questions else []
    index, z = classes.index(reference), normal_limit(level, fitted.fit.few_clusters)
    means = [
        row
        for (name, (levels, _)), own in zip(numbers.items(), found, strict=True)
        for row in _rows(name, levels, known[name], own, classes, index, z)
    ]
    return ClassDescription(
        reference=reference,
        level=level,
        means=means,
        membership=list(_membership(fitted, index, z)),
    )
