import numpy as np
import pytest
from catalogue import COPIES, ENTRY, PLAIN, SAMPLED, STRATA, TIED
from slow_likelihood import weights_of
from studies import survival_study


@pytest.mark.parametrize("data", [PLAIN, TIED], ids=["distinct", "tied"])
@pytest.mark.parametrize("covariates", [["x", "arm"], ["arm"]], ids=["continuous", "binary"])
@pytest.mark.parametrize("options", [{}, STRATA, ENTRY | SAMPLED, STRATA | ENTRY | COPIES])
def test_concordance_against_every_pair(data, covariates, options):
    study = survival_study("cox", data, covariates=covariates, **options)
    subjects, weights = study.subjects, weights_of(study)
    score = sum(study.column("estimate")[f"beta.{c}"] * subjects[c].to_numpy() for c in covariates)
    time, failed = subjects.time.to_numpy(), subjects.event.to_numpy() == 1
    agreeing = total = 0.0
    for row in np.flatnonzero(failed):
        outlive = (time > time[row]) | (time == time[row]) & ~failed
        if "strata" in options:
            outlive &= subjects.site.to_numpy() == subjects.site[row]
        if "entry" in options:
            outlive &= subjects.entry.to_numpy() < time[row]
        pairs = weights[row] * weights * outlive
        agreeing += pairs @ (1 + np.sign(score[row] - score)) / 2
        total += pairs.sum()
    assert study.result.concordance.estimate == pytest.approx(agreeing / total)
