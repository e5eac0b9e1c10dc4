"""The Wasserstein and Fortet-Mourier distances between two weighted samples."""

import math
from numbers import Real
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from covstab.arrays import Array
from covstab.distances.clouds import net_masses, read_clouds
from covstab.distances.euclidean import euclidean_costs
from covstab.distances.geodesic import fortet_mourier_costs, line_costs
from covstab.distances.support import support_costs
from covstab.distances.transport import transport, transport_on_line
from covstab.errors import InputError

# The network simplex holds about 70 bytes for each pair.
MAX_PAIRS = 25_000_000

Lengths = TypeVar("Lengths", float, Array)


@np.errstate(over="ignore", invalid="ignore")  # _in_range reports it.
def wasserstein(
    x: ArrayLike,
    y: ArrayLike,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    order: float = 1,
) -> float:
    """The Wasserstein distance: the least (E |X - Y|^order)^(1 / order) over couplings of two samples.

    Each row is a point: a scalar, a vector, or a matrix under the Frobenius norm. Weights are equal by
    default, and need not sum to 1. Unless the points are scalars, len(x) * len(y) is at most 25 million.
    Two DataFrames' columns are matched by name, and so is a Series of weights to its sample's index.

    >>> wasserstein([0, 1], [2, 3])
    2.0
    """
    order = _read_order(order)
    source, sink = read_clouds(x, y, x_weights, y_weights)
    if order == 1:
        return _kantorovich(*net_masses(source, sink), source.masses.sum(), 1, "exact")
    if not net_masses(source, sink)[1].any():
        return 0.0
    dim = source.points.shape[1]
    if dim == 1:
        return _in_range(transport_on_line(source, sink, order))
    _check_size(len(source.points), len(sink.points))
    distances = _in_range(euclidean_costs(source.points, sink.points))
    total = float(source.masses.sum())
    return _in_range(transport(distances, source.masses, sink.masses, order, dim) / total ** (1 / order))


@np.errstate(over="ignore", invalid="ignore")  # _in_range reports it.
def fortet_mourier(
    x: ArrayLike,
    y: ArrayLike,
    order: float = 2,
    method: Literal["exact", "support"] = "exact",
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
) -> float:
    """The Fortet-Mourier distance of Chen, Xu and Zähle, equation (4). Order 1 is `wasserstein`.

    It is the largest E f(X) - E f(Y) over the functions with
    |f(x) - f(y)| <= max(1, |x|, |y|)^(order - 1) |x - y|. With method="exact" that must hold everywhere.
    With "support" it must hold only at the samples' points, as in the paper's Appendix C, which gives an
    upper bound. Points, weights and limits are as in `wasserstein`; "support" takes 5,000 points in all.

    >>> fortet_mourier([[0, 0]], [[10, 0]]), fortet_mourier([[0, 0]], [[10, 0]], method="support")
    (50.5, 100.0)
    """
    order = _read_order(order)
    if method not in ("exact", "support"):
        raise InputError(f"method must be 'exact' or 'support', not {method!r}")
    source, sink = read_clouds(x, y, x_weights, y_weights)
    return _kantorovich(*net_masses(source, sink), source.masses.sum(), order, method)


def _kantorovich(points: Array, net: Array, total: float, order: float, method: str) -> float:
    """Transport under a path metric. Mass that both samples have at a point stays, so only `net` matters."""
    gives, takes = net > 0, net < 0
    if not (gives.any() and takes.any()):
        return 0.0
    if points.shape[1] == 1:
        left, right = points[:-1, 0], points[1:, 0]
        if method == "exact" and order != 1:
            steps = line_costs(left, right, order)
        else:
            steps = np.maximum(1, np.maximum(-left, right)) ** (order - 1) * (right - left)
        return _in_range(float(np.abs(net.cumsum()[:-1]) / total @ steps))
    if method == "exact" or order == 1:
        _check_size(gives.sum(), takes.sum())
        costs = fortet_mourier_costs(points[gives], points[takes], order)
    else:
        _check_size(len(points), len(points))
        costs = support_costs(points, gives, takes, order)
    return _in_range(transport(_in_range(costs), net[gives], -net[takes], 1, points.shape[1]) / float(total))


def _read_order(order: object) -> float:
    if not isinstance(order, Real) or not 1 <= float(order) < math.inf:
        raise InputError(f"order must be a finite number, at least 1, not {order!r}")
    return float(order)


def _check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_PAIRS:
        raise InputError(
            f"transport between {rows:,} and {columns:,} points is over the limit of {MAX_PAIRS:,} pairs; "
            "average the distance over smaller batches"
        )


def _in_range(lengths: Lengths) -> Lengths:
    if not np.isfinite(lengths).all():
        raise InputError(
            "the distances between these points overflow float64; use larger units or a lower order"
        )
    return lengths
