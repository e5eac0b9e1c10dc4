"""The solvers as scikit-learn estimators, with the methods of `sklearn.covariance.GraphicalLasso`."""

from typing import Any, Self

import numpy as np
from sklearn.covariance import EmpiricalCovariance
from sklearn.utils.validation import validate_data

from covstab.arguments import Names, aligned, as_square, names_of
from covstab.arrays import Array
from covstab.errors import InputError
from covstab.models.sample import Sample
from covstab.solvers import Fit, glasso, mtp2
from covstab.solvers.problem import TOLERANCE

__all__ = ["MTP2", "GraphicalLasso"]


class _Estimator(EmpiricalCovariance):  # type: ignore[misc]
    alpha: float
    covariance: str | None
    tol: float

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit to the rows of X or, with `covariance="precomputed"`, to the covariance matrix X."""
        if self.covariance not in (None, "precomputed"):
            raise InputError(f"covariance must be None or 'precomputed', not {self.covariance!r}")
        given, X = X, validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        names = getattr(self, "feature_names_in_", None)
        if self.covariance == "precomputed":
            location, S = np.zeros(X.shape[1]), as_square(given, "X")
        elif self.assume_centered:
            location, S = np.zeros(X.shape[1]), X.T @ X / len(X)
        else:
            sample = Sample(X[None])
            location, S = sample.mean[0], sample.covariance[0]

        alpha = aligned(self.alpha, names_of(given), "alpha", "X")
        fit = self._solve(S, alpha, names)
        # scikit-learn's attributes are arrays, in the order of `feature_names_in_`.
        self.covariance_, self.precision_ = np.array(fit.covariance), np.array(fit.precision)
        self.location_ = location
        self.n_iter_, self.residual_ = max(fit.iterations, 1), fit.residual

        # scikit-learn lists its objective, with its constant, and the duality gap at each iteration.
        edges = np.abs(self.precision_ - np.diag(self.precision_.diagonal()))
        linear = float((S * self.precision_).sum() + (np.where(edges > 0, alpha, 0) * edges).sum())
        self.costs_ = [(linear - fit.log_det + 2 * len(S) * np.log(2 * np.pi), linear - len(S))]
        return self

    def _solve(self, S: Array, alpha: Any, names: Names) -> Fit:
        raise NotImplementedError

    def error_norm(
        self, comp_cov: Any, norm: str = "frobenius", scaling: bool = True, squared: bool = True
    ) -> Any:
        """As in scikit-learn, but a DataFrame is matched to the fitted features by name."""
        names = getattr(self, "feature_names_in_", None)
        return super().error_norm(aligned(comp_cov, names, "comp_cov", "the fit"), norm, scaling, squared)


class GraphicalLasso(_Estimator):
    """A stand-in for `sklearn.covariance.GraphicalLasso`, which leaves the diagonal free of penalty.

    `tol` bounds the relative error of `precision_` and `covariance_`, and a fit that misses it raises.
    `mode`, `enet_tol`, `max_iter`, `verbose` and `eps` steer scikit-learn's own method, and are unused here.
    """

    def __init__(
        self,
        alpha: float = 0.01,
        *,
        mode: str = "cd",
        covariance: str | None = None,
        tol: float = TOLERANCE,
        enet_tol: float = 1e-4,
        max_iter: int = 100,
        verbose: bool = False,
        eps: float = 2.0**-52,
        assume_centered: bool = False,
    ) -> None:
        super().__init__(assume_centered=assume_centered)
        self.alpha, self.covariance, self.tol = alpha, covariance, tol
        self.mode, self.enet_tol, self.max_iter = mode, enet_tol, max_iter
        self.verbose, self.eps = verbose, eps

    def _solve(self, S: Array, alpha: Any, names: Names) -> Fit:
        return glasso(S, alpha, penalize_diagonal=False, names=names, tol=self.tol)


class MTP2(_Estimator):
    """The Gaussian likelihood's maximum among models with no negative partial correlation.

    It needs no tuning, and `alpha` adds an l1 penalty off the diagonal. The rest is as in `GraphicalLasso`.
    """

    def __init__(
        self,
        alpha: float = 0.0,
        *,
        covariance: str | None = None,
        tol: float = TOLERANCE,
        assume_centered: bool = False,
    ) -> None:
        super().__init__(assume_centered=assume_centered)
        self.alpha, self.covariance, self.tol = alpha, covariance, tol

    def _solve(self, S: Array, alpha: Any, names: Names) -> Fit:
        return mtp2(S, alpha, names=names, tol=self.tol)
