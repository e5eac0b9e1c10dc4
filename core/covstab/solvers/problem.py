"""A problem's settings, and the one call of the compiled solver."""

import math
from functools import lru_cache
from threading import current_thread, get_ident, main_thread
from typing import Any, NamedTuple

import numpy as np

from covstab.arrays import Array
from covstab.errors import InputError
from covstab.solvers import kernels
from covstab.solvers.inputs import as_penalty
from covstab.solvers.simd import LANES

TOLERANCE = 1e-6

_COLD = np.empty((0, 1, 1)), np.empty((0, 1, 1))


class Settings(NamedTuple):
    """All that defines a fit but the scatter matrix."""

    lam: Array  # Of shape (dim, dim), or (1, 1) for one value.
    penalize_diagonal: bool
    attractive: bool
    tol: float
    plain: bool  # Nothing constrains the precision off its diagonal, so the fit is an inverse.

    def bounds(self, S: Array) -> tuple[Array, Array, Array]:
        """The dual's lower and upper bounds at a unit diagonal, and the variances that scale them back."""
        variances = self.variances(S)
        units = np.outer(np.sqrt(variances), np.sqrt(variances))
        lower = (S - self.lam) / units
        upper = np.full_like(S, np.inf) if self.attractive else (S + self.lam) / units
        np.fill_diagonal(lower, 1)
        np.fill_diagonal(upper, 1)
        return lower, upper, variances

    def variances(self, S: Array) -> Array:
        """The diagonal of the fitted covariance."""
        return S.diagonal() + self.penalize_diagonal * self.lam.diagonal()


def make_settings(dim: int, lam: Any, penalize_diagonal: bool, attractive: bool, tol: float) -> Settings:
    build = _remembered_settings if isinstance(lam, (float, int)) else _settings
    return build(dim, lam, penalize_diagonal, attractive, tol)


def _settings(dim: int, lam: Any, penalize_diagonal: bool, attractive: bool, tol: float) -> Settings:
    if not 0 < tol < 0.1:
        raise InputError(f"tol must be between 0 and 0.1, not {tol!r}")
    penalty = as_penalty(lam, dim)
    free = penalty.item() == 0 if len(penalty) == 1 else not np.triu(penalty, 1).any()
    attractive = bool(attractive)
    return Settings(
        penalty, bool(penalize_diagonal) and not attractive, attractive, float(tol), free and not attractive
    )


_remembered_settings = lru_cache(maxsize=256)(_settings)


def attempt(
    scatters: Array, settings: Settings, start: tuple[Array, Array] | None = None, careful: bool = False
) -> tuple[Array, Array, Array, int]:
    """Run the sweeps on a stack, from the precisions and covariances in `start`.

    Return the precisions, the covariances, the report of `kernels.solve_members`, and the number of failures.
    """
    count, dim, _ = shape = scatters.shape
    precision, covariance, report = np.zeros(shape), np.zeros(shape), np.empty((count, 3))
    workspace = _reused_workspace(dim, get_ident()) if dim <= 1024 else _workspace(dim)
    arrays: tuple[Any, ...] = (*(start or _COLD), precision, covariance, report, *workspace)
    failures = kernels.solve_members(scatters, *settings, careful, *arrays)
    return precision, covariance, report, failures


@lru_cache(maxsize=4)
def _reused_workspace(dim: int, thread: int) -> tuple[Any, ...]:
    """Fresh memory would add a quarter to the time of an easy fit."""
    return _workspace(dim)


def _workspace(dim: int) -> tuple[Any, ...]:
    # A spare lane takes padding. An odd number of lanes keeps a column's entries in different cache sets.
    width = (math.ceil(dim / LANES) + 1 | 1) * LANES
    # Only the main thread runs signal handlers, so the others never stop to look for Ctrl-C.
    effort = np.array([0.0 if current_thread() is main_thread() else -math.inf])
    return (
        effort,
        _aligned((len(kernels.MATRICES), dim, width), np.float64),
        _aligned((len(kernels.VECTORS), width), np.float64),
        _aligned((len(kernels.SINGLES), dim + LANES, width), np.float32),
        _aligned((len(kernels.INDICES), width), np.uint32),
    )


def _aligned(shape: tuple[int, ...], dtype: Any) -> Any:
    """An empty array that begins on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.empty(size + 64, dtype=np.uint8)
    return np.ndarray(shape, dtype, buffer, offset=-buffer.ctypes.data % 64)
