"""Rows that hide each other. Together they stretch a fit so far that none of them stands out from it."""

import numpy as np

from covstab.arrays import Array, Indices
from covstab.measures.worst.ascent import unit

_FAR = 4.0
"""In robust standard deviations along a direction."""
_LARGEST_SHARE = 0.2
"""More rows than this are a part of the population."""


def masking_groups(whitened: Array) -> list[Indices]:
    """Disjoint groups of rows, each far out along one direction. `whitened` is in the units of the fit."""
    squares = np.vecdot(whitened, whitened)
    directions, projections = _heavy_tailed_directions(whitened, squares)
    groups: list[Indices] = []
    is_taken = np.zeros(len(whitened), dtype=bool)
    seen: list[int] = []
    for place in np.argsort(-np.minimum(projections**2, 25).var(axis=1)).tolist():
        if (np.abs(directions[seen] @ directions[place]) > 0.9).any():
            continue
        seen.append(place)
        group = _far_group(projections[place], squares)
        has_room = is_taken.sum() + len(group) <= _LARGEST_SHARE * len(whitened)
        if len(group) and has_room and not is_taken[group].any():
            groups.append(group)
            is_taken[group] = True
        if len(seen) == 12:
            break
    return groups


def _heavy_tailed_directions(whitened: Array, squares: Array) -> tuple[Array, Array]:
    """Directions of high kurtosis, by fixed-point steps from single rows, and every row's length along them.

    A direction is a weighted sum of rows. Each row is measured along the sum of the others, since with many
    variables any few rows can be made to stand out along their own sum.
    """
    count = len(whitened)
    starts = int(np.clip(1e6 / count, 8, min(count, 400)))
    # A group that is well hidden is large, so evenly spaced ranks meet it.
    ranks = np.union1d(np.arange(starts // 3), np.linspace(0, count - 1, starts).astype(int))
    weights = np.zeros((len(ranks), count))
    weights[np.arange(len(ranks)), np.argsort(-squares)[ranks]] = 1
    for _ in range(5):
        sums = weights @ whitened
        own_terms, totals = weights * squares, np.vecdot(sums, sums)[:, None]
        products = sums @ whitened.T - own_terms
        others = totals - weights * (2 * products + own_terms)
        projections = products / np.sqrt(np.where(others > 1e-9 * totals, others, np.inf))
        # Cubes, but not of the bulk, which is noise, nor of the largest, which one wild row would own.
        pulls = projections * (np.square(projections) - 2).clip(0, 25)
        weights = unit(pulls) + unit(weights) / 2
    return unit(sums), projections


def _far_group(projections: Array, squares: Array) -> Indices:
    """The far rows, if a typical one would be much further from a fit without the others.

    Its squared distance, in `squares`, must double, or grow by a third where a gap sets the group apart.
    """
    sizes = np.abs(projections - np.median(projections))
    order = np.argsort(-sizes)
    sizes = sizes[order]
    sd = np.quantile(sizes, 0.6827)
    far = np.count_nonzero(sizes > _FAR * sd)
    if far < 2 or sd == 0:
        return order[:0]
    gaps = sizes[1:far] / sizes[2 : far + 1]
    count, least_growth = (gaps.argmax() + 2, 1 / 3) if gaps.max() > 1.25 else (far, 1.0)
    inflation = np.square(sizes[1:]).mean() / np.square(sizes[count:]).mean()
    growth = (inflation - 1) * np.median(sizes[:count] ** 2 / squares[order[:count]])
    return order[:count] if growth > least_growth else order[:0]
