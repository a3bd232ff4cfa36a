"""`semimix profile`, and the figures that it saves."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from as_a_user import printed_json, refusal, semimix
from drawn_trials import CUTOFF, joint, no_treated_events, ordinal, survival

from semimix_cli.errors import InputError
from semimix_cli.output.figures.base import FORMATS, figure_bytes, svg_text
from semimix_cli.output.figures.profile import profile_figure, region_figure
from semimix_cli.parallel.runner import Runner
from semimix_cli.workflow.profiles import profile_curve, profile_region


@pytest.mark.parametrize("name", ["delta0", "pi.1"])
def test_the_curve_is_the_profile(name):
    curve = profile_curve(joint().fitted, name, Runner(), points=11)
    height = dict(zip(curve.value, curve.statistic, strict=True))
    assert len(height) == 11 and height[curve.estimate] == pytest.approx(0, abs=1e-4)
    assert [height[end] for end in curve.lr_ci] == pytest.approx([CUTOFF] * 2, abs=0.005)
    first, se = curve.value[0], joint().fitted.result.parameters[name].se
    assert height[first] == pytest.approx(joint().statistic({name: first}), abs=1e-3)
    assert curve.quadratic[0] == pytest.approx(((first - curve.estimate) / se) ** 2)


def test_an_infinite_estimate_levels_off():
    curve = profile_curve(no_treated_events().fitted, "beta.arm", Runner())
    assert curve.lr_ci[0] is None and set(curve.quadratic) == {None}
    assert curve.statistic[0] < 0.05 and curve.statistic[-1] > CUTOFF
    assert curve.statistic == sorted(curve.statistic)


def test_a_curve_stays_in_the_parameters_range():
    curve = profile_curve(ordinal().fitted, "phi.2", Runner(), points=9)
    assert curve.value[0] == pytest.approx(0) and curve.value[-1] <= 1
    assert curve.statistic[0] == pytest.approx(ordinal().statistic({"phi.2": 0}), abs=1e-3)


def test_the_region_is_the_profile_of_two():
    names = ("theta.2", "delta0")
    region = profile_region(joint().fitted, names, Runner(), points=5)
    table = region.columns()
    assert region.cutoff == pytest.approx(5.991465)
    for index in (1, 13, 20):
        held = {name: table[name][index] for name in names}
        assert table["statistic"][index] == pytest.approx(joint().statistic(held), abs=1e-3)
    end = region.extents[1][0]
    assert joint().statistic({"delta0": end}) == pytest.approx(region.cutoff, abs=0.01)
    redrawn = region.refined(9, 9)[2][::2, ::2]
    assert redrawn.ravel() == pytest.approx(region.statistic)


def test_values_out_of_order_are_left_out_of_a_region():
    region = profile_region(ordinal().fitted, ("phi.2", "phi.3"), Runner(), points=6)
    table = region.columns()
    impossible = np.greater(table["phi.2"], np.add(table["phi.3"], 1e-9))
    assert impossible.any() and [s is None for s in region.statistic] == impossible.tolist()
    assert "phi.3" in svg_text(region_figure(region))


def test_what_has_no_profile_is_refused():

    with pytest.raises(InputError, match="fit.fixed"):
        profile_curve(survival().holding({"beta.arm": 0}), "beta.arm", Runner())
    with pytest.raises(InputError, match="pi.1 determines pi.2"):
        profile_region(joint().fitted, ("pi.1", "pi.2"), Runner())


def test_figures_repeat_and_keep_a_users_text_as_text():
    label = r"$\nosuch{$ <b>&"
    curve = profile_curve(survival().fitted, "beta.arm", Runner(), points=5)
    figure = profile_figure(curve.model_copy(update={"parameter": label}))
    assert label in ElementTree.fromstring(svg_text(figure)).itertext()
    for form in FORMATS:
        assert figure_bytes(figure, form) == figure_bytes(figure, form)


@pytest.fixture
def line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return f"profile {survival().save(tmp_path).name}"


def test_the_curve_in_each_format(line, tmp_path):
    line += " --param beta.arm --level 0.9"
    found, text = printed_json(line), semimix(f"{line} --plot curve.PNG").stdout
    assert text.isascii() and max(map(len, text.splitlines())) <= 80
    cutoff = next(row for row in text.splitlines() if row.startswith("2.71"))
    assert cutoff.strip("-").count("o") >= 2 and "({:.3f}, {:.3f})".format(*found["lr_ci"]) in text
    assert (tmp_path / "curve.PNG").read_bytes().startswith(b"\x89PNG")
    header, *rows = semimix(f"{line} --csv").stdout.splitlines()
    assert header == "value,statistic,quadratic"
    assert [float(row.split(",")[1]) for row in rows] == found["statistic"]


def test_a_region_is_drawn_and_is_the_same_on_two_jobs(line):
    line += " --param beta --points 7"
    assert "###+###" in semimix(line).stdout
    serial, parallel = printed_json(line), printed_json(f"{line} --jobs 2")
    assert parallel["statistic"] == pytest.approx(serial["statistic"], abs=1e-9)


def test_a_bad_plot_path_is_found_before_the_fit_is_opened():
    line = "profile absent.yaml --param x --plot"
    assert ".svg, .png or .pdf" in refusal(f"{line} curve.gif")
    assert "no folder" in refusal(f"{line} absent/curve.svg")


def test_a_failed_fit_is_not_drawn(line, tmp_path):
    semimix(f"{line} --param beta.arm --set fit.max_iterations=1 --plot a.svg", exit_code=3)
    assert not (tmp_path / "a.svg").exists()


def test_a_curve_that_misses_a_saved_limit_says_so():
    fitted = survival().fitted
    assert profile_curve(fitted, "beta.arm", Runner(), points=5).warnings == []
    wrong = {"lr_ci": (-2.0, 1.0), "lr_limits": ("crossing", "crossing")}
    listed = fitted.result.parameters
    listed = listed | {"beta.arm": listed["beta.arm"].model_copy(update=wrong)}
    fitted = replace(fitted, result=fitted.result.model_copy(update={"parameters": listed}))
    assert profile_curve(fitted, "beta.arm", Runner()).warnings[0].code == "uneven_profile"
