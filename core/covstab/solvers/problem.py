"""A fit's options, and the one call of the compiled solver."""

import math
from functools import lru_cache
from threading import get_ident
from typing import Any, NamedTuple

import numpy as np

from covstab.arguments import Names, aligned
from covstab.arrays import Array
from covstab.errors import InputError
from covstab.solvers.inputs import as_penalty
from covstab.solvers.kernels.members import solve_members
from covstab.solvers.kernels.workspace import allocate

TOLERANCE = 1e-6
_LOOSEST = 0.1  # A fit this close also meets any looser tolerance.

_COLD = np.empty((0, 1, 1)), np.empty((0, 1, 1))


class FitOptions(NamedTuple):
    """All that defines a fit but the scatter matrix."""

    lam: Array  # Of shape (dim, dim), or (1, 1) for one value.
    penalize_diagonal: bool
    attractive: bool
    tol: float

    @property
    def plain(self) -> bool:
        """Whether nothing constrains the precision off its diagonal, so that the fit is an inverse."""
        on_edges = self.lam if len(self.lam) == 1 else np.triu(self.lam, 1)
        return not self.attractive and not on_edges.any()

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


def make_options(
    dim: int, names: Names, lam: Any, penalize_diagonal: bool, attractive: bool, tol: float
) -> FitOptions:
    if isinstance(lam, (float, int)):
        return _remembered_options(dim, lam, penalize_diagonal, attractive, tol)
    return _options(dim, aligned(lam, names, "lam", "S"), penalize_diagonal, attractive, tol)


def _options(dim: int, lam: Any, penalize_diagonal: bool, attractive: bool, tol: float) -> FitOptions:
    if not 0 < tol < math.inf:
        raise InputError(f"tol must be a positive number, not {tol!r}")
    attractive = bool(attractive)
    return FitOptions(
        as_penalty(lam, dim),
        bool(penalize_diagonal) and not attractive,
        attractive,
        min(float(tol), _LOOSEST),
    )


_remembered_options = lru_cache(maxsize=256)(_options)


def attempt(
    scatters: Array,
    options: FitOptions,
    start: tuple[Array, Array] | None = None,
    *,
    lams: Array | None = None,
    careful: bool = False,
) -> tuple[Array, Array, Array, int]:
    """Run the sweeps on a stack, from the precisions and covariances in `start`, at each one's own `lams`.

    Return the precisions, the covariances, the report of `solve_members`, and the number of failures.
    """
    count, dim, _ = shape = scatters.shape
    precision, covariance, report = np.zeros(shape), np.zeros(shape), np.empty((count, 3))
    workspace = _reused_workspace(dim, get_ident()) if dim <= 1024 else allocate(dim)
    penalties = options.lam[None] if lams is None else lams.reshape(-1, 1, 1)
    flags = options.penalize_diagonal, options.attractive, options.tol, careful
    arrays: tuple[Any, ...] = (*(start or _COLD), precision, covariance, report, *workspace)
    return precision, covariance, report, solve_members(scatters, penalties, *flags, *arrays)


@lru_cache(maxsize=4)
def _reused_workspace(dim: int, thread: int) -> tuple[Any, ...]:
    """Fresh memory would add a quarter to the time of an easy fit."""
    return allocate(dim)
