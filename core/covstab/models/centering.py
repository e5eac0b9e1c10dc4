"""Deviations from the mean, in a way that leaves a constant column at exactly 0."""

import numpy as np

from covstab.arrays import Array, Indices
from covstab.compiled import kernel, read_only


def center_rows(rows: Array) -> tuple[Array, Array]:
    """The mean of each replicate and the deviations from it, for rows shaped (replicates, n, dim)."""
    count, n, dim = rows.shape
    if rows.strides[1] >= rows.strides[2]:
        return center_picks(rows.reshape(-1, dim), np.arange(count * n).reshape(count, n))
    mean, deviations = np.empty((count, dim)), np.empty((count, dim, n))
    _center_columns(read_only(rows.mT), mean, deviations)
    return mean, deviations.mT


def center_picks(table: Array, picks: Indices) -> tuple[Array, Array]:
    """The same for the rows `table[picks]`, which are never formed."""
    mean, deviations = np.zeros((len(picks), table.shape[1])), np.empty((*picks.shape, table.shape[1]))
    _center_picks(read_only(table), np.array(picks, order="C"), mean, deviations)
    return mean, deviations


@kernel(fastmath={"reassoc"})
def _center_columns(columns: Array, mean: Array, deviations: Array) -> None:
    count, dim, n = columns.shape
    for member in range(count):
        for j in range(dim):
            column, total = columns[member, j], 0.0
            for i in range(n):
                total += column[i] - column[0]
            mean[member, j] = center = column[0] + total / n
            for i in range(n):
                deviations[member, j, i] = column[i] - center


@kernel()
def _center_picks(table: Array, picks: Indices, mean: Array, deviations: Array) -> None:
    count, n, dim = deviations.shape
    for member in range(count):
        first, center = table[picks[member, 0]], mean[member]
        for i in range(n):
            row = table[picks[member, i]]
            for j in range(dim):
                center[j] += row[j] - first[j]
        for j in range(dim):
            center[j] = first[j] + center[j] / n
        for i in range(n):
            row = table[picks[member, i]]
            for j in range(dim):
                deviations[member, i, j] = row[j] - center[j]
