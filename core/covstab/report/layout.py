"""Places the nodes of a graph in the plane, with the edges of each component in the given proportions."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, shortest_path

from covstab.arrays import Array, Indices

ROUNDS = 100
GAP = np.array([1.6, 1.0])
"""Between components. Names are wider than they are high."""


def arrange(pairs: Indices, lengths: Array, nodes: int) -> Array:
    """Each connected component is laid out alone. They are then put in rows, the tallest first."""
    graph = coo_array((lengths, tuple(pairs.T)), (nodes, nodes)).tocsr()
    count, component = connected_components(graph, directed=False)
    steps = shortest_path(graph, directed=False)
    members = [np.flatnonzero(component == each) for each in range(count)]
    shapes = [_least_stress(steps[np.ix_(own, own)]) for own in members]
    boxes = np.array([shape.max(axis=0) + GAP for shape in shapes])
    row_width = max(boxes[:, 0].max(), 1.25 * np.sqrt(boxes.prod(axis=1).sum()))
    places, left, top, row_height = np.empty((nodes, 2)), 0.0, 0.0, 0.0
    for each in np.argsort(-boxes[:, 1], kind="stable"):
        if left + boxes[each, 0] > row_width:
            left, top, row_height = 0.0, top + row_height, 0.0
        places[members[each]] = (shapes[each] + [left, top]) * [1, -1]
        left, row_height = left + boxes[each, 0], max(row_height, boxes[each, 1])
    return places


def _least_stress(steps: Array) -> Array:
    """Distances in the plane near those in the graph, by stress majorization from classical scaling."""
    steps = steps / steps[steps > 0].min()
    squares = steps**2
    values, vectors = np.linalg.eigh(
        squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares - squares.mean()
    )
    places = vectors[:, :-3:-1] * np.sqrt(values[:-3:-1].clip(0) / 2)
    # Nodes with the same neighbours start at one point, which they would never leave.
    places += np.random.default_rng(0).normal(0, 0.02, places.shape)
    weights = np.divide(1, squares, out=np.zeros_like(steps), where=steps > 0)
    inverse = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1)
    for _ in range(ROUNDS if len(steps) > 2 else 1):
        points = places[:, 0] + 1j * places[:, 1]
        pull = weights * steps / np.abs(points[:, None] - points).clip(1e-9)
        places = inverse @ (pull.sum(axis=1)[:, None] * places - pull @ places)
    # A crowded component is given room for its names.
    places *= max(1, np.sqrt(len(steps) / np.prod(np.ptp(places, axis=0) + 1)))
    return places - places.min(axis=0)
