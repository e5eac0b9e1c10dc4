"""The picture of a network."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from covstab.arrays import Array, Indices
from covstab.report.canvas import COLOURS, GREY, INK, WIDTH, Picture
from covstab.report.layout import arrange
from covstab.text import plain

_KINDS = {"trusted, positive": COLOURS[0], "trusted, negative": COLOURS[1], "not trusted": "#c3c9d1"}
# Where a name may go, in its own widths and heights from the node.
_SPOTS = [(0, 0.85), (0, -0.85), (0.58, 0), (-0.58, 0), (0.5, 0.8), (-0.5, 0.8), (0.5, -0.8), (-0.5, -0.8)]


def draw_network(edges: pd.DataFrame) -> Picture:
    codes, names = pd.factorize(edges[["source", "target"]].to_numpy().ravel())
    pairs = codes.reshape(-1, 2)
    if not len(pairs):
        figure = Picture((WIDTH, 1))
        figure.text(0.5, 0.5, "no edge was selected", ha="center", color=GREY)
        return figure
    strength = edges["partial_correlation"].fillna(0).to_numpy()
    weights = np.abs(strength) / (np.abs(strength).max() or 1)
    # Strong edges are short, so that what belongs together stands together.
    places = arrange(pairs, weights.clip(0.1, 0.5) ** -0.55, len(names))
    # The axes are in inches, so that the size of a name is known.
    places = places * min(
        (WIDTH - 1.6) / np.ptp(places[:, 0]).clip(1), 11 / np.ptp(places[:, 1]).clip(1), 2.2
    )
    places -= places.min(axis=0) - [(WIDTH - np.ptp(places[:, 0])) / 2, 0.3]
    height = places[:, 1].max() + 0.7
    figure = Picture((WIDTH, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(0, height))
    axes.set_axis_off()
    kinds = np.where(edges["trusted"], strength < 0, 2)
    widths = 0.6 + 2.4 * weights
    for kind, colour in enumerate(_KINDS.values()):
        own = kinds == kind
        axes.add_collection(
            LineCollection(
                list(places[pairs[own]]), colors=colour, linewidths=widths[own], alpha=0.75, zorder=-kind
            )
        )
    axes.plot(*places.T, "o", color=INK, markersize=4.5 if len(names) < 100 else 2.5)
    _name_nodes(
        axes, places, [plain(name, 24) for name in names], np.argsort(-np.bincount(codes), kind="stable")
    )
    shown = {label: colour for kind, (label, colour) in enumerate(_KINDS.items()) if kind in kinds}
    figure.legend(
        [Line2D([], [], color=colour, linewidth=2) for colour in shown.values()],
        list(shown),
        loc="upper left",
        ncols=3,
    )
    return figure


def _name_nodes(axes: Axes, places: Array, names: list[str], order: Indices) -> None:
    """Hubs first. A name is left out where it would cover another."""
    points = 9 if len(names) < 60 else 7.5 if len(names) < 150 else 6.5
    centres, sizes = list(places), [np.full(2, 0.03)] * len(places)
    backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0.3}
    for node in order:
        size = np.array([0.66 * len(names[node]) + 0.3, 1.15]) * points / 72
        taken, reach = np.array(centres), (np.array(sizes) + size) / 2
        reach[node] = 0
        for spot in _SPOTS:
            centre = places[node] + spot * size
            if not (np.abs(taken - centre) < reach).all(axis=1).any() and size[0] < 2 * min(
                centre[0], WIDTH - centre[0]
            ):
                axes.text(
                    centre[0], centre[1], names[node], ha="center", va="center", size=points, bbox=backing
                )
                centres.append(centre)
                sizes.append(size)
                break
