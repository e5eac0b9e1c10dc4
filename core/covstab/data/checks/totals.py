"""Rows and columns that are computed from the others."""

import numpy as np
import pandas as pd

from covstab.arrays import Array, Indices
from covstab.data.notes import Notes
from covstab.text import listing, quoted

_WIDEST = 400  # Beyond it, only a first or last column is tried, as the total of all the others.
_MOST_TRIED = 30
_ROUNDING = 0.05  # What may be left of a total once its items are taken away, as a share of its spread.


def check_total_row(values: Array, notes: Notes) -> None:
    last = values[-1]
    if len(values) < 5 or np.count_nonzero(last) < 2:
        return
    # The first column alone clears nearly every table.
    for part in (values[:, :1], values):
        sums = part[:-1].sum(axis=0, where=~np.isnan(part[:-1]))
        if not np.allclose(sums, part[-1], rtol=1e-3, atol=0):
            return
    notes.error("totals", "The last row is the sum of the others. Remove it, or label it Total.")


def check_total_columns(sample: Array, names: pd.Index, notes: Notes) -> None:
    """A sum or a mean beside its items makes the covariance singular, and every item seem to matter."""
    sample = sample[np.isfinite(sample).all(axis=1)]
    rows, width = sample.shape
    if width < 3 or rows < 10:
        return
    centred = sample - sample.mean(axis=0)
    if width <= min(_WIDEST, rows - 5):
        suspects = _relations(centred)
    else:
        everything = np.arange(width)
        suspects = [(0, everything[1:], np.ones(width - 1)), (width - 1, everything[:-1], np.ones(width - 1))]
    totals = {total: items for total, items, signs in suspects if _is_total(centred, total, items, signs)}
    if totals:
        found, items = list(names[list(totals)]), list(names[next(iter(totals.values()))])
        message = f"{quoted(found[0])} is the sum or the mean of {listing(items)}."
        notes.error("totals", f"{message} Add {listing(found, 30)} to `exclude`.", found)


def _relations(centred: Array) -> list[tuple[int, Indices, Array]]:
    """For each column that earlier ones determine: the likely total, its items, and their signs.

    The diagonal of the Cholesky factor of a correlation matrix is what earlier columns leave unexplained.
    """
    lengths = np.sqrt(np.einsum("ij,ij->j", centred, centred))
    varying = np.flatnonzero((np.ptp(centred, axis=0) > 0) & (lengths > 0) & np.isfinite(lengths))
    scores = centred[:, varying] / lengths[varying]
    correlation = scores.T @ scores
    unexplained = np.linalg.cholesky(correlation + 1e-9 * np.eye(len(varying))).diagonal()
    # A mean's rounding is magnified in an item that comes after it.
    determined = unexplained < 4 * _ROUNDING
    relations = []
    for column in sorted(np.argsort(unexplained)[: min(_MOST_TRIED, determined.sum())]):
        earlier = np.flatnonzero(unexplained[:column] > max(2 * unexplained[column], 1e-3))
        weights = np.linalg.solve(correlation[np.ix_(earlier, earlier)], correlation[earlier, column])
        needed = abs(weights) > max(unexplained[column] / 2, 1e-4)
        involved = varying[[*earlier[needed], column]]
        if len(involved) >= 3:
            relations += _as_totals(involved, np.append(weights[needed], -1) / lengths[involved], lengths)
    return relations


def _as_totals(involved: Indices, weights: Array, lengths: Array) -> list[tuple[int, Indices, Array]]:
    """The columns' weighted sum is constant. Shares of a whole, with weights of one sign, have no total."""
    positive = weights > 0
    odd = positive if 2 * positive.sum() < len(weights) else ~positive
    if not odd.any():
        return []
    # With reversed items both signs occur, and the total is the term that varies most.
    total = int(odd.argmax() if odd.sum() == 1 else (abs(weights) * lengths[involved]).argmax())
    signs = -np.sign(np.delete(weights, total) * weights[total])
    return [(int(involved[total]), np.delete(involved, total), signs)]


def _is_total(centred: Array, total: int, items: Indices, signs: Array) -> bool:
    summed = centred[:, items] @ signs
    # Columns that are nearly alike are near their mean anyway, so the yardstick is how the items differ.
    spread = np.std(signs * centred[:, items] - summed[:, None] / len(items), axis=0).min()
    as_mean = np.std(centred[:, total] - summed / len(items))
    as_sum = np.std(centred[:, total] - summed)
    return bool(min(as_mean, as_sum) < _ROUNDING * spread)
