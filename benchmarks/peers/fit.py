"""python -m benchmarks.peers.fit PEER SPEC REPEATS, in the peers' own environment.

Prints, as JSON, the best time of the fit alone and the estimates under semimix's names.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import best_time

Work = Callable[[], dict[str, float]]


def lifelines_cox(spec: dict, table: pd.DataFrame) -> Work:
    from lifelines import CoxPHFitter

    table = table[["time", "event", *spec["survival"]["covariates"]]]
    return lambda: CoxPHFitter().fit(table, "time", "event").params_.add_prefix("beta.").to_dict()


def stepmix_classes(spec: dict, table: pd.DataFrame) -> Work:
    from stepmix.stepmix import StepMix

    answers = table[spec["items"]["columns"]] - 1

    def work() -> dict[str, float]:
        model = StepMix(
            spec["classes"], measurement="categorical_nan", random_state=1, progress_bar=0
        )
        fitted = model.fit(answers).get_parameters()
        probabilities = fitted["measurement"]["pis"].reshape(spec["classes"], answers.shape[1], -1)
        # semimix numbers the classes by rising answers.
        order = np.argsort(probabilities.mean(axis=1) @ np.arange(probabilities.shape[2]))
        return {f"pi.{r}": share for r, share in enumerate(fitted["weights"][order], start=1)}

    return work


def main(peer: str, spec_path: str, repeats: str) -> None:
    spec = json.loads(Path(spec_path).read_text())
    table = pd.read_csv(Path(spec_path).with_name(spec["data"]))
    prepare = {"lifelines": lifelines_cox, "StepMix": stepmix_classes}[peer]
    seconds, estimates = best_time(prepare(spec, table), int(repeats))
    print(json.dumps({"seconds": seconds, "estimates": estimates}))


if __name__ == "__main__":
    main(*sys.argv[1:])
