"""Losses that compare the estimated matrix with the true one."""

from typing import Literal

import numpy as np

from covstab.arrays import Array
from covstab.estimators.estimate import Estimate
from covstab.matrices import inner
from covstab.measures.losses.base import Better, Comparison


class Divergence(Comparison):
    """Per variable: `stein` is SGJ (4), `entropy` its reverse, and `symmetrized_stein` their mean."""

    kind: Literal["stein", "entropy", "symmetrized_stein"]

    def compare(self, estimate: Estimate, truth: Estimate) -> Array:
        if self.kind == "symmetrized_stein":
            return (_stein(estimate, truth) + _stein(truth, estimate)) / 2
        return _stein(estimate, truth) if self.kind == "stein" else _stein(truth, estimate)


def _stein(first: Estimate, second: Estimate) -> Array:
    return (inner(first.precision, second.covariance) - first.log_det + second.log_det) / first.dim - 1


class Norm(Comparison):
    """A norm of the error, not squared: Frobenius, spectral, or the largest entry."""

    kind: Literal[
        "frobenius_covariance",
        "frobenius_precision",
        "spectral_covariance",
        "spectral_precision",
        "max_covariance",
        "max_precision",
    ]

    @property
    def needs_precision(self) -> bool:
        return self.kind.endswith("precision")

    def compare(self, estimate: Estimate, truth: Estimate) -> Array:
        norm, matrix = self.kind.split("_")
        error = getattr(estimate, matrix) - getattr(truth, matrix)
        if norm == "frobenius":
            return np.sqrt(inner(error, error))
        entries = np.linalg.eigvalsh(error) if norm == "spectral" else error.reshape(len(error), -1)
        return np.abs(entries).max(axis=1)


class TopEigenvalueError(Comparison):
    """The largest eigenvalue of the covariance less the true one, with its sign."""

    kind: Literal["top_eigenvalue_error"]

    @property
    def needs_precision(self) -> bool:
        return False

    @property
    def better(self) -> Better:
        return None

    def compare(self, estimate: Estimate, truth: Estimate) -> Array:
        return estimate.eigenvalues[:, 0] - truth.eigenvalues[:, 0]
