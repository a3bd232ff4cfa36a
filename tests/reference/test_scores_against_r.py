import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from semimix_cli.prediction.scores import Outcomes

HERE = Path(__file__).parent
R = json.loads((HERE / "scores.json").read_text())
PBC = pd.read_csv(HERE.parents[1] / "sample_data/pbc_subjects.csv")
CAUSES = PBC.status.map({"alive": 0, "death": 1, "transplant": 2}).to_numpy()


@pytest.mark.parametrize(
    ("name", "event", "cause"),
    [("one_cause", CAUSES % 2, 1), ("death", CAUSES, 1), ("transplant", CAUSES, 2)],
)
def test_auc_and_brier_score_are_those_of_score(name, event, cause):
    time, n = np.ceil(PBC.years.to_numpy() * 4) / 4, len(PBC)
    outcomes, risks = (
        Outcomes(time, event, np.ones(n), 5),
        expit((PBC.age.round() - 60) / 12).to_numpy(),
    )
    ours = {
        "auc": outcomes.auc(risks, cause, np.zeros(n, int)),
        "brier": outcomes.brier(risks, cause),
    }
    for measure, score in ours.items():
        value, se = R[name][measure]
        assert score.value == pytest.approx(value, abs=1e-12)
        # R divides by n - 1, and linearises the weights otherwise at tied times.
        assert np.linalg.norm(score.influence) == pytest.approx(se, rel=0.02)
