"""What the solvers return."""

from dataclasses import dataclass
from typing import Any

from covstab.arrays import Array


@dataclass(frozen=True, eq=False)
class Fit:
    """One estimate, which has passed the optimality check.

    Its matrices are DataFrames if the variables have names, and otherwise arrays.

    Attributes:
        precision: Symmetric and positive definite, with exact zeros where there is no edge.
        covariance: The inverse of `precision`.
        residual: A bound on the relative error of both matrices, whatever the units of the columns.
        iterations: Sweeps over the columns, plus Newton steps if any were needed.
        log_det: The log determinant of `precision`.
    """

    precision: Any
    covariance: Any
    residual: float
    iterations: int
    log_det: float


@dataclass(frozen=True, eq=False)
class Fits:
    """The estimates for a stack of scatter matrices: the fields of `Fit`, with a leading axis.

    `failures` gives the reason for each member that has no estimate; that member's entries are NaN.
    """

    precision: Array
    covariance: Array
    log_det: Array
    failures: dict[int, str]
