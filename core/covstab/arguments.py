"""Checks of the arrays that users pass, and of their names, with errors that name the cause."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from covstab.arrays import Array
from covstab.errors import InputError
from covstab.roots import square_root
from covstab.text import listed

Names: TypeAlias = Sequence[Any] | None

STORAGE_ERROR = 1e-6
"""How far off a correlation may be, if it was computed or stored in float32 or to seven digits."""

_FLOAT = np.dtype(np.float64)


def as_floats(values: ArrayLike, what: str) -> Array:
    """A C-ordered, writable float64 array, so that each kernel is compiled once. It is never written to."""
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c" or (array is not values and np.ma.is_masked(values)):
            raise TypeError("it has complex or masked entries")
        usable = array.dtype == _FLOAT and array.flags.carray
        return array if usable else np.array(array, dtype=_FLOAT, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be a rectangular array of real numbers: {error}") from error


def as_square(values: ArrayLike, what: str) -> Array:
    """A square matrix. A DataFrame whose rows bear its columns' names in another order is put right."""
    matrix = as_floats(values, what)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise InputError(
            f"{what} must be a square covariance matrix, but its shape is {matrix.shape}. "
            "For rows of observations X, pass numpy.cov(X, rowvar=False, bias=True)."
        )
    if (columns := names_of(values)) is not None:
        rows = row_names(values) or []
        if rows != columns and set(rows) == set(columns):
            return matrix[order_by_name(rows, columns, f"the index of {what}", "its header")]
    return matrix


def as_symmetric(matrix: Array, what: str, names: Names) -> Array:
    """Made exactly symmetric. Raises unless it is finite and nearly so already, with no negative variance."""
    bad = ~np.isfinite(matrix)
    if bad.any():
        # A missing value in one column of the data spoils its whole row, and so touches every column.
        culprits = np.flatnonzero(
            bad.diagonal() if bad.diagonal().any() else bad.any(axis=0) | bad.any(axis=1)
        )
        raise InputError(f"{what} has NaN or infinite entries in {name_columns(culprits, names)}")
    if len(negative := np.flatnonzero(matrix.diagonal() < 0)):
        raise InputError(f"{what} has a negative variance in {name_columns(negative, names)}")
    deviations = np.sqrt(matrix.diagonal())
    uneven = np.argwhere(np.abs(matrix - matrix.T) > STORAGE_ERROR * np.outer(deviations, deviations))
    if len(uneven):
        i, j = uneven[0]
        raise InputError(
            f"{what} is not symmetric: for {name_columns([i, j], names)} it holds "
            f"{matrix[i, j]:.9g} and {matrix[j, i]:.9g}"
        )
    return matrix / 2 + matrix.T / 2


def as_covariance(matrix: Array, names: Names = None) -> Array:
    """The same, and raises unless it is positive semidefinite. Columns with no names are counted from 1."""
    matrix = as_symmetric(matrix, "the matrix", names or range(1, len(matrix) + 1))
    square_root(matrix)
    return matrix


def names_of(values: object) -> list[Any] | None:
    """A DataFrame's columns, or a Series' index."""
    columns = getattr(values, "columns", None)
    return row_names(values) if columns is None else list(columns)


def row_names(values: Any) -> list[Any] | None:
    """The index of a DataFrame or a Series."""
    return values.index.tolist() if hasattr(values, "iloc") else None


def order_by_name(given: Names, wanted: Names, what: str, other: str) -> list[int] | slice:
    """The index that puts things named `given` in the order of `wanted`. Raises unless the names match.

    `what` and `other` say whose names those are. If either has none, or only pandas' default 0, 1, 2 and so
    on, the things stay in their places, and the caller checks their number.

    >>> order_by_name(["b", "c", "a"], ["a", "b", "c"], "mean", "covariance")
    [2, 0, 1]
    """
    if given is None or wanted is None or list(given) == list(wanted):
        return slice(None)
    places, wanted_set = {name: place for place, name in enumerate(given)}, set(wanted)
    if places.keys() != wanted_set:
        if any(list(names) == list(range(len(names))) for names in (given, wanted)):
            return slice(None)
        extra = [name for name in given if name not in wanted_set]
        missing = [name for name in wanted if name not in places]
        sides = (what, extra), (other, missing)
        differences = "; ".join(f"only {side} has {listed(names)}" for side, names in sides if names)
        raise InputError(f"{what} and {other} must have the same names, but {differences}")
    for side, names in (what, given), (other, wanted):
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(
                f"{what} and {other} cannot be matched by name: {side} repeats {listed(repeated)}"
            )
    return [places[name] for name in wanted]


def aligned(values: Any, names: Names, what: str, other: str) -> Any:
    """A Series, or a square DataFrame, as an array in the order of `names`. Anything else is unchanged."""
    if (given := names_of(values)) is None:
        return values
    order = order_by_name(given, names, what, other)
    if np.ndim(values) == 1:
        return as_floats(values, what)[order]
    return np.ascontiguousarray(as_square(values, what)[order][:, order])


def labelled(values: Array, names: Names) -> Any:
    """A vector as a Series, and a square matrix as a DataFrame, if there are names."""
    if names is None:
        return values
    import pandas as pd  # It is slow to import, and arrays need none of it.

    index = pd.Index(names)
    return pd.Series(values, index) if values.ndim == 1 else pd.DataFrame(values, index, index, copy=False)


def name_columns(columns: Any, names: Names) -> str:
    """'column v3', 'columns v1 and v6' or, without names, 'columns 0, 2 and 5'."""
    labels = columns if names is None else map(list(names).__getitem__, columns)
    return f"column{'s' * (len(columns) > 1)} {listed(labels, 9)}"
