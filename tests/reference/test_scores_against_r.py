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


TIME, RISKS = np.ceil(PBC.years.to_numpy() * 4) / 4, expit((PBC.age.round() - 60) / 12).to_numpy()
CASES = {"one_cause": (CAUSES % 2, 1), "death": (CAUSES, 1), "transplant": (CAUSES, 2)}


def scores(name, rows=slice(None)):
    event, cause = CASES[name]
    outcomes = Outcomes(TIME[rows], event[rows], np.ones(len(PBC)), 5)
    auc = outcomes.auc(RISKS[rows], cause, np.zeros(len(PBC), int))
    return {"auc": auc, "brier": outcomes.brier(RISKS[rows], cause)}


@pytest.mark.parametrize("name", CASES)
def test_auc_and_brier_score_are_those_of_score(name):
    for measure, score in scores(name).items():
        assert score.value == pytest.approx(R[name][measure][0], abs=1e-12)


@pytest.mark.parametrize("name", ["one_cause", "death"])
def test_their_standard_errors_are_close_to_those_of_score(name):
    for measure, score in scores(name).items():
        assert np.linalg.norm(score.influence) == pytest.approx(R[name][measure][1], rel=0.02)


def test_for_a_rare_cause_the_standard_errors_are_the_bootstraps():
    """That of `Score` for the AUC is 0.042 here, and the bootstrap's 0.050."""
    draws = np.random.default_rng(1).integers(len(PBC), size=(2000, len(PBC)))
    resampled = [scores("transplant", rows) for rows in draws]
    for measure, score in scores("transplant").items():
        spread = np.std([each[measure].value for each in resampled])
        assert np.linalg.norm(score.influence) == pytest.approx(spread, rel=0.05)
