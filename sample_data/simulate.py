"""Write the simulated files of this folder: `python -m sample_data.simulate`, from its parent."""

from pathlib import Path

import numpy as np

from benchmarks import generate
from benchmarks.generate import Design

PLAIN = Design(n_covariates=2)
SAMPLES = {
    "trial": (generate.joint, 500, Design(n_covariates=2, n_items=6)),
    "questionnaire": (
        generate.joint,
        300,
        Design(
            n_covariates=2,
            n_classes=1,
            n_items=30,
            n_reversed_items=2,
            trend=True,
            level_sd=1.2,
            slope_sd=0.15,
        ),
    ),
    "current_status": (generate.current_status, 600, PLAIN),
    "interval": (generate.interval, 400, PLAIN),
    "logistic": (generate.logistic, 800, PLAIN),
    "cure": (generate.cure, 600, PLAIN),
    "stereotype": (generate.ordinal, 1000, PLAIN),
    "mixture": (generate.mixture, 600, PLAIN),
}


def main() -> None:
    for seed, (name, (draw, n, design)) in enumerate(SAMPLES.items(), start=1):
        tables = draw(n, design, np.random.default_rng(seed))
        subjects = tables["subjects"]
        subjects["arm"] = subjects["arm"].map({0: "control", 1: "treated"})
        for role, table in tables.items():
            stem = f"{name}_{role}" if len(tables) > 1 else name
            table.to_csv(Path(__file__).with_name(f"{stem}.csv"), index=False, float_format="%.10g")


if __name__ == "__main__":
    main()
