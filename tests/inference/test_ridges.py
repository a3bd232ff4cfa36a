"""Weak classes in a small sample, whose likelihood rises for ever along theta * delta0."""

from dataclasses import replace
from pathlib import Path

import pytest
from as_a_user import printed_json, semimix

from semimix_cli.inference.fit import find_fit
from semimix_cli.inference.limits import lr_limits
from semimix_cli.models.build import build
from semimix_cli.parallel.runner import Runner
from semimix_cli.workflow.fitting import plan_of
from semimix_cli.workflow.inputs import open_fit
from semimix_cli.workflow.study import draw_for
from semimix_cli.workflow.truth import truth_of

SPEC = Path(__file__).parents[2] / "validation/specs/joint_overlapping.yaml"


def test_the_limit_of_the_vanishing_factor_is_found_from_the_foot_of_the_ridge():
    truth = truth_of(open_fit(str(SPEC), []), Runner())
    dataset, seed = draw_for(truth.sampler, 200, (1, 200, 0))
    model = build(truth.spec, dataset)
    plan = replace(plan_of(truth.spec, model.space), seed=seed)
    fit = find_fit(model, plan, Runner())
    assert fit.identification.status == "boundary"
    assert fit.identification.infinite["theta.2"] == 1
    lower, upper = lr_limits(fit, {"delta0": 1.96}, Runner())["delta0"]
    assert upper.value == 0
    held = find_fit(model, replace(plan, fixed={"delta0": lower.value}), Runner())
    assert 2 * (fit.loglik - held.loglik) == pytest.approx(1.96**2, abs=0.01)


def test_a_fit_on_a_ridge_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    semimix(f"simulate {SPEC} --n 200 --seed 24 -o drawn")
    semimix("fit drawn/spec.yaml --set inference.profile=none -o fit.json")
    theta = printed_json("ci fit.json --param theta.2")["parameters"]["theta.2"]
    assert (theta["infinite"], theta["lr_limits"]) == ("+", ["crossing", "open"])
