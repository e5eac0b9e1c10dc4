"""Signs that the rows will trouble an estimator: constants, copies, zeros and skew."""

import numpy as np
import pandas as pd

from covstab.arrays import Array, Indices, Mask
from covstab.data.blocks import blocks
from covstab.data.notes import Notes
from covstab.data.options import ReadOptions
from covstab.text import listing


def check_rows(rows: Array, names: pd.Index, options: ReadOptions, notes: Notes) -> None:
    """Checks of the complete rows that estimators will see. None of these refuses the data."""

    def warn(kind: str, flags: Mask, message: str) -> None:
        if found := list(names[flags]):
            notes.warn(kind, message.format(listing(found)), found)

    # An even spread of rows serves for shares and moments, and rules out most constants and copies.
    sample = rows[:: max(1, len(rows) // max(200, 2**19 // len(names)))]
    scores = _standardized(sample)
    varies = np.count_nonzero(scores, axis=0) > 0
    if len(unsure := np.flatnonzero(~varies)):
        for block in blocks(*rows.shape):
            varies[unsure] |= (rows[block, unsure] != rows[0, unsure]).any(axis=0)
    warn("constant", ~varies, "These columns are constant, and have no precision: {}. Add them to `exclude`.")
    if len(rows) > 2:
        _check_duplicates(rows, sample, varies, names, notes)

    sparse = varies & ((sample == 0).mean(axis=0) > 0.5)
    sparse[sparse] = ~np.isin(sample[:, sparse], (0, 1)).all(axis=0)  # Indicators are often zero.
    warn(
        "mostly_zeros",
        sparse,
        "These columns are mostly exact zeros, as stale prices and rare counts are: {}. Their variance may "
        "be understated, and robust estimates of it may be zero.",
    )
    if options.values == "observations" and len(rows) >= 20:
        skewness = np.einsum("ij,ij,ij->j", scores, scores, scores) * np.sqrt(len(sample))
        loggable = options.transform == "none" and sample.min() >= 0
        fix = " Consider setting `transform` to log or log1p." if loggable else ""
        message = "These columns are strongly skewed, so a few rows rule their covariances: {}."
        warn("skew", varies & (abs(skewness) > 3), message + fix)


def _standardized(rows: Array) -> Array:
    """Columns of mean zero and length one. A constant column becomes zeros."""
    centred = rows - rows[0]
    centred -= centred.mean(axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->j", centred, centred))
    centred /= np.where(lengths > 0, lengths, 1)
    return centred


def _sketch(rows: Array, columns: Indices) -> Array:
    """Four random projections of each column, standardized. Copies have the same ones, up to sign."""
    random, count = np.random.default_rng(0), len(rows)
    projections, weight_sums = np.zeros((4, len(columns))), np.zeros((4, 1))
    sums, squares = np.zeros(len(columns)), np.zeros(len(columns))
    for block in blocks(count, len(columns) + 4):
        shifted = rows[block, columns] - rows[0, columns]
        weights = random.random((4, len(shifted))) - 0.5
        projections += weights @ shifted
        weight_sums += weights.sum(axis=1, keepdims=True)
        sums += shifted.sum(axis=0)
        squares += np.einsum("ij,ij->j", shifted, shifted)
    lengths = np.sqrt(squares - sums**2 / count)
    return (projections - weight_sums * sums / count) / np.where(lengths > 0, lengths, 1)


def _copies(sketch: Array, columns: Indices) -> list[Indices]:
    """Groups of columns with equal sketches, which sorting brings together."""
    sketch = sketch * np.sign(sketch[0])
    order = np.argsort(sketch[0], kind="stable")
    same = (abs(np.diff(sketch[:, order], axis=1)) < 3e-7).all(axis=0)
    runs = np.flatnonzero(np.diff(same, prepend=False, append=False)).reshape(-1, 2)
    return sorted((np.sort(columns[order[first : last + 1]]) for first, last in runs), key=min)


def _check_duplicates(rows: Array, sample: Array, varies: Mask, names: pd.Index, notes: Notes) -> None:
    columns = np.flatnonzero(varies)
    alike = _copies(_sketch(sample, columns), columns)
    if not alike:
        return
    suspects = np.concatenate(alike)
    if groups := _copies(_sketch(rows, suspects), suspects):
        labels = names.to_numpy()
        shown = listing([" = ".join(labels[group[:9]]) for group in groups])
        message = (
            f"These columns are copies of each other, up to units: {shown}. Add the copies to `exclude`."
        )
        notes.warn("duplicate", message, list(labels[np.concatenate(groups)]))
