"""Turning what users pass into the arrays that the kernels take, or into an error that names the cause."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from covstab.arrays import Array
from covstab.errors import InputError
from covstab.solvers.fits import Fit, Fits
from covstab.solvers.kernels import is_symmetric

Names: TypeAlias = Sequence[Any] | None

# Relative to the two standard deviations. It admits a matrix that was computed or stored in float32.
ASYMMETRY = 1e-6

_FLOAT = np.dtype(np.float64)


def as_floats(values: ArrayLike, what: str) -> Array:
    """A C-ordered, writable float64 array, so that each kernel is compiled once. It is never written to."""
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c":
            raise TypeError("it is complex")
        usable = array.dtype == _FLOAT and array.flags.carray
        return array if usable else np.array(array, dtype=_FLOAT, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must hold real numbers: {error}") from error


def as_scatter(S: ArrayLike, names: Names) -> tuple[Array, Names]:
    """A finite, symmetric matrix, and its columns' names."""
    matrix = as_floats(S, "S")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise InputError(
            f"S must be a square covariance matrix, but its shape is {matrix.shape}. "
            "For rows of observations X, pass numpy.cov(X, rowvar=False, bias=True)."
        )
    if names is None:
        names = getattr(S, "columns", None)
    else:
        check_names(names, len(matrix))
    if not is_symmetric(matrix):
        _check_entries(matrix, names)
        matrix = matrix / 2 + matrix.T / 2
    return matrix, names


def as_start(start: Fit | Fits | None, shape: tuple[int, ...]) -> tuple[Array, Array] | None:
    """The stacks of precisions and covariances of an earlier result."""
    if start is None:
        return None
    precision, covariance = as_floats(start.precision, "start"), as_floats(start.covariance, "start")
    if not precision.shape == covariance.shape == shape:
        raise InputError(f"start has the shape {precision.shape}, but the problem has the shape {shape}")
    return precision.reshape(-1, *shape[-2:]), covariance.reshape(-1, *shape[-2:])


def as_penalty(lam: ArrayLike, dim: int) -> Array:
    """A (dim, dim) matrix of penalties, or a (1, 1) matrix for one that every entry shares."""
    penalty = as_floats(lam, "lam")
    if penalty.ndim == 0:
        if not 0 <= penalty < math.inf:
            raise InputError(f"lam must be finite and at least 0, not {lam!r}")
        return penalty.reshape(1, 1)
    if penalty.shape != (dim, dim):
        raise InputError(f"lam must be a number or a {dim} x {dim} matrix, but its shape is {penalty.shape}")
    if not (penalty >= 0).all() or np.isinf(penalty.diagonal()).any():
        raise InputError("every entry of lam must be at least 0, and its diagonal must be finite")
    if not np.allclose(penalty, penalty.T, rtol=ASYMMETRY, atol=0):
        raise InputError("lam must be symmetric")
    return np.maximum(penalty, penalty.T, order="C")


def check_names(names: Names, dim: int) -> None:
    if names is not None and len(names) != dim:
        raise InputError(f"there are {len(names)} names for {dim} columns")


def name_columns(columns: Any, names: Names, limit: int = 8) -> str:
    """'column v3', 'columns v1 and v6' or, without names, 'columns 0, 2 and 5'."""
    labels = [str(column if names is None else list(names)[column]) for column in columns[:limit]]
    if len(columns) > limit:
        labels.append(f"{len(columns) - limit} more")
    if len(labels) == 1:
        return f"column {labels[0]}"
    return f"columns {', '.join(labels[:-1])} and {labels[-1]}"


def _check_entries(S: Array, names: Names) -> None:
    """Raise unless S is finite and symmetric, with no negative variance."""
    bad = ~np.isfinite(S)
    if bad.any():
        # A missing value in one column of the data spoils its whole row of S, and so touches every column.
        culprits = bad.diagonal() if bad.diagonal().any() else bad.any(axis=0) | bad.any(axis=1)
        raise InputError(f"S has NaN or infinite entries in {name_columns(np.flatnonzero(culprits), names)}")
    variances = S.diagonal()
    if (variances < 0).any():
        raise InputError(f"S has a negative variance in {name_columns(np.flatnonzero(variances < 0), names)}")
    deviations = np.sqrt(variances)
    uneven = np.argwhere(np.abs(S - S.T) > ASYMMETRY * np.outer(deviations, deviations))
    if len(uneven):
        i, j = uneven[0]
        raise InputError(
            f"S is not symmetric: for {name_columns([i, j], names)} it holds {S[i, j]:.9g} and {S[j, i]:.9g}"
        )
