"""What is particular to markers. Their likelihoods' contract is in test_random_effects.py."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from marker_catalogue import CAUSES, CURRENT, LEVEL, PLAIN, TWO, draw_markers, marker_study

from semimix_cli.errors import InputError


def with_columns(**columns):
    return PLAIN[0], PLAIN[1].assign(**columns)


FIRST_VISITS = PLAIN[0], PLAIN[1].groupby("id").head(1)


def test_the_default_effects_follow_each_markers_own_visits():
    data = with_columns(
        twice=lambda visits: visits.other.where(visits.month < 2),
        once=lambda visits: visits.skewed.where(visits.month == 1),
    )
    study = marker_study(data, ["lab", "twice", "once"], covariates=["arm"])
    expected = {"lab": ["intercept", "month"], "twice": ["intercept"], "once": []}
    assert study.result.marker_effects == expected


def test_one_visit_each_is_least_squares():
    study = marker_study(FIRST_VISITS, ["lab"], covariates=["x"])
    table = study.visits.merge(study.subjects).dropna(subset="lab")
    (slope, intercept), [squares], *_ = np.polyfit(table.x, table.lab, 1, full=True)
    expected = [slope, intercept, np.sqrt(squares / len(table))]
    assert list(study.column("estimate").values()) == pytest.approx(expected, rel=1e-5)


def test_a_slope_that_does_not_vary_ends_on_the_boundary_and_keeps_the_other_intervals():
    subjects, visits = draw_markers(slope_sd=0)
    # Errors that alternate in pairs leave the subjects' slopes more alike than by chance.
    own = np.random.default_rng(1).normal(size=(2, len(subjects)))[:, visits.id]
    lab = own[0] + own[1] * np.array([1, -1, -1, 1])[visits.month]
    study = marker_study((subjects, visits.assign(lab=lab)), ["lab"], {})
    found = study.setting(inference={"profile": "effects", "se": "observed"}).result
    assert found.status == "boundary" and "singular_effects" in study.warnings
    assert found.parameters["association.lab.month"].fixed
    assert None not in found.parameters["mean.lab.month"].lr_ci


def test_a_markers_units_change_only_its_own_parameters():
    study = marker_study(PLAIN, ["lab"], CURRENT)
    other = replace(study, visits=study.visits.assign(lab=1e6 + 1000 * study.visits.lab))
    jacobian = study.visits.lab.count() * np.log(1000)
    assert other.result.loglik == pytest.approx(study.result.loglik - jacobian, abs=1e-4)
    ours, theirs = (each.column("estimate") for each in (study, other))
    assert theirs["association.lab"] * 1000 == pytest.approx(ours["association.lab"], rel=1e-4)
    assert theirs["delta1.arm"] == pytest.approx(ours["delta1.arm"], rel=1e-4)


def test_a_spline_finds_the_logarithm_and_the_fits_compare():
    plain, log, spline = (
        marker_study(PLAIN, ["skewed"], transform=kind) for kind in ("none", "log", "spline")
    )
    assert plain.result.loglik < log.result.loglik - 100
    assert spline.result.loglik == pytest.approx(log.result.loglik, abs=8)
    assert "skewness of skewed" in plain.result.checks["marker_fit"].flagged
    assert not log.result.checks["marker_fit"].flagged


def test_a_root_of_zero_has_a_finite_likelihood():
    study = marker_study(PLAIN, ["count"], transform="sqrt", **LEVEL)
    assert study.visits["count"].min() == 0 and np.isfinite(study.result.loglik)


def test_classes_are_numbered_by_the_first_markers_intercept():
    for sign in (1, -1):
        data = TWO[0], TWO[1].assign(lab=sign * TWO[1].lab)
        found = marker_study(data, ["lab"], classes=2, **LEVEL).column("estimate")
        assert found["mean.lab.1.intercept"] + 30 < found["mean.lab.2.intercept"]


def test_a_marker_alone_in_closed_form_needs_no_nodes_and_more_need_no_more_dimensions():
    def blueprint(*arguments):
        return marker_study(PLAIN, *arguments).fitted.model.structure.blueprint

    assert blueprint(["lab", "other"]).nodes == 0
    assert blueprint(["lab"], {}).n_dimensions == blueprint(["lab", "other"], {}).n_dimensions == 1
    assert blueprint(["lab", "other"], CURRENT).n_dimensions == 2


def test_an_overdispersed_count_makes_inference_robust():
    extra = np.random.default_rng(1).gamma(1.0, 4.0, len(PLAIN[1]))
    data = with_columns(count=np.random.default_rng(2).poisson(extra))
    found = marker_study(data, ["count"], family="count", **LEVEL).result
    assert "dispersion of count" in found.checks["between_measurements"].flagged
    assert found.robust.reasons == ["dependent_measurements"]


def test_every_layout_gives_the_same_fit():
    study = marker_study(PLAIN, {"lab": {}, "binary": {"family": "binary"}}, **LEVEL)
    words = study.visits.assign(binary=study.visits.binary.map({0: "No", 1: "yes"}))
    long = words.melt(["id", "month"], ["lab", "binary"], "test", "value").sample(
        frac=1, random_state=1
    )
    wide = words.pivot(index="id", columns="month", values=["lab", "binary"])
    wide.columns = [f"{name}_{month}" for name, month in wide.columns]
    patterns = {str(month): f"{{item}}_{month}" for month in range(4)}
    for visits, keys in [
        (long, {"item": "test", "answer": "value"}),
        (wide.reset_index(), {"wide": patterns}),
    ]:
        other = replace(study, visits=visits).setting(markers=keys)
        assert other.result.loglik == pytest.approx(study.result.loglik, abs=1e-6)


OPEN = {name: {"family": name} for name in ("binary", "count")}


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (marker_study(with_columns(lab=3), ["lab"]), "'lab' is constant"),
        (marker_study(with_columns(lab=lambda v: v.id), ["lab"]), "never changes within"),
        (marker_study(with_columns(lab=np.nan), ["lab", "other"]), "nobody in use has a value"),
        (marker_study(with_columns(lab="<0.5"), ["lab"]), "limit of detection"),
        (marker_study(FIRST_VISITS, ["lab"], **LEVEL), "no subject has two values"),
        (marker_study(FIRST_VISITS, ["lab"], {}), "No subject has several visits"),
        (marker_study(PLAIN, ["other"], transform="log"), "has no logarithm"),
        (marker_study(PLAIN, ["other"], family="count"), "not a whole number"),
        (marker_study(PLAIN, ["count"], family="binary"), "not 0 or 1"),
        (marker_study(PLAIN, ["q1"], transform="spline"), "List it under items"),
        (marker_study(PLAIN, ["count"], family="count", transform="log"), "only for Gaussian"),
        (marker_study(PLAIN, ["lab"], covariates=["lab"]), "names the marker"),
        (marker_study(PLAIN, ["q1"], {}, items={}), "has another role"),
        (marker_study(PLAIN, OPEN | {"lab": {}}, CAUSES), "6 dimensions.*'binary.intercept'"),
    ],
)
def test_what_cannot_be_fitted_is_refused(study, message):
    with pytest.raises(InputError, match=message):
        _ = study.result


def test_true_models_are_seldom_flagged():
    studies = (marker_study(draw_markers(seed=seed), ["lab", "other"], {}) for seed in range(10))
    p_values = pd.DataFrame(
        {key: check.p_value for key, check in study.result.checks.items()} for study in studies
    )
    assert (p_values < 0.05).sum().max() <= 2
