"""A study for each kind of marker and each way of joining it to survival."""

import numpy as np
from studies import FOLLOW_UP, MOOD, Study, draw, draw_visits

# By family, a draw for each predictor. A new family needs only its line here.
FAMILIES = {
    "binary": lambda random, eta: 1.0 * (random.logistic(size=len(eta)) < 1.5 * eta),
    "count": lambda random, eta: 1.0 * random.poisson(np.exp(0.5 + 0.4 * eta)),
}


def draw_markers(n=150, seed=1, gap=0.0, slope_sd=0.4, decimals=6, n_visits=4, noise=1.0):
    """Subjects whose own level raises the hazard. Each marker is missing at some visits."""
    random, subjects = np.random.default_rng(seed), draw(n, seed)[0]
    latent = random.random(n) < 0.4
    level, slope, other, trait = random.normal(size=(4, n)) * np.c_[[1, slope_sd, 1, 1]]
    other, trait = 0.5 * level + other, 0.6 * level + 1.2 * trait
    eta = 0.5 * level + 0.5 * slope - 0.3 * other - 0.4 * subjects.arm + 0.25 * gap * latent
    onset, end = 2 * random.exponential(size=n) * np.exp(-eta), random.uniform(1, 4, n)
    time = np.ceil(np.minimum(onset, end) * 10**decimals) / 10**decimals
    subjects = subjects.assign(
        time=time,
        event=1 * (onset <= end),
        cause=np.where(onset <= end, random.choice(["a", "b"], n), "censored"),
        entry=np.floor(time * random.uniform(-1, 0.9, n).clip(0) * 100) / 100,
    )
    visits = draw_visits(random, subjects, trait + gap * latent, n_visits)
    own, month = visits.id.to_numpy(), visits.month.to_numpy()
    mean = level[own] + gap * latent[own] + (slope[own] + 0.2 + 0.1 * gap * latent[own]) * month
    errors = noise * random.normal(size=(2, len(own)))
    columns = {
        "lab": 50 + 10 * (mean + errors[0]),
        "skewed": np.exp(0.4 * (mean + errors[0])),
        "other": other[own] + errors[1],
    }
    columns |= {name: family(random, other[own]) for name, family in FAMILIES.items()}
    for name, values in columns.items():
        visits[name] = np.where(random.random(len(own)) < 0.1, np.nan, values)
    return subjects, visits


def marker_study(data, columns, survival=None, classes=1, items=None, **options):
    clock = {"data": "visits.csv", "time": "month"}
    keys = {"model": "mixed", "classes": classes, "id": "id", "inference": {"profile": "none"}}
    if survival is not None:
        clock |= {"after_event": "keep"} | ({"time_origin": "entry"} if "entry" in survival else {})
        keys |= {"model": "joint", "survival": RIGHT | {"covariates": ["arm"]} | survival}
    if items is not None:
        keys["items"] = clock | MOOD | items
    markers = {"columns": columns, "covariates": ["month", "arm"]} | options
    return Study(keys | {"markers": clock | markers}, *data)


RIGHT, CAUSES = FOLLOW_UP["right"], FOLLOW_UP["causes"]
PLAIN, TIED = draw_markers(200), draw_markers(200, decimals=1)
TWO = draw_markers(200, gap=4.0, slope_sd=0.0)
LEVEL = {"random": ["intercept"]}
PAIR = {"lab": {}, "other": LEVEL | {"covariates": ["x"]}}
CURRENT, BY_MONTH = {"association": "current"}, {"classes": 2, "by_class": ["month"]}

MARKER_STUDIES = {
    "mixed": marker_study(PLAIN, ["lab"]),
    "mixed_pair": marker_study(PLAIN, PAIR),
    "mixed_log": marker_study(PLAIN, ["skewed"], transform="log"),
    "mixed_sqrt": marker_study(PLAIN, ["skewed"], transform="sqrt", **LEVEL),
    "mixed_spline": marker_study(PLAIN, {"skewed": {"transform": "spline"}, "other": {}}, **LEVEL),
    "growth": marker_study(TWO, ["lab"], **LEVEL, **BY_MONTH).setting(
        membership={"covariates": ["x"]}
    ),
    "growth_alone": marker_study(TWO, ["lab"], random="none", **BY_MONTH),
    "marker_shared": marker_study(PLAIN, PAIR, {"sampling_weights": "weight"}),
    "marker_shared_entry_causes": marker_study(TIED, PAIR, CAUSES | {"entry": "entry"}),
    "marker_shared_classes": marker_study(TWO, ["lab", "other"], {}, **LEVEL, **BY_MONTH),
    "marker_classes": marker_study(
        TWO, ["lab"], {"association": "classes", "entry": "entry"}, **LEVEL, **BY_MONTH
    ),
    "marker_current": marker_study(PLAIN, PAIR, CURRENT | {"frequency_weights": "copies"}),
    "marker_current_entry": marker_study(TIED, PAIR, CURRENT | {"entry": "entry"}),
    "marker_current_classes": marker_study(TWO, ["lab", "other"], CURRENT, **LEVEL, **BY_MONTH),
    "marker_items": marker_study(PLAIN, ["lab"], {}, items=LEVEL),
    "marker_items_classes": marker_study(TWO, ["lab", "other"], {}, 2, LEVEL, **LEVEL),
    "marker_items_current": marker_study(PLAIN, ["lab"], CURRENT, items=LEVEL),
    "marker_plain_items": marker_study(TWO, ["lab"], {}, 2, {"random": "none"}, **LEVEL),
} | {
    f"marker_{name}": marker_study(PLAIN, {"lab": {}, name: {"family": name} | LEVEL}, {})
    for name in FAMILIES
}
