"""Users' points and weights, checked and put in one form."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from covstab.arguments import Names, as_floats, order_by_name, row_names
from covstab.arrays import Array, Indices
from covstab.errors import InputError


class Cloud(NamedTuple):
    """Points as the rows of a matrix, each with a positive mass."""

    points: Array
    masses: Array


def read_clouds(
    x: ArrayLike, y: ArrayLike, x_weights: ArrayLike | None, y_weights: ArrayLike | None
) -> tuple[Cloud, Cloud]:
    """Two samples of the same total mass.

    Each side is multiplied by the other's total instead of divided by its own. Equal or whole-number
    weights then add up without rounding, so no crumb of mass is left to travel a long way.
    """
    x_rows, y_rows = row_names(x), row_names(y)
    columns = order_by_name(getattr(y, "columns", None), getattr(x, "columns", None), "y", "x")
    x, y = _read_points(x, "x"), _read_points(y, "y")
    if y.ndim == 2:
        y = y[:, columns]
    if x.shape[1:] != y.shape[1:] and not x[0].size == y[0].size == 1:
        raise InputError(
            f"the points of x have shape {x.shape[1:]} and those of y {y.shape[1:]}; "
            "give one point a row, with the same columns in both"
        )
    x_masses = _read_weights(x_weights, len(x), x_rows, "x")
    y_masses = _read_weights(y_weights, len(y), y_rows, "y")
    x_total, y_total = math.fsum(x_masses), math.fsum(y_masses)
    x_order, y_order = x_masses.argsort(), y_masses.argsort()
    if _are_the_same(x_masses[x_order] / x_total, y_masses[y_order] / y_total):
        x_masses = _on_grid(x_masses, x_total)
        y_masses[y_order] = x_masses[x_order]
    elif x_total != y_total:
        x_masses, y_masses = x_masses * y_total, y_masses * x_total
    return _carrying_mass(x, x_masses), _carrying_mass(y, y_masses)


def net_masses(x: Cloud, y: Cloud) -> tuple[Array, Array]:
    """The distinct points of both samples (in order, if scalars), and x's mass less y's at each."""
    pooled = np.concatenate([x.points, y.points]) + 0.0  # Adding 0 turns -0.0 into 0.0.
    keys = pooled if pooled.shape[1] == 1 else pooled.view(np.dtype((np.void, pooled[0].nbytes)))
    _, first, labels = np.unique(keys.ravel(), return_index=True, return_inverse=True)

    def totals(labels: Indices, masses: Array) -> Array:
        order = masses.argsort()  # So that the order of the rows does not change the rounding.
        return np.bincount(labels[order], masses[order], len(first)).astype(np.float64)

    split = len(x.points)
    x_totals = totals(labels[:split], x.masses)
    net = x_totals - totals(labels[split:], y.masses)
    net[np.abs(net) <= 4 * np.spacing(x_totals)] = 0  # The same weights, normalised in two ways.
    return pooled[first], net


def _are_the_same(x_shares: Array, y_shares: Array) -> bool:
    """But for the rounding of normalising them."""
    return len(x_shares) == len(y_shares) and bool(
        (abs(x_shares - y_shares) <= 4 * np.spacing(x_shares)).all()
    )


def _on_grid(masses: Array, total: float) -> Array:
    """Weights that both samples share, rounded so that their sums cancel exactly in whatever order."""
    unit = 2 * math.ulp(total)
    return np.where(masses > 1e9 * unit, np.rint(masses / unit) * unit, masses)


def _carrying_mass(points: Array, masses: Array) -> Cloud:
    points = np.ascontiguousarray(points.reshape(len(points), -1))
    return Cloud(points, masses) if masses.all() else Cloud(points[masses > 0], masses[masses > 0])


def _read_numbers(values: ArrayLike, name: str) -> Array:
    numbers = as_floats(values, name)
    if not np.isfinite(numbers).all():
        row = np.argwhere(~np.isfinite(np.atleast_1d(numbers)))[0, 0]
        raise InputError(f"{name} has NaN or infinity, first in row {row}")
    return numbers


def _read_points(values: ArrayLike, name: str) -> Array:
    points = _read_numbers(values, name)
    if points.ndim == 0 or points.size == 0:
        raise InputError(f"{name} must hold at least one point, one a row, but has shape {points.shape}")
    return points


def _read_weights(values: ArrayLike | None, count: int, rows: Names, side: str) -> Array:
    if values is None:
        return np.ones(count)
    name = f"{side}_weights"
    weights = _read_numbers(values, name)
    if weights.shape != (count,):
        raise InputError(f"{name} has shape {weights.shape}, but {side} has {count} points")
    if weights.min() < 0:
        raise InputError(f"{name} is negative in row {weights.argmin()}")
    if weights.max() == 0:
        raise InputError(f"{name} is all zero")
    weights = weights[order_by_name(row_names(values), rows, name, f"the rows of {side}")]
    if weights.min() == weights.max():
        return np.ones(count)
    return np.ldexp(weights, -math.frexp(weights.max())[1])  # A power of two rounds nothing.
