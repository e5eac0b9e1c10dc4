"""Draws a chart. Margins are worked out here, since a layout engine would double the time."""

import math
import textwrap
from collections import defaultdict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from covstab.arrays import Array
from covstab.report.canvas import COLOURS, GREY, WIDTH, Picture
from covstab.report.charts import Chart, Panel
from covstab.report.ticks import set_ticks
from covstab.report.words import spread
from covstab.text import plain

Styles = dict[str, tuple[str, str]]
"""The colour and marker of each line."""

MARKERS = "os^Dv<>PXp"
# In inches.
LETTER, LINE = 0.072, 0.16


def draw(chart: Chart) -> Picture:
    count = len(chart.panels)
    names = [plain(name, 42) for name in chart.names]
    measures = len({panel.y_label for panel in chart.panels})
    columns = _columns(count, count / measures)
    rows = math.ceil(count / columns)
    margin = LETTER * max(map(len, names)) if names else 0.0
    step = min((WIDTH - margin) / columns, 6.5)
    left, right = (0.3, 0.1) if names else (0.8, 0.45 if "exponent" in chart.panels[0].points else 0.15)
    width = step - left - right
    height = 0.3 + 0.3 * len(names) if names else min(0.72 * width + 0.3, 2.9)
    letters = int((width + 0.4) / LETTER)
    above = 0.15 + LINE * max(len(textwrap.wrap(panel.title, letters)) for panel in chart.panels)
    below = 0.4 + LINE * max(
        len(textwrap.wrap(panel.x_label or panel.y_label, letters)) for panel in chart.panels
    )

    present = set().union(*(panel.points["line"] for panel in chart.panels))
    styles = {line: (COLOURS[at], MARKERS[at]) for at, line in enumerate(chart.lines) if line in present}
    total_width = margin + columns * step
    per_row = max(int(total_width / (0.6 + LETTER * max(map(len, styles), default=1))), 1)
    legend = 0.15 + 0.2 * math.ceil(len(styles) / per_row)
    total_height = legend + rows * (above + height + below)

    figure = Picture((total_width, total_height))
    for place, panel in enumerate(chart.panels):
        row, column = divmod(place, columns)
        x, y = margin + column * step + left, (rows - 1 - row) * (above + height + below) + below
        axes = figure.add_axes(
            (x / total_width, y / total_height, width / total_width, height / total_height)
        )
        axes.set_title(textwrap.fill(panel.title, letters), loc="left")
        axes.set_xlabel(textwrap.fill(panel.x_label or panel.y_label, letters))
        axes.xaxis.set_label_coords(0.5, -0.28 / height)
        if names:
            _dots(axes, panel, styles, names if column == 0 else [""] * len(names))
        else:
            axes.set_ylabel(textwrap.fill(panel.y_label, int(height / LETTER) + 4, break_long_words=False))
            axes.yaxis.set_label_coords(-0.56 / width, 0.5)
            _lines(axes, panel, styles, height, _shared_limits(chart, panel))
        if not (names or np.isfinite(panel.points["y"]).any()):
            axes.text(
                0.5, 0.5, "no value: see the failures", transform=axes.transAxes, ha="center", color=GREY
            )
    handles = [
        Line2D([], [], color=colour, marker=marker, markersize=4) for colour, marker in styles.values()
    ]
    figure.legend(handles, list(styles), loc="upper left", ncols=per_row, columnspacing=1.2, handlelength=1.6)
    return figure


def _columns(panels: int, of_one_measure: float) -> int:
    """A row for each measure, where that fits."""
    return 2 if panels == 4 or (of_one_measure in (2, 4) and panels <= 8) else min(panels, 3)


def _by_line(panel: Panel, *columns: str) -> defaultdict[str, Array]:
    """Each line's columns in the order in which they are joined, with NaN for what cannot be drawn."""
    points = panel.points.sort_values("level" if "x_low" in panel.points else "x")
    values, lines = points.reindex(columns=columns).to_numpy(float), points["line"].to_numpy()
    values = np.where(np.isfinite(values), values, np.nan)
    return defaultdict(lambda: values[:0].T, {line: values[lines == line].T for line in set(lines)})


def _shared_limits(chart: Chart, panel: Panel) -> tuple[float, float] | None:
    """One y axis for the panels of a measure, so that they can be compared, unless that would flatten one."""
    group = [each for each in chart.panels if each.y_label == panel.y_label]
    values = [each.points[["y", "low", "high"]].to_numpy(float) for each in group]
    values = [np.log(own[own > 0]) if panel.log_y else own[np.isfinite(own)] for own in values]
    if len(group) == 1 or any(each.log_y != panel.log_y for each in group) or not all(map(len, values)):
        return None
    low, high = min(map(np.min, values)), max(map(np.max, values))
    if not min(map(np.ptp, values)) > 0.1 * (high - low):
        return None
    low, high = low - 0.06 * (high - low), high + 0.04 * (high - low)
    return (np.exp(low), np.exp(high)) if panel.log_y else (low, high)


def _lines(
    axes: Axes, panel: Panel, styles: Styles, height: float, limits: tuple[float, float] | None
) -> None:
    points, ends = panel.points, []
    floor = points.loc[points["y"] > 0, "y"].min() / 2
    lines = _by_line(panel, "x", "y", "low", "high", "exponent")
    for line, (colour, marker) in styles.items():
        x, y, low, high, exponent = lines[line]
        if panel.log_y:
            y, low = np.where(y > 0, y, np.nan), np.where(y > 0, np.maximum(low, floor), np.nan)
        axes.plot(
            x, y, color=colour, marker=marker, markersize=3.5, linewidth=1.3, markevery=len(x) // 20 + 1
        )
        if (high > low).any():
            axes.fill_between(
                x, low, high, color=colour, alpha=0.16 if len(styles) < 6 else 0.08, linewidth=0
            )
        if np.isfinite(y + exponent).any():
            ends.append((y[np.isfinite(y)][-1], exponent[0], colour))
    axes.set(
        xscale="log" if panel.log_x else "linear", yscale="log" if panel.log_y and floor > 0 else "linear"
    )
    if "x_low" in points:
        _input_brackets(axes, panel)
    if limits:
        axes.set_ylim(limits)
    set_ticks(axes.xaxis, 4)
    set_ticks(axes.yaxis, 5)
    if panel.log_x:
        sizes = sorted(set(points["x"]))
        axes.set_xticks(spread(sizes, 7 if axes.get_position().width > 0.3 else 5))
    axes.grid(axis="y", color="#e8ebef", linewidth=0.6)
    _label_ends(axes, ends, 0.13 / height)
    for x, text in panel.marks.items():
        axes.axvline(x, color=GREY, linewidth=0.8, linestyle=":")
        axes.text(
            x,
            0.02,
            text,
            transform=axes.get_xaxis_transform(),
            rotation=90,
            ha="right",
            size=7.5,
            color="#555d69",
        )


def _input_brackets(axes: Axes, panel: Panel) -> None:
    """Staggered along the foot of the panel, so that brackets that overlap stay apart."""
    brackets = panel.points.drop_duplicates("level").sort_values("level")[["x_low", "x"]].to_numpy(float)[1:]
    x = np.column_stack([brackets, np.full(len(brackets), np.nan)]).ravel()
    y = np.repeat(0.015 + 0.012 * (np.arange(len(brackets)) % 4), 3)
    axes.plot(x, y, color=GREY, linewidth=1.2, transform=axes.get_xaxis_transform(), scaley=False)


def _label_ends(axes: Axes, ends: list[tuple[float, float, str]], gap: float) -> None:
    """Each exponent beside the end of its line, or as near as the others and the panel's top allow."""
    to_axes, least = axes.transData + axes.transAxes.inverted(), 0.0
    for below, (y, exponent, colour) in enumerate(sorted(ends), 1):
        place = max(to_axes.transform((axes.get_xlim()[1], y))[1], least)
        place = min(place, 1 - gap * (len(ends) - below))
        axes.text(
            1.01, place, f"{exponent:z.2f}", transform=axes.transAxes, va="center", size=8, color=colour
        )
        least = place + gap


def _dots(axes: Axes, panel: Panel, styles: Styles, names: list[str]) -> None:
    lines = _by_line(panel, "x", "y", "low", "high")
    for at, (line, (colour, marker)) in enumerate(styles.items()):
        place, value, low, high = lines[line]
        place += 0.7 * ((at + 0.5) / len(styles) - 0.5)
        axes.hlines(
            place, np.maximum(low, value / 10) if panel.log_y else low, high, color=colour, linewidth=1
        )
        axes.plot(value, place, color=colour, marker=marker, markersize=4, linestyle="")
    axes.set(xscale="log" if panel.log_y else "linear", ylim=(len(names) - 0.5, -0.5))
    axes.set_yticks(range(len(names)), names)
    for place in set(range(len(names))) - set(panel.points.dropna(subset="y")["x"]):
        axes.text(0.02, place, "failed", transform=axes.get_yaxis_transform(), va="center", color=GREY)
    axes.tick_params(axis="y", length=0)
    axes.hlines(
        np.arange(1, len(names)) - 0.5, 0, 1, "#e8ebef", linewidth=0.6, transform=axes.get_yaxis_transform()
    )
    if panel.y_label.startswith("risk_ratio"):
        axes.axvline(1, color=GREY, linewidth=0.8, linestyle=":")
    set_ticks(axes.xaxis, 3)
