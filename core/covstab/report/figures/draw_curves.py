"""Draws one panel of lines."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from covstab.report.figures.canvas import GREY, TEXT_LINE
from covstab.report.figures.chart import Chart, Panel
from covstab.report.figures.strokes import Stroke
from covstab.report.figures.ticks import set_ticks
from covstab.report.formats import decimals, spread
from covstab.text import plain

Extent = tuple[float, float]

MOST_MARKERS = 20
"""On one line. A longer one has none."""


def shared_extent(chart: Chart, panel: Panel) -> Extent | None:
    """One y axis for the panels of a measure, so that they can be compared, unless that would flatten one."""
    group = [each for each in chart.panels if each.y_label == panel.y_label]
    if len(group) == 1 or any(each.log_y != panel.log_y for each in group):
        return None
    values = [each.points[["y", "low", "high", "median"]].to_numpy() for each in group]
    values = [np.log(own[own > 0]) if panel.log_y else own[~np.isnan(own)] for own in values]
    if not all(map(len, values)):
        return None
    low, high = min(map(np.min, values)), max(map(np.max, values))
    if not min(map(np.ptp, values)) > 0.1 * (high - low):
        return None
    low, high = low - 0.06 * (high - low), high + 0.04 * (high - low)
    return (np.exp(low), np.exp(high)) if panel.log_y else (low, high)


def draw_curves(
    axes: Axes, panel: Panel, strokes: Mapping[str, Stroke], extent: Extent | None, height: float
) -> None:
    points = panel.points
    has_input_brackets = points["x_lower"].notna().any()
    if (
        not has_input_brackets
    ):  # Those are in the order of their levels, which an input distance may not keep.
        points = points.sort_values("x")
    if panel.log_y:
        points = _positive(points)
    for line, stroke in strokes.items():
        _draw_line(axes, points[points["line"] == line], stroke, faint=len(strokes) > 5)
    if panel.log_x:
        axes.set_xscale("log")
    if panel.log_y:
        axes.set_yscale("log")
    if has_input_brackets:
        _draw_input_brackets(axes, points)
    if extent:
        axes.set_ylim(extent)
    set_ticks(axes.xaxis, 4)
    set_ticks(axes.yaxis, 4)
    if panel.log_x:
        values = spread(sorted(set(points["x"])), 5)
        axes.set_xticks(values, [f"{value:,.0f}" if value >= 100 else f"{value:.3g}" for value in values])
    if panel.x_names:
        places = spread(range(len(panel.x_names)), 4)
        axes.set_xticks(places, [plain(panel.x_names[place], 10) for place in places])
    axes.grid(axis="y")
    _write_exponents(axes, points, strokes, gap=0.8 * TEXT_LINE / height)
    for x, text in panel.marks.items():
        axes.axvline(x, color=GREY, linewidth=0.8, linestyle=":")
        axes.text(
            x, 0.02, text, transform=axes.get_xaxis_transform(), rotation=90, ha="right", size=8, color=GREY
        )


def _positive(points: pd.DataFrame) -> pd.DataFrame:
    """For a log axis. A band that reaches 0 is cut a little below the lowest point."""
    shown = points["y"] > 0
    floor = points.loc[shown, "y"].min() / 2
    cut = {
        column: points[column].clip(lower=floor).where(shown) for column in ("y", "y_lower", "low", "high")
    }
    return points.assign(**cut, median=points["median"].where(points["median"] > 0))


def _draw_line(axes: Axes, points: pd.DataFrame, stroke: Stroke, faint: bool) -> None:
    x, y, lower, low, high, median = points[["x", "y", "y_lower", "low", "high", "median"]].to_numpy().T
    marking = stroke.marking(4 if len(x) <= MOST_MARKERS else 0)
    axes.plot(x, y, linestyle=stroke.dashes, linewidth=1.3, **marking)
    if (lower < y).any():
        axes.plot(x, lower, color=stroke.colour, linestyle=stroke.dashes, linewidth=0.6)
    if (low < high).any():
        axes.fill_between(x, low, high, color=stroke.colour, alpha=0.08 if faint else 0.15, linewidth=0)
    if not np.isnan(median).all():
        axes.plot(x, median, "x", color=stroke.colour, markersize=5)


def _draw_input_brackets(axes: Axes, points: pd.DataFrame) -> None:
    """Staggered along the foot of the panel, so that brackets that overlap stay apart."""
    brackets = points.loc[points["x"] > 0, ["x_lower", "x"]].drop_duplicates().to_numpy()
    pen_up = np.full(len(brackets), np.nan)
    heights = 0.012 * (1 + np.arange(len(brackets)) % 4)
    x, y = np.column_stack([brackets, pen_up]).ravel(), np.repeat(heights, 3)
    axes.plot(x, y, color=GREY, linewidth=1, transform=axes.get_xaxis_transform(), scaley=False)


def _write_exponents(axes: Axes, points: pd.DataFrame, strokes: Mapping[str, Stroke], gap: float) -> None:
    """Each beside the end of its line, or as near as the others and the panel's top allow."""
    ends = points.dropna(subset=["y", "exponent"]).drop_duplicates("line", keep="last").sort_values("y")
    to_axes, lowest_free = axes.transData + axes.transAxes.inverted(), 0.0
    for below, end in enumerate(ends.itertuples()):
        highest_free = 1 - gap * (len(ends) - 1 - below)
        height = min(max(to_axes.transform((end.x, end.y))[1], lowest_free), highest_free)
        colour = strokes[end.line].colour
        axes.text(
            1.01,
            height,
            decimals(end.exponent),
            transform=axes.transAxes,
            va="center",
            size=8.5,
            color=colour,
        )
        lowest_free = height + gap
