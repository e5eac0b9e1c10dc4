"""Turning what users pass into the arrays that the kernels take, or into an error that names the cause."""

import math

import numpy as np
from numpy.typing import ArrayLike

from covstab.arguments import STORAGE_ERROR, Names, aligned, as_floats, as_square, as_symmetric, names_of
from covstab.arrays import Array
from covstab.errors import InputError
from covstab.solvers.fits import Fit, Fits
from covstab.solvers.kernels.check import is_symmetric


def as_scatter(S: ArrayLike, names: Names) -> tuple[Array, Names]:
    """A finite, symmetric matrix, and its columns' names. A DataFrame is put in the order of `names`."""
    if names is None:
        matrix, names = as_square(S, "S"), names_of(S)
    else:
        matrix, names = as_square(aligned(S, names, "S", "names"), "S"), list(names)
        check_names(names, len(matrix))
    return matrix if is_symmetric(matrix) else as_symmetric(matrix, "S", names), names


def as_start(start: Fit | Fits | None, shape: tuple[int, ...], names: Names) -> tuple[Array, Array] | None:
    """The stacks of precisions and covariances of an earlier result."""
    if start is None:
        return None
    precision, covariance = (
        as_floats(aligned(matrix, names, "start", "S"), "start")
        for matrix in (start.precision, start.covariance)
    )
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
    if not np.allclose(penalty, penalty.T, rtol=STORAGE_ERROR, atol=0):
        raise InputError("lam must be symmetric")
    return np.maximum(penalty, penalty.T, order="C")


def as_member_penalties(lam: ArrayLike, count: int) -> Array:
    """One number for each member of a stack."""
    lams = as_floats(lam, "lam")
    if len(lams) != count:
        raise InputError(f"lam has {len(lams)} values for a stack of {count} matrices")
    if not ((lams >= 0) & (lams < math.inf)).all():
        raise InputError("every value of lam must be finite and at least 0")
    return lams


def check_names(names: Names, dim: int) -> None:
    if names is not None and len(names) != dim:
        raise InputError(f"there are {len(names)} names for {dim} columns")
