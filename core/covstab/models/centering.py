"""Deviations from the mean, in one pass that leaves a constant column at exactly 0."""

import numpy as np

from covstab.arrays import Array
from covstab.compiled import kernel, read_only


def center_rows(rows: Array) -> tuple[Array, Array]:
    """The mean of each replicate and the deviations from it, for rows shaped (replicates, n, dim)."""
    by_column = rows.strides[1] < rows.strides[2]
    values = read_only(rows.mT if by_column else rows)
    mean, deviations = np.zeros((len(rows), rows.shape[2])), np.empty(values.shape)
    (_center_columns if by_column else _center_rows)(values, mean, deviations)
    return mean, deviations.mT if by_column else deviations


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
def _center_rows(rows: Array, mean: Array, deviations: Array) -> None:
    count, n, dim = rows.shape
    for member in range(count):
        own, center = rows[member], mean[member]
        for i in range(n):
            for j in range(dim):
                center[j] += own[i, j] - own[0, j]
        for j in range(dim):
            center[j] = own[0, j] + center[j] / n
        for i in range(n):
            for j in range(dim):
                deviations[member, i, j] = own[i, j] - center[j]
