"""Lays out a chart's legend and panels. It sets its own margins, since a layout engine is slow."""

import math
import textwrap
from typing import NamedTuple

from matplotlib.lines import Line2D

from covstab.report.figures.canvas import COLOURS, GREY, LETTER, TEXT_LINE, Picture
from covstab.report.figures.chart import Chart
from covstab.report.figures.draw_curves import draw_curves, shared_extent
from covstab.report.figures.draw_dots import draw_dots, lane_height
from covstab.report.figures.strokes import Stroke, strokes_for
from covstab.text import plain

_TILE_WIDTHS = {1: 4.8, 2: 4.7, 3: 3.3}
"""By the number of columns. Any of them reads on a phone."""
_LEGEND_LINE = 0.2


class _Margins(NamedTuple):
    left: float
    right: float
    above: float
    below: float


def draw_chart(name: str, chart: Chart) -> Picture:
    columns = _columns(chart)
    is_time_series = any(panel.x_names for panel in chart.panels)
    width = 6.0 if is_time_series else _TILE_WIDTHS[columns]
    letters = int((width - 0.9) / LETTER)
    margins = _margins(chart, letters)
    inner_width = width - margins.left - margins.right
    if chart.lanes:
        inner_height = len(chart.lanes) * lane_height(len(chart.lines))
    else:
        inner_height = 2.4 if columns < 3 else 2.0
    height = margins.above + inner_height + margins.below

    drawn = {line for panel in chart.panels for line in panel.points["line"]}
    strokes = {line: stroke for line, stroke in strokes_for(chart.lines, COLOURS).items() if line in drawn}
    side_by_side = columns == 1 and sum(0.7 + LETTER * len(line) for line in strokes) < width
    legend_rows = 1 if side_by_side else math.ceil(len(strokes) / columns)
    legend_height = 0.1 + _LEGEND_LINE * legend_rows
    total_width = columns * width
    total_height = legend_height + height * math.ceil(len(chart.panels) / columns)

    figure = Picture(name, total_width, total_height)
    for column in range(columns):
        lines = list(strokes) if side_by_side else list(strokes)[column * legend_rows :][:legend_rows]
        if lines:
            legend = figure.legend(
                [_sample(strokes[line], joined=not chart.lanes) for line in lines],
                [plain(line, int((width - 0.6) / LETTER)) for line in lines],
                loc="upper left",
                bbox_to_anchor=(column / columns, 1),
                ncols=len(lines) if side_by_side else 1,
                borderaxespad=0.1,
                handlelength=1.2 if chart.lanes else 2.6,
            )
            figure.add_tile(legend, column * width, 0, width, legend_height)
    for place, panel in enumerate(chart.panels):
        row, column = divmod(place, columns)
        left, top = column * width, legend_height + row * height
        bottom = total_height - top - margins.above - inner_height
        box = (left + margins.left) / total_width, bottom / total_height
        axes = figure.add_axes((*box, inner_width / total_width, inner_height / total_height))
        figure.add_tile(axes, left, top, width, height)
        axes.set_title(textwrap.fill(panel.title, letters), loc="left", weight="bold")
        axes.set_xlabel(textwrap.fill(panel.y_label if chart.lanes else panel.x_label, letters))
        axes.xaxis.set_label_coords(0.5, -0.29 / inner_height)
        if chart.lanes:
            draw_dots(axes, panel, strokes, chart.lanes, letters=int(inner_width / LETTER))
            continue
        axes.set_ylabel(textwrap.fill(panel.y_label, int(inner_height / LETTER) + 4, max_lines=2))
        axes.yaxis.set_label_coords(-0.5 / inner_width, 0.5)
        draw_curves(axes, panel, strokes, shared_extent(chart, panel), inner_height)
        if panel.points["y"].isna().all():
            axes.text(0.5, 0.5, "no value", transform=axes.transAxes, ha="center", color=GREY)
    return figure


def _columns(chart: Chart) -> int:
    """A row for each measure, where that fits."""
    panels = len(chart.panels)
    if panels <= 2:
        return max(panels, 1)
    of_one_measure = panels / len({panel.y_label for panel in chart.panels})
    if chart.lanes or panels == 4 or (of_one_measure in (2, 4) and panels <= 8):
        return 2
    return 3


def _margins(chart: Chart, letters: int) -> _Margins:
    def tallest(texts: list[str]) -> float:
        return TEXT_LINE * max((len(textwrap.wrap(text, letters)) for text in texts), default=0)

    above = 0.12 + tallest([panel.title for panel in chart.panels])
    if chart.lanes:
        return _Margins(0.1, 0.2, 0.02, 0.38 + tallest([panel.y_label for panel in chart.panels]))
    has_exponents = any(panel.points["exponent"].notna().any() for panel in chart.panels)
    below = 0.42 + tallest([panel.x_label for panel in chart.panels])
    return _Margins(0.85, 0.45 if has_exponents else 0.2, above, below)


def _sample(stroke: Stroke, joined: bool) -> Line2D:
    return Line2D([], [], linestyle=stroke.dashes if joined else "", **stroke.marking())
