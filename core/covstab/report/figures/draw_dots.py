"""Draws one panel of a dot plot. Each name stands above its dots, which leaves them the whole width."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from covstab.report.figures.canvas import GREY, INK, PALE, TEXT_LINE
from covstab.report.figures.chart import Lane, Panel
from covstab.report.figures.strokes import Stroke
from covstab.report.figures.ticks import set_ticks
from covstab.report.formats import rounded
from covstab.text import plain

_DOT_LINE = 0.1
_STRESSED = "#eaf2f8"
_FEWEST_LANES_TO_CUT = 6


def lane_height(lines: int) -> float:
    return TEXT_LINE + _DOT_LINE * (lines + 0.65)


def draw_dots(
    axes: Axes, panel: Panel, strokes: Mapping[str, Stroke], lanes: Sequence[Lane], letters: int
) -> None:
    """The vertical axis counts lanes, from the top."""
    points, height = panel.points, lane_height(len(strokes))
    if panel.log_y:
        axes.set_xscale("log")
    left, right = _extent(points, len(lanes), panel.log_y)
    axes.set(xlim=(left, right), ylim=(len(lanes), 0), yticks=[])
    axes.spines["left"].set_visible(False)
    set_ticks(axes.xaxis, 5)
    axes.grid(axis="x", linewidth=0.5)
    for place, (line, stroke) in enumerate(strokes.items()):
        own = points[points["line"] == line]
        own = own.assign(depth=own["x"] + (TEXT_LINE + _DOT_LINE * (place + 0.75)) / height)
        _draw_line(axes, own, stroke, left, right)
    across = axes.get_yaxis_transform()
    axes.hlines(range(len(lanes)), 0, 1, PALE, linewidth=0.8, transform=across)
    for place, lane in enumerate(lanes):
        baseline, has_value = (
            place + 0.85 * TEXT_LINE / height,
            points.loc[points["x"] == place, "y"].notna().any(),
        )
        remark = lane.remark if has_value else "no value"
        name, weight = plain(lane.name, letters - len(remark)), "bold" if lane.stressed else "normal"
        axes.text(0.008, baseline, name, transform=across, weight=weight)
        axes.text(
            0.992,
            baseline,
            remark,
            transform=across,
            ha="right",
            size=8.5,
            weight=weight,
            color=INK if lane.stressed else GREY,
        )
        if lane.stressed:
            axes.axhspan(place, place + 1, color=_STRESSED, linewidth=0, zorder=0)


def _draw_line(axes: Axes, points: pd.DataFrame, stroke: Stroke, left: float, right: float) -> None:
    is_beyond = (points["y"] < left) | (points["y"] > right)
    _write_at_the_edge(axes, points[is_beyond], stroke, left, right)
    points = points[~is_beyond]
    depth = points["depth"]
    for start, end, width in ("low", "high", 1.0), ("y_lower", "y", 3.5):
        if points[start].notna().any():
            axes.hlines(depth, points[start].clip(lower=left), points[end], stroke.colour, linewidth=width)
    axes.plot(points["y"], depth, linestyle="", **stroke.marking())
    if points["median"].notna().any():
        axes.plot(points["median"], depth, "x", color=stroke.colour, markersize=4)


def _write_at_the_edge(axes: Axes, points: pd.DataFrame, stroke: Stroke, left: float, right: float) -> None:
    for point in points.itertuples():
        if point.y > right:
            edge, side, text = right, "right", f"off the scale: {rounded(point.y)} ▸"
        else:
            edge, side, text = left, "left", f"◂ off the scale: {rounded(point.y)}"
        axes.text(edge, point.depth, text, ha=side, va="center", size=7.5, color=stroke.colour)


def _extent(points: pd.DataFrame, lanes: int, log: bool) -> tuple[float, float]:
    """Values far beyond those of the leading lanes are left off the scale, which they would stretch."""

    def values_of(rows: pd.DataFrame) -> pd.Series:
        values = rows[["y", "y_lower", "low", "high", "median"]].stack().dropna()
        if log:
            return np.log(values[values >= rows.loc[rows["y"] > 0, "y"].min() / 5])
        return values

    values = values_of(points)
    if values.empty:
        return 0.0, 1.0
    leading = values_of(points[points["x"] < lanes / 2])
    reach = 1.5 * (leading.max() - leading.min())
    if lanes >= _FEWEST_LANES_TO_CUT and reach > 0 and not log:
        values = values[values.between(leading.min() - reach, leading.max() + reach)]
    margin = 0.05 * (values.max() - values.min()) or 0.05 * abs(values.max()) or 1.0
    low, high = values.min() - margin, values.max() + margin
    return (np.exp(low), np.exp(high)) if log else (low, high)
