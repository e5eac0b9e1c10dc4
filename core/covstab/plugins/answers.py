"""The covariance or precision in whatever a user's estimator returns."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from covstab.arguments import as_covariance, as_symmetric
from covstab.arrays import Array
from covstab.estimators.definite import is_definite
from covstab.plugins.calling import checked_array

Matrix = Literal["covariance", "precision"]

_HOLDERS = "best_estimator_", "return_distribution_"
"""Where a scikit-learn search and a skfolio prior keep what they fitted."""


def read_answer(answer: object, bare: Matrix, dim: int) -> tuple[Matrix, Array]:
    """The one matrix that stands for the estimate. `bare` says what a matrix with no name is."""
    covariance, precision = _matrices(answer, bare)
    if precision is None:
        return "covariance", as_covariance(checked_array(covariance, (dim, dim), "the covariance"))
    matrix = checked_array(precision, (dim, dim), "the precision")
    # Beside a covariance, a dense or singular precision is only its inverse or pseudo-inverse.
    if covariance is not None and (matrix.all() or not is_definite(matrix)):
        return read_answer(covariance, "covariance", dim)
    return "precision", as_symmetric(matrix, "the precision", range(1, dim + 1))


def _matrices(answer: Any, bare: Matrix) -> tuple[Any, Any]:
    if isinstance(answer, tuple) and answer and np.ndim(answer[0]) == 2:
        # As scikit-learn's functions return them: then comes the precision, or a number that is not needed.
        others = [each for each in answer[1:2] if np.ndim(each) == 2]
        return (answer[0], others[0]) if others else _matrices(answer[0], bare)
    if isinstance(answer, Mapping):
        return answer.get("covariance"), answer.get("precision")
    if not hasattr(answer, "__array__"):
        for holder in _HOLDERS:
            if hasattr(answer, holder):
                return _matrices(getattr(answer, holder), bare)
        covariance, precision = _attribute(answer, "covariance"), _attribute(answer, "precision")
        if covariance is not None or precision is not None:
            return covariance, precision
        if hasattr(answer, "get_covariance"):
            return answer.get_covariance(), None
        if hasattr(answer, "fit"):
            raise TypeError(f"{type(answer).__name__} has neither covariance_ nor precision_ after its fit")
    return (answer, None) if bare == "covariance" else (None, answer)


def _attribute(answer: object, matrix: Matrix) -> Any:
    return getattr(answer, f"{matrix}_", getattr(answer, matrix, None))
