"""What the experiments share."""

import numpy as np

Random = np.random.Generator
# By question, the answer (None if the fit gave none) and a number behind it.
Answers = dict[str, tuple[bool | None, float | None]]
FOLLOW_UP = {"time": "time", "event": "event"}


def stereotype_answers(trait: np.ndarray, n_items: int, random: Random) -> dict[str, np.ndarray]:
    """From 1 to 5, to items at evenly spaced locations."""
    scores, intercepts = np.linspace(0, 1, 5), np.array([0, 0.6, 0.7, 0.1, -1])
    items = {}
    for number, location in enumerate(np.linspace(-1, 1, n_items), 1):
        utilities = intercepts + np.outer(trait + location, scores)
        items[f"q{number}"] = 1 + (utilities + random.gumbel(size=utilities.shape)).argmax(axis=1)
    return items
