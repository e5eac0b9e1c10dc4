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
    directions, projections = _heavy_tailed_directions(whitened)
    groups: list[Indices] = []
    is_taken = np.zeros(len(whitened), dtype=bool)
    seen: list[int] = []
    for place in np.argsort(-np.minimum(projections**2, 25).var(axis=1)).tolist():
        if (np.abs(directions[seen] @ directions[place]) > 0.9).any():
            continue
        seen.append(place)
        group = _far_group(projections[place])
        has_room = is_taken.sum() + len(group) <= _LARGEST_SHARE * len(whitened)
        if len(group) and has_room and not is_taken[group].any():
            groups.append(group)
            is_taken[group] = True
        if len(seen) == 12:
            break
    return groups


def _heavy_tailed_directions(whitened: Array) -> tuple[Array, Array]:
    """Directions of high kurtosis, by fixed-point steps from single rows, and every row's length along them.

    A direction is a weighted sum of rows. A row's own term is left out of its length, since with many
    variables any few rows can be made to stand out along their own sum.
    """
    count, squares = len(whitened), np.vecdot(whitened, whitened)
    starts = int(np.clip(1e6 / count, 8, min(count, 400)))
    # A group that is well hidden is large, so evenly spaced ranks meet it.
    ranks = np.union1d(np.arange(starts // 3), np.linspace(0, count - 1, starts).astype(int))
    weights = np.zeros((len(ranks), count))
    weights[np.arange(len(ranks)), np.argsort(-squares)[ranks]] = 1
    for _ in range(5):
        sums = weights @ whitened
        lengths = np.linalg.norm(sums, axis=1, keepdims=True)
        projections = (sums @ whitened.T - weights * squares) / np.where(lengths > 0, lengths, 1.0)
        # Cubes, but not of the bulk, which is noise, nor of the largest, which one wild row would own.
        pulls = projections * (np.square(projections) - 2).clip(0, 25)
        weights = unit(pulls) + unit(weights) / 2
    return unit(sums), projections


def _far_group(projections: Array) -> Indices:
    """The far rows, if without any one of them the rest still inflate the variance along the direction.

    They must double it, as the tail of a heavy-tailed law seldom does, or add a fifth and stand well apart.
    """
    sizes = np.abs(projections - np.median(projections))
    order = np.argsort(-sizes)
    sizes = sizes[order]
    sd = np.quantile(sizes, 0.6827)
    far = np.count_nonzero(sizes > _FAR * sd)
    if far < 2 or sd == 0:
        return order[:0]
    gaps = sizes[1:far] / sizes[2 : far + 1]
    count, least_inflation = (gaps.argmax() + 2, 1.2) if gaps.max() > 1.25 else (far, 2.0)
    inflation = np.square(sizes[1:]).mean() / np.square(sizes[count:]).mean()
    return order[:count] if inflation > least_inflation else order[:0]
