"""How often `select` finds the number of classes that the data were drawn with."""

import numpy as np
import pandas as pd

import semimix
from validation.answers import FOLLOW_UP, Answers, Random, stereotype_answers

_BOOTSTRAP = 19  # draws, the fewest with which a test can have a size of 5%


def _followed(risk: np.ndarray, random: Random) -> pd.DataFrame:
    onset, end = 4 * random.exponential(size=len(risk)) / risk, random.uniform(2, 6, len(risk))
    time, event = np.minimum(onset, end), 1 * (onset <= end)
    return pd.DataFrame({"id": range(len(risk)), "time": time, "event": event})


def bootstrap_size(classes: int, random: Random) -> Answers:
    """200 subjects in this many classes, tested against one more."""
    trait = 3.0 * random.integers(classes, size=200) - 1.5 * (classes - 1)
    answers = stereotype_answers(trait, 6, random)
    subjects = _followed(np.exp(-0.3 * trait), random).assign(**answers)
    keys = {"model": "joint", "id": "id", "survival": FOLLOW_UP}
    keys["items"] = {"columns": list(answers), "levels": [1, 2, 3, 4, 5], "reverse": "none"}
    keys["fit"] = {"starts": 2, "seed": int(random.integers(2**31))}
    more = range(classes + 1, classes + 2)
    table = semimix.select(keys, subjects, classes=more, bootstrap=_BOOTSTRAP)
    [row] = table.attrs["record"]["fits"]
    # Without a test the further class has collapsed, which is no rejection.
    p_value = row["bootstrap"]["p_value"] if row["bootstrap"] else 1.0
    return {"Rejects at 5%": (p_value and p_value <= 0.05, row["loglik"])}


def bic_choice(gap: float, is_skewed: bool, has_items: bool, random: Random) -> Answers:
    """300 subjects at four visits. Two classes lie `gap` standard deviations of a level apart."""
    n, name = 300, "items" if has_items else "markers"
    own = random.exponential(size=n) - 1 if is_skewed else random.normal(size=n)
    level = own + gap * ((random.random(n) < 0.4) - 0.4)
    visits = pd.DataFrame({"id": np.repeat(range(n), 4), "year": np.tile(range(4), n)})
    mean = level[visits.id] - 0.2 * visits.year.to_numpy()
    section = {"time": "year", "covariates": ["year"], "random": ["intercept"]}
    if has_items:
        values, section["levels"] = stereotype_answers(mean, 6, random), [1, 2, 3, 4, 5]
    else:
        values = {"y": random.normal(mean, 0.5)}
    keys = {"model": "stereotype" if has_items else "mixed", "id": "id"}
    keys[name] = section | {"columns": list(values)}
    found = semimix.select(keys, visits.assign(**values), classes=3).attrs["record"]
    chosen, loglik = found["best"]["bic"], found["fits"][0]["loglik"]
    return {f"BIC chooses {number}": (chosen == number, loglik) for number in (1, 2, 3)}
