"""The markers' section of the report. It shows summaries, never one subject's values."""

from collections.abc import Iterator
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from semimix_cli.arrays import Floats, Integers, groups, sample
from semimix_cli.checks.examined import Examined
from semimix_cli.checks.groups import quantile_codes
from semimix_cli.checks.trajectories import Trajectory, trajectory_figures
from semimix_cli.data.dataset import Dataset
from semimix_cli.latent.population import Population
from semimix_cli.outcomes.markers.checks import Residuals, sampled_residuals
from semimix_cli.outcomes.markers.data import Markers
from semimix_cli.outcomes.markers.fitted import FittedMarker
from semimix_cli.output.figures.base import GREY, Figure
from semimix_cli.output.figures.panels import label, long_form, panels, size_for
from semimix_cli.output.report.page import Block, Text
from semimix_cli.terms.design import Coding

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_MOST_SUBJECTS = 5000
_BINS = 10  # of the fitted values
_QUANTILES = (0.1, 0.5, 0.9)
_POINTS = 99  # of a curve


def _trajectory(examined: Examined, dataset: Dataset, marker: FittedMarker) -> Trajectory:
    data = dataset.of(Markers)

    def means(population: Population, is_rough: bool, visits: Integers) -> Floats:
        return FittedMarker(population, marker.index).class_means(data.columns.take(visits))

    given, totals = data.given[marker.index], np.zeros(len(data.subject))
    totals[given] = marker.modelled(data.values[marker.index, given])
    key, label = f"marker-{marker.index + 1}", f"Mean {marker.label}"
    return Trajectory(data, totals, given.astype(float), means, key, marker.plan.name, label)


def _residual_figure(own: Residuals) -> Figure:
    marker, mean = own.marker, own.mean(own.raw)
    # The posterior mean of an error varies less than the error, by its posterior variance.
    variance = own.mean(own.variance - own.raw**2) + mean**2
    residuals = (mean / np.sqrt(np.maximum(variance, 1e-12)))[own.rows]
    fitted = own.mean(own.eta)[own.rows]
    bins = [
        (np.median(fitted[rows]), *np.quantile(residuals[rows], _QUANTILES), residuals[rows].mean())
        for _, rows in groups(quantile_codes(fitted, _BINS))
    ]
    shares = np.arange(1, _POINTS + 1) / (_POINTS + 1)
    normal, seen = list(map(NormalDist().inv_cdf, shares)), np.quantile(residuals, shares)

    def draw(canvas: Canvas) -> None:
        titles = ["By fitted value", "Against the normal"][: 1 if marker.family else 2]
        by_fit, *others = panels(canvas, titles)
        middle, low, _, high, average = np.transpose(bins)
        by_fit.fill_between(middle, low, high, alpha=0.15, linewidth=0)
        by_fit.axhline(0, color=GREY, linewidth=0.8)
        by_fit.plot(middle, average, "o-", markersize=3.5)
        scale = "predictor" if marker.family else marker.label
        by_fit.set(xlabel=label(f"Fitted {scale}"), ylabel="Residual")
        for axes in others:
            axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
            axes.plot(normal, seen, "o", markersize=2.5)
            axes.set(xlabel="Normal quantile", ylabel="Residual quantile")

    caption = (
        "Standardised residuals, given each subject's own random effects: their mean and middle "
        "80% in tenths of the fitted values. Shrinkage alone makes the mean rise a little."
    )
    data = long_form(("fitted", "lower", "median", "upper", "mean"), bins)
    name, title = f"marker-{marker.index + 1}-residuals", f"Residuals of {label(marker.plan.name)}"
    return Figure(name, title, caption, draw, data, size_for(1 if marker.family else 2))


def _transformation_figure(marker: FittedMarker) -> Figure:
    values = np.linspace(marker.transform.knots[0], marker.transform.knots[-1], _POINTS)
    curve, name = marker.modelled(values), label(marker.plan.name)

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        axes.plot(values, values, color=GREY, linewidth=0.8)
        axes.plot(values, curve)
        axes.set(xlabel=name, ylabel=label(marker.label))

    caption = "Where the curve is steep, a point of the marker counts for more. Grey is no change."
    key, data = f"marker-{marker.index + 1}-transformation", {"value": values, "transformed": curve}
    return Figure(key, f"Transformation of {name}", caption, draw, data, size_for(1))


def blocks(examined: Examined, coding: Coding) -> Iterator[Block]:
    rows = sample(examined.dataset.n_rows, _MOST_SUBJECTS)
    dataset, classes = examined.dataset.take(rows), examined.posteriors[:, rows]
    for own in sampled_residuals(examined)[2]:
        trajectory = _trajectory(examined, dataset, own.marker)
        yield from trajectory_figures(examined, dataset, coding, classes, trajectory)
        if own.marker.transform.size:
            yield _transformation_figure(own.marker)
        yield _residual_figure(own)
    yield from map(Text, examined.sample_notes(rows))
