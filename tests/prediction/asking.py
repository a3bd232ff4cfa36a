"""Asking a study's saved fit for predictions, in this process or through the command."""

import io
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from as_a_user import semimix

from semimix_cli.api.frames import frame_of
from semimix_cli.data.loading import load_new_data
from semimix_cli.latent.saved import SavedModel
from semimix_cli.output.json_text import json_text
from semimix_cli.prediction.question import Question
from semimix_cli.prediction.setting import Setting
from semimix_cli.workflow.forecast import answer


def write_new_data(folder, subjects, visits):
    subjects.to_csv(folder / "new.csv", index=False)
    if visits is None:
        return folder / "new.csv", None
    visits[visits.id.isin(subjects.id)].to_csv(folder / "new_visits.csv", index=False)
    return folder / "new.csv", folder / "new_visits.csv"


def setting_of(study, subjects, visits=None, **asked):
    """The fit has been through JSON, and its own data are gone."""
    saved = SavedModel.from_state(json.loads(json.dumps(study.result.state)), study.spec)
    with TemporaryDirectory() as folder:
        paths = write_new_data(Path(folder), subjects, visits)
        loaded = load_new_data(study.spec, study.result.data.coding, *paths)
    return Setting(study.spec, saved, Question(*paths, **asked), loaded)


def table_of(setting, level=0.95):
    predictions, notices = answer(setting, level)
    table = frame_of(predictions.columns())
    table.attrs["warnings"] = {notice.code for notice in notices}
    return table


def predicted(study, subjects, visits=None, **asked):
    return table_of(setting_of(study, subjects, visits, **asked))


def save_fit(study, folder):
    (folder / "study.fit.json").write_text(json_text(study.result))
    return folder / "study.fit.json"


def save_study(study, folder):
    study.subjects.to_csv(folder / "subjects.csv", index=False)
    if study.visits is not None:
        study.visits.to_csv(folder / "visits.csv", index=False)
    (folder / "study.yaml").write_text(json.dumps({"data": "subjects.csv", **study.keys}))
    return folder / "study.yaml"


def printed_csv(line, stdin=None):
    return pd.read_csv(io.StringIO(semimix(f"{line} --csv", stdin).stdout))
