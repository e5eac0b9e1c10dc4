"""Rows with each column's own margin taken out."""

import numpy as np

from covstab.arrays import Array
from covstab.estimators.polychoric import MOST_CATEGORIES, ordinal_columns
from covstab.estimators.robust import midranks

_CATEGORIES_PER_SD = 2


def normal_scores(rows: Array) -> Array:
    """Items stay as they are, and other columns become the normal quantiles of their ranks.

    Ties shrink correlations, which leaves false edges. Where that would show beside the sampling error, as in
    counts with many zeros, the column is cut into categories, and so becomes an item.
    """
    from scipy.special import ndtri

    n, others = len(rows), ~ordinal_columns(rows)
    if not others.any():
        return rows
    quantiles = ndtri((midranks(rows.T[others]) + 1) / (n + 1))
    untied_variance = ndtri(np.arange(1, n + 1) / (n + 1)).var()
    tied = quantiles.var(axis=1) < (1 - n**-0.5) * untied_variance
    reach = MOST_CATEGORIES // 2
    quantiles[tied] = np.rint(_CATEGORIES_PER_SD * quantiles[tied]).clip(-reach, reach)
    scores = rows.copy()
    scores[:, others] = quantiles.T
    return scores
