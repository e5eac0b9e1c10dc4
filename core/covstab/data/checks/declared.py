"""Signs that a table does not hold what it was declared to hold."""

import re

import numpy as np
import pandas as pd

from covstab.arrays import Array, Mask
from covstab.data._parsers.dates import looks_like_date
from covstab.data.notes import Notes
from covstab.data.options import ReadOptions
from covstab.text import listing

_CODES = (-99.99, -999.99, -99.9, -999.9, -9, -99, -999, -9999, -99999, 99, 999, 9999, 99999)
_GENES = re.compile(r"(gene|probe|transcript|ensembl|entrez|hugo).*|symbol|id_ref", re.IGNORECASE)


def check_as_read(frame: pd.DataFrame, options: ReadOptions, notes: Notes) -> None:
    """Checks of the file's own numbers, before returns or logarithms are taken."""
    values, names = frame.to_numpy(), frame.columns
    low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    if infinite := list(names[np.isinf(low) | np.isinf(high)]):
        fix = "To treat them as gaps, add inf and -inf to `missing`."
        notes.error("infinite", f"There are infinite values in {listing(infinite)}. {fix}", infinite)
    elif huge := list(names[np.fmax(-low, high) > 1e150]):
        notes.error("infinite", f"Values in {listing(huge)} are too large to square. Rescale them.", huge)
    _check_codes(values, names, low, high, notes)
    if is_symmetric(values) and len(values) > 1 and (values.diagonal() > 0).all():
        notes.error(
            "matrix",
            "The table is square and symmetric: a covariance, correlation or precision matrix, not rows of "
            "data. Give it as a matrix, or give the rows that it came from.",
        )
    _check_orientation(frame, options, notes)
    if len(values) > 2 and notes.numbered and _ends_in_total(values):
        notes.error("totals", "The last row is the sum of the others. Remove it, or label it Total.")

    recent = recent_rows(values)
    if options.values == "prices":
        _check_prices(recent, names, notes)
    elif (walks := _walk_like(recent) & (low > 0)).any():
        found = list(names[walks])
        message = f"Values in {listing(found)} drift like prices, so their covariance mostly measures trends."
        if walks.mean() > 0.5:
            notes.error("price_like", f"{message} Set `values` to prices to use returns.", found)
        else:
            notes.warn("price_like", message, found)


def recent_rows(values: Array) -> Array:
    """Enough rows to tell a random walk from noise. Many columns need fewer."""
    return values[-int(np.clip(2**19 // values.shape[1], 100, 1000)) :]


def is_symmetric(values: Array) -> bool:
    """To the four digits that a printed matrix may have, or given as one triangle."""
    if values.shape[0] != values.shape[1]:
        return False
    spread = np.sqrt(abs(values.diagonal()))
    differs = abs(values - values.T) > 1e-4 * np.outer(spread, spread)
    return not (differs | (np.isnan(values) & np.isnan(values.T))).any()


def _ends_in_total(values: Array) -> bool:
    last = values[-1]
    if (
        len(values) < 5
        or np.count_nonzero(last) < 2
        or not np.isclose(np.nansum(values[:-1, 0]), last[0], 1e-3)
    ):
        return False
    return bool(np.allclose(np.nansum(values[:-1], axis=0), last, rtol=1e-3, atol=0))


def _check_codes(values: Array, names: pd.Index, low: Array, high: Array, notes: Notes) -> None:
    found: dict[str, float] = {}
    for extremes in (low, high):
        for column in np.flatnonzero(np.isin(extremes, _CODES) & ((extremes < 0) == (extremes is low))):
            code, series = extremes[column], values[:, column]
            rest = series[(series != code) & ~np.isnan(series) & ~np.isin(series, _CODES[:2])]
            repeats = np.count_nonzero(series == code)
            if code % 1 and repeats > 1:
                found[names[column]] = code
            elif len(rest) >= 5 and np.ptp(rest):
                distance = abs(rest - code).min() / np.ptp(rest)
                # One count of 99 among thousands of genes is chance.
                if distance > (1 if code < 0 else 5) and (code < 0 or repeats > 1 or len(names) <= 100):
                    found[names[column]] = code
    if found:
        codes = " and ".join(f"{code:g}" for code in sorted(set(found.values())))
        message = f"The value {codes} in {listing(list(found))} looks like a code for a gap."
        notes.error("codes", f"{message} Add {codes} to `missing`.", list(found))


def _check_orientation(frame: pd.DataFrame, options: ReadOptions, notes: Notes) -> None:
    if options.transpose:
        return
    labelled = frame.index.dtype == "str" and len(frame) > frame.shape[1]
    if looks_like_date(frame.columns[0]) and looks_like_date(frame.columns[-1]):
        sign = "The column names are dates"
    elif labelled and (
        _GENES.fullmatch(frame.index.name or "") or re.match(r"ENS\w*G\d", str(frame.index[0]))
    ):
        sign = "The rows are named as genes"
    else:
        return
    notes.error("transposed", f"{sign}, but each column is read as a variable. Set `transpose`.")


def _roughness(values: Array) -> Array:
    """Von Neumann's ratio: near 2 for independent rows, and near 6 / n for a random walk."""
    steps, present = np.diff(values, axis=0), (~np.isnan(values)).sum(axis=0)
    variance = np.nansum((values - np.nansum(values, axis=0) / present) ** 2, axis=0) / present
    count = (~np.isnan(steps)).sum(axis=0)
    return np.where(count >= 19, np.nansum(steps**2, axis=0) / count / variance, np.nan)


def _walk_like(values: Array) -> Mask:
    walks = _roughness(values) < np.clip(50 / len(values), 0.1, 0.9)
    steps = np.nan_to_num(np.sign(np.diff(values[:, walks], axis=0)))
    moves = abs(steps).sum(axis=0)
    # A sorted column only rises. Noise about a trend or about group means turns back two times in three.
    both_ways = (abs(steps.sum(axis=0)) < 0.8 * moves) & (moves > 0.3 * len(values))
    turns = steps[1:] * steps[:-1]
    walks[walks] = both_ways & (turns.sum(axis=0) > -0.22 * abs(turns).sum(axis=0))
    return walks


def _check_prices(prices: Array, names: pd.Index, notes: Notes) -> None:
    if volumes := [name for name in names if re.search(r"\bvolume\b", name, re.IGNORECASE)]:
        message = f"Volumes are not prices: {listing(volumes)}. Keep one price for each asset with `columns`."
        notes.error("not_prices", message, volumes)
    elif (noisy := _roughness(prices) > 1.3).any():
        found = list(names[noisy])
        message = f"Values in {listing(found)} do not follow on from row to row as prices do."
        if noisy.mean() > 0.5:
            notes.error(
                "not_prices", f"{message} If they are not prices, set `values` to observations.", found
            )
        else:
            notes.warn("not_prices", message, found)
