"""Slow, independent answers for the tests and the benchmark."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog, minimize
from scipy.spatial.distance import cdist


def shares(weights, count):
    weights = np.ones(count) if weights is None else np.asarray(weights, dtype=float)
    return weights / weights.sum()


def _sums(rows, columns):
    """The matrices that take a flattened plan to its row sums and to its column sums."""
    return (
        sparse.kron(sparse.eye(rows), np.ones((1, columns))),
        sparse.kron(np.ones((1, rows)), sparse.eye(columns)),
    )


def transport_by_highs(costs, x_weights=None, y_weights=None):
    masses = np.concatenate([shares(x_weights, costs.shape[0]), shares(y_weights, costs.shape[1])])
    return linprog(costs.ravel(), A_eq=sparse.vstack(_sums(*costs.shape)), b_eq=masses, method="highs").fun


def support_by_highs(x, y, order, x_weights=None, y_weights=None):
    """The linear program (59) of Chen, Xu and Zähle, with the distance factor that its cost lacks."""
    net = np.concatenate([shares(x_weights, len(x)), -shares(y_weights, len(y))])
    points, net = np.concatenate([x, y])[net != 0], net[net != 0]
    density = np.maximum(1, np.linalg.norm(points, axis=1)) ** (order - 1)
    costs = np.maximum.outer(density, density) * cdist(points, points)
    leaving, arriving = _sums(*costs.shape)
    return linprog(costs.ravel(), A_eq=leaving - arriving, b_eq=net, method="highs").fun


def shortest_polyline(x, y, order, segments=60):
    """The least length of a polyline from x to y in the plane, by direct minimisation."""
    times = np.linspace(0, 1, segments + 1)[1:-1, None]
    nodes = ((np.arange(16) + 0.5) / 16)[:, None, None]

    def length_and_gradient(corners):
        path = np.vstack([x, corners.reshape(-1, 2), y])
        steps = np.diff(path, axis=0)
        lengths = np.linalg.norm(steps, axis=1, keepdims=True)
        points = path[:-1] + nodes * steps
        radii = np.maximum(1, np.linalg.norm(points, axis=2, keepdims=True))
        density = (radii ** (order - 1)).mean(axis=0)
        push = (radii > 1) * (order - 1) * radii ** (order - 3) * points * lengths
        pull = density * steps / lengths
        at_ends, at_starts = (nodes * push).mean(axis=0) + pull, ((1 - nodes) * push).mean(axis=0) - pull
        return (density * lengths).sum(), (at_ends[:-1] + at_starts[1:]).ravel()

    start = (x + times * (y - x)).ravel()
    return minimize(length_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": 400}).fun
