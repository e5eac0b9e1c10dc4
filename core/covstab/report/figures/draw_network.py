"""Draws a network."""

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from covstab.arrays import Array
from covstab.report.figures.canvas import COLOURS, FONT_POINTS, GREY, INK, LETTER, POINTS, Picture
from covstab.report.figures.chart import Network
from covstab.text import plain

_LONGEST_INSIDE = 4
"""Names no longer than this are written within their nodes."""
# Where a name may go, in its own widths and heights from the node.
_SPOTS = [(0, 0.85), (0, -0.85), (0.58, 0), (-0.58, 0), (0.5, 0.8), (-0.5, 0.8), (0.5, -0.8), (-0.5, -0.8)]


def draw_network(name: str, network: Network) -> Picture:
    """The axes are in inches, so that the size of a name is known."""
    graph = nx.Graph()
    graph.add_weighted_edges_from(network.edges[["source", "target", "partial_correlation"]].to_numpy())
    if not graph:
        figure = Picture(name, 4.8, 0.6)
        figure.text(0.02, 0.5, "There is no edge to draw.", color=GREY)
        return figure
    graph.add_nodes_from(network.lone_variables)
    width = float(np.clip(1.05 * np.sqrt(len(graph)), 4.8, 8.0))
    height = min(width, 0.95 * np.sqrt(len(graph)))
    names = [plain(node, 20) for node in graph]
    inside = max(map(len, names)) <= _LONGEST_INSIDE and len(graph) <= 60
    margins = np.array([0.3 if inside else 0.1 + LETTER * max(map(len, names)) / 2, 0.3])
    places = margins + arrange(graph) * ([width, height] - 2 * margins)

    figure = Picture(name, width, height)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height))
    axes.set_axis_off()
    place_of = dict(zip(graph, places, strict=True))
    _draw_edges(axes, graph, place_of)
    if inside:
        diameter = 10 + POINTS * LETTER * max(map(len, names))
        axes.plot(*places.T, "o", color=GREY, markerfacecolor="white", markersize=diameter)
        for (x, y), text in zip(places, names, strict=True):
            axes.text(x, y, text, ha="center", va="center", size=8.5)
    else:
        axes.plot(*places.T, "o", color=INK, markersize=4.5)
        on_edges = np.concatenate(
            [np.linspace(place_of[one], place_of[other], 10) for one, other in graph.edges]
        )
        hubs_first = np.argsort([-degree for _, degree in graph.degree], kind="stable")
        _write_names(axes, places, on_edges, names, hubs_first.tolist())
    return figure


def arrange(graph: nx.Graph) -> Array:
    """Places in the unit square. Strong edges are short, so that what belongs together stands together."""

    def length(source: str, target: str, edge: dict[str, float]) -> float:
        return float(np.clip(abs(edge["weight"]), 0.08, 0.3)) ** -1.0 / 3

    steps = dict(nx.all_pairs_dijkstra_path_length(graph, weight=length))
    # Nodes that no path joins are held as far apart as a plane that is evenly filled would have them.
    apart = max(np.sqrt(len(graph)) * 1.3, 3.0)
    lengths = {
        node: {other: min(steps[node].get(other, apart), 2 * apart) for other in graph} for node in graph
    }
    places = np.array(list(nx.kamada_kawai_layout(graph, dist=lengths).values()))
    middle = (places.min(axis=0) + places.max(axis=0)) / 2
    return 0.5 + (places - middle) / np.ptp(places, axis=0).clip(0.5)


def _draw_edges(axes: Axes, graph: nx.Graph, places: dict[str, Array]) -> None:
    edges = list(graph.edges(data="weight"))
    strongest = max(abs(weight) for _, _, weight in edges)
    lines = LineCollection(
        [np.array([places[source], places[target]]) for source, target, _ in edges],
        colors=[COLOURS[0] if weight > 0 else COLOURS[1] for _, _, weight in edges],
        linestyles=["solid" if weight > 0 else (0, (2.5, 1.2)) for _, _, weight in edges],
        linewidths=[0.4 + 3.6 * (abs(weight) / strongest) ** 1.5 for _, _, weight in edges],
        alpha=0.8,
        zorder=1,
    )
    axes.add_collection(lines)


def _write_names(axes: Axes, places: Array, on_edges: Array, names: list[str], order: list[int]) -> None:
    """Each goes to the first spot beside its node where it covers least of the graph and of earlier names."""
    points = FONT_POINTS if len(names) < 60 else 7.5
    centres = [*places, *on_edges]
    sizes = [np.full(2, 0.08)] * len(places) + [np.full(2, 0.02)] * len(on_edges)
    backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.75, "pad": 0.3}
    for node in order:
        size = np.array([0.6 * len(names[node]) + 0.3, 1.15]) * points / POINTS
        spots = places[node] + _SPOTS * size
        overlaps = ((np.array(sizes) + size) / 2 - np.abs(spots[:, None] - centres)).clip(0).prod(axis=2)
        beyond_the_side = np.abs(spots[:, 0] - np.mean(axes.get_xlim())) > (axes.get_xlim()[1] - size[0]) / 2
        x, y = centre = spots[np.argmin(overlaps.sum(axis=1) + beyond_the_side)]
        axes.text(x, y, names[node], ha="center", va="center", size=points, bbox=backing)
        centres.append(centre)
        sizes.append(size)
