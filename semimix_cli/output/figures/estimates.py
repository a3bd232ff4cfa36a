"""Smooth terms, profile curves and class probabilities, a panel each."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.output.figures.base import COLOURS, GREY, Figure
from semimix_cli.output.figures.panels import colour, label, long_form, name_axes, panels, size_for
from semimix_cli.output.figures.profile import draw_curve
from semimix_cli.output.profiles import ProfileCurve
from semimix_cli.output.result import Smooth

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_MOST_SMOOTHS = 16


class Curve(NamedTuple):
    x: Floats
    estimate: Floats
    lower: Floats
    upper: Floats


def smooth_figure(smooths: Mapping[str, Smooth], level: float) -> Figure:
    return _curves(
        "smooths",
        "Smooth terms",
        smooths,
        level,
        "Change in the log odds",
        "is centred over the data",
    )


def spline_figure(curves: Mapping[str, Curve], level: float) -> Figure:
    return _curves(
        "splines",
        "Splines",
        curves,
        level,
        "Change in the predictor",
        "is zero at the middle of its knots",
    )


def ratios_over_time(curves: Mapping[str, Curve], time: str, level: float) -> Figure:
    about = "is for one unit of its covariate"
    return _curves(
        "ratios-over-time",
        "Hazard ratios over time",
        curves,
        level,
        "Hazard ratio (log scale)",
        about,
        time,
    )


def _curves(
    key: str,
    title: str,
    smooths: Mapping[str, Smooth | Curve],
    level: float,
    up: str,
    about: str,
    time: str = "",
) -> Figure:
    """With the name of a `time` they are ratios over it, and else changes over their own terms."""
    names = list(smooths)[:_MOST_SMOOTHS]

    def draw(canvas: Canvas) -> None:
        for name, axes in zip(
            names, panels(canvas, names if time else [""] * len(names)), strict=True
        ):
            curve = smooths[name]
            lower, upper = np.array([curve.lower, curve.upper], dtype=float)
            axes.axhline(1 if time else 0, color=GREY, linewidth=0.9)
            axes.fill_between(curve.x, lower, upper, color=COLOURS[0], alpha=0.18, linewidth=0)
            axes.plot(curve.x, curve.estimate, color=COLOURS[0])
            axes.set_xlabel(label(time or name, 40))
            if time:
                axes.set_yscale("log")
                bottom, top = axes.get_ylim()
                axes.yaxis.set_major_formatter("{x:.3g}")
                axes.yaxis.set_minor_formatter("{x:.3g}" if top < 10 * bottom else "")
        canvas.supylabel(up, fontsize=9.5)

    rows = [
        (name, *point)
        for name, curve in smooths.items()
        for point in zip(curve.x, curve.estimate, curve.lower, curve.upper, strict=True)
    ]
    caption = f"Each curve {about}, and has a pointwise {100 * level:g}% band."
    if len(names) < len(smooths):
        caption += f" The first {len(names)} of {len(smooths)} are drawn."
    return Figure(
        key,
        title,
        caption,
        draw,
        long_form(("term", "x", "estimate", "lower", "upper"), rows),
        size_for(len(names)),
    )


def profiles_figure(curves: list[ProfileCurve], n_effects: int) -> Figure:
    def draw(canvas: Canvas) -> None:
        every = panels(canvas, [curve.parameter for curve in curves], sharey=True)
        for axes, curve in zip(every, curves, strict=True):
            draw_curve(axes, curve)
            axes.set(xlabel="", ylabel="")
            axes.locator_params(axis="x", nbins=4)
        name_axes(canvas, "Value of the parameter", "Likelihood-ratio statistic")
        keys = max((axes.get_legend_handles_labels() for axes in every), key=lambda k: len(k[0]))
        canvas.legend(*keys, loc="outside upper right", ncols=3, fontsize=8.5)

    rows = [
        (curve.parameter, *point, curve.cutoff)
        for curve in curves
        for point in zip(curve.value, curve.statistic, curve.quadratic, strict=True)
    ]
    capped = ""
    if n_effects > len(curves):
        capped = f" Of {n_effects} effects the first {len(curves)} are drawn; "
        capped += "semimix profile draws any."
    return Figure(
        "profiles",
        "Profile likelihoods",
        "Twice the fall of the profile log-likelihood from its maximum. The likelihood-ratio "
        "interval holds the values below the cut-off. Where the curve leaves the dashed parabola, "
        "the Wald interval is the less reliable." + capped,
        draw,
        long_form(("parameter", "value", "statistic", "quadratic", "cutoff"), rows),
        size_for(len(curves)),
    )


def certainty_figure(names: list[str], edges: Floats, counts: Floats) -> Figure:
    """`counts` is (n_classes, n_bins)."""

    def draw(canvas: Canvas) -> None:
        for index, axes in enumerate(panels(canvas, names, sharex=True)):
            axes.bar(
                edges[:-1], counts[index], 0.92 * np.diff(edges), align="edge", color=colour(index)
            )
            axes.set_ylim(0, 1.05 * max(counts[index].max(), 1))
            axes.grid(axis="x", visible=False)
        name_axes(canvas, "Probability of the assigned class", "Subjects")

    rows = [(names[k], *edges[b : b + 2], counts[k, b]) for k, b in np.ndindex(counts.shape)]
    return Figure(
        "classification",
        "How certain the assignments are",
        "The subjects assigned to each class, by their probability of belonging to it. Classes "
        "that are well separated pile up at 1.",
        draw,
        long_form(("class", "from", "to", "subjects"), rows),
        size_for(len(names)),
    )
