"""The stability bounds of CXZ Theorems 5.1 to 5.4 and Remark 5.1, with constants that hold."""

from covstab.estimators.base import Estimator
from covstab.measures.statistics import MeanCovariance, Statistic


def lipschitz(estimator: Estimator, statistic: Statistic, dim: int) -> float | None:
    """How far the statistic can move for each unit that the sample's moments move, where that is proved."""
    if (known := statistic.lipschitz()) is None:
        return None
    matrix, of_statistic = known
    of_estimator = estimator.lipschitz(matrix, dim)
    return None if of_estimator is None else of_statistic * of_estimator


def moment_constant(statistic: Statistic, center: bool, mean_norm: float) -> float:
    """How far the law of the sample's moments can move for each unit of input distance.

    The second moment costs 2, centring costs 2 m, and reporting the mean as well costs 1. The paper has the
    largest of such terms where its proof gives their sum.
    """
    of_centring = 2 * mean_norm if center else 0
    of_mean = 1 if isinstance(statistic, MeanCovariance) else 0
    return 2 + of_centring + of_mean
