"""A profile curve, or a joint confidence region, against its quadratic approximation."""

from typing import TYPE_CHECKING

import numpy as np

from semimix_cli.output.figures.base import COLOURS, GREY, Figure
from semimix_cli.output.profiles import HEADROOM, ProfileCurve, ProfileRegion
from semimix_cli.output.terminal import harmless

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas


def draw_curve(axes: Axes, curve: ProfileCurve) -> None:
    """The lines are labelled, for a legend that the caller places."""
    statistic, quadratic = np.array([curve.statistic, curve.quadratic], dtype=float)
    axes.plot(curve.value, statistic, color=COLOURS[0], label="Profile", zorder=3)
    if curve.wald_ci:
        axes.plot(curve.value, quadratic, "--", color=COLOURS[1], label="Quadratic (Wald)")
    axes.axhline(curve.cutoff, color=GREY, linewidth=0.9, label=f"{curve.level * 100:g}% cut-off")
    for end, kind in zip(curve.lr_ci, curve.lr_limits, strict=True):
        if end is not None and kind == "crossing":
            axes.plot([end, end], [0, curve.cutoff], ":", color=COLOURS[0], linewidth=1)
            axes.plot(end, curve.cutoff, "o", color=COLOURS[0], markersize=4, zorder=4)
    axes.set_ylim(-0.02 * curve.cutoff, HEADROOM * curve.cutoff)
    axes.set_xlabel(harmless(curve.parameter))
    axes.set_ylabel("Likelihood-ratio statistic")


def profile_figure(curve: ProfileCurve) -> Figure:
    def draw(canvas: Canvas) -> None:
        draw_curve(canvas.subplots(), curve)
        canvas.legend(loc="outside lower center", ncols=3)

    return Figure(
        f"profile-{curve.parameter}",
        f"Profile likelihood of {harmless(curve.parameter)}",
        "Twice the fall of the profile log-likelihood from its maximum. The "
        f"{curve.level * 100:g}% likelihood-ratio interval holds the values below the cut-off"
        + ("; the dashed parabola gives the Wald interval." if curve.wald_ci else "."),
        draw,
        curve.columns(),
    )


def region_figure(region: ProfileRegion) -> Figure:
    first, second = map(harmless, region.parameters)

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        across, up, statistic = region.refined(161, 161)
        axes.contourf(across, up, statistic, [-1e9, region.cutoff], colors=[COLOURS[0]], alpha=0.2)
        lines = [(statistic, COLOURS[0], "-", "Likelihood ratio")]
        if region.covariance:
            lines.append((region.wald(across, up), COLOURS[1], "--", "Wald ellipse"))
        for heights, colour, style, label in lines:
            axes.contour(across, up, heights, [region.cutoff], colors=colour, linestyles=style)
            axes.plot([], [], style, color=colour, label=label)  # a contour has no legend entry
        if None not in region.estimates:
            axes.plot(*np.array(region.estimates), "k+", markersize=8, label="Estimate")
        axes.set(xlabel=first, ylabel=second)
        canvas.legend(loc="outside lower center", ncols=3)

    return Figure(
        f"region-{'-'.join(region.parameters)}",
        f"Joint {region.level * 100:g}% confidence region",
        f"The shaded values of {first} and {second} are not rejected by the likelihood-ratio test "
        "on two degrees of freedom.",
        draw,
        region.columns(),
        (5.6, 5.0),
    )
