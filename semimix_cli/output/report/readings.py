"""How to read each residual check, and each group of parameters."""

from semimix_cli.output.report.checks import BORDERLINE_LEVEL, FLAG_LEVEL

INTRODUCTION = (
    "Each check is a family of score tests that allow for the estimated parameters. A test is "
    f"flagged when its p-value, after Holm's adjustment in the family, is below {FLAG_LEVEL}, "
    f"and is borderline below {BORDERLINE_LEVEL}. "
    "In a large study a departure too small to matter can be flagged, so look at its size as well. "
    "A test is not made where it would rest on a handful of events or answers, or where the fit "
    "leaves nothing to test."
)

ITEM_FIT = (
    "item_fit",
    "Item fit",
    "Each item's counts by level, and its mean answer along the trait, are compared with the "
    "fit. A flagged item does not follow the trait as fitted: it may need a scale of its "
    "own, or the model another term. "
    "A mean square above 1 marks an item that is noisier than the model expects. A flagged "
    "change over visits calls for the visit's time among the covariates of the items.",
)

BETWEEN_ITEMS = (
    "between_items",
    "Dependence between items",
    "The model takes the answers at one visit to be independent within a class, so these "
    "correlations of residuals should be near 0. A flagged pair shares something that the "
    "classes do not explain; when many are flagged, more classes may be needed. Dependence "
    "makes membership look more certain than it is, and calls for robust intervals.",
)

BETWEEN_VISITS = (
    "between_visits",
    "Dependence between visits",
    "The model takes a subject's visits to be independent within a class, so the correlation "
    "of residuals from one visit to the next should be near 0. A flagged positive value means "
    "that subjects differ in ways that the classes do not capture, which calls for "
    "robust intervals.",
)

CALIBRATION = (
    "calibration",
    "Calibration",
    "The test adds the square and the cube of the fitted logit to the model. When it is flagged, "
    "the probabilities are too high in some range and too low in another: look for a missing "
    "interaction, or a linear term that should be smooth.",
)


_CLASSES = " The residuals are weighted by the class probabilities."


def proportionality(link: str, has_classes: bool) -> tuple[str, str, str]:
    return (
        "proportionality",
        f"Proportional {link}",
        "Each test asks whether an effect drifts over follow-up, from its Schoenfeld residuals. "
        "The ratio of a flagged term is an average over time; for a covariate, consider strata."
        + has_classes
        * _CLASSES,
    )


_PARAMETERS = {
    "delta0": "the log hazard ratio for one unit of the trait",
    "delta1": "a covariate's log hazard ratio",
    "beta": "the logarithm of a covariate's ratio",
    "log_hr": "the logarithm of a class's ratio against class 1",
    "pi": "a class's share",
    "membership": "log odds of a class against class 1",
    "incidence": "log odds of being susceptible",
    "theta": "a class's trait, which is 0 in class 1",
    "effect": "a covariate's shift of the trait",
    "loading": "how a scale follows the trait, which is 1 for the first",
    "a": "a level's intercept",
    "phi": "a level's score, from 0 for the first to 1 for the last",
    "b": "an item's location, which is 0 for a scale's first",
}


def parameter_key(names: list[str]) -> list[str]:
    """What these parameters mean, for a reader who has not seen the manual."""
    groups = dict.fromkeys(name.partition(".")[0] for name in names)
    meanings = [f"{group}: {_PARAMETERS[group]}" for group in groups if group in _PARAMETERS]
    return ["; ".join(meanings) + "."] if meanings else []
