"""Signs that a table does not hold what it was declared to hold."""

import re

import numpy as np
import pandas as pd

from covstab.arrays import Array, Mask
from covstab.data._parsers.dates import looks_like_date
from covstab.data.calendars import is_dated
from covstab.data.checks.codes import check_codes
from covstab.data.checks.totals import check_total_columns, check_total_row
from covstab.data.notes import Notes
from covstab.data.options import ReadOptions
from covstab.text import listing

_GENES = re.compile(
    r"(gene|probe|transcript|ensembl|entrez|hugo)(s|id|name|symbol|set.*|[ _.].*)?|id_ref", re.IGNORECASE
)


def check_as_read(frame: pd.DataFrame, options: ReadOptions, notes: Notes) -> None:
    """Checks of the file's own numbers, before returns or logarithms are taken."""
    values, names = frame.to_numpy(), frame.columns
    low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    if infinite := list(names[np.isinf(low) | np.isinf(high)]):
        fix = "To treat them as gaps, add inf and -inf to `missing`."
        notes.error("infinite", f"There are infinite values in {listing(infinite)}. {fix}", infinite)
    elif huge := list(names[np.fmax(-low, high) > 1e150]):
        notes.error("infinite", f"Values in {listing(huge)} are too large to square. Rescale them.", huge)
    check_codes(values, names, low, high, notes)
    if is_symmetric(values) and len(values) > 1 and (values.diagonal() > 0).all():
        notes.error(
            "matrix",
            "The table is square and symmetric: a covariance, correlation or precision matrix, not rows of "
            "data. Give it as a matrix, or give the rows that it came from.",
        )
    if not options.transpose:
        _check_orientation(frame, notes)
    elif options.values == "observations":
        _check_counts(frame, notes)
    if not is_dated(frame):
        check_total_row(values, notes)

    recent = recent_rows(values)
    if options.values == "prices":
        _check_prices(recent, names, notes)
    else:
        _check_not_prices(recent, low > 0, names, options.values, notes)
    if not notes.has("matrix", "infinite", "transposed"):
        check_total_columns(recent, names, notes)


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


def _check_orientation(frame: pd.DataFrame, notes: Notes) -> None:
    name, labelled = frame.index.name or "", not notes.numbered and not is_dated(frame)
    if looks_like_date(frame.columns[0]) and looks_like_date(frame.columns[-1]):
        sign = "The column names are dates"
    elif notes.understood.get("layout") == "GCT":
        sign = "The rows of a GCT file are genes"
    elif labelled and (_GENES.fullmatch(name) or re.match(r"ENS\w*G\d", str(frame.index[0]))):
        sign = "The rows are named as genes"
    elif labelled and name.lower() == "symbol" and len(frame) > frame.shape[1]:
        sign = "The rows are named by symbols"
    else:
        return
    notes.error("transposed", f"{sign}, but each column is read as a variable. Set `transpose`.")


def _check_counts(frame: pd.DataFrame, notes: Notes) -> None:
    """Statistics that were saved beside counts, under whatever name, are the few that have fractions."""
    values = frame.to_numpy()[:, :200]
    fractional = (values % 1 > 0).mean(axis=1) > 0.5
    if not 0 < fractional.mean() < 0.5 or values.shape[1] < 10 or is_dated(frame):
        return
    counts = values[~fractional]
    if not (counts % 1 > 0).any() and np.nanmin(counts) >= 0 and np.nanmax(counts) > 100:
        found = list(frame.index[fractional])
        message = f"The file's other columns hold counts, so {listing(found)} look like statistics of them."
        notes.error("statistics", f"{message} Add {listing(found, 30)} to `exclude`.", found)


def _check_not_prices(recent: Array, positive: Mask, names: pd.Index, values: str, notes: Notes) -> None:
    walks = _walk_like(recent) & positive
    found = list(names[walks])
    message = f"Values in {listing(found)} drift like prices, so their covariance mostly measures trends."
    if walks.mean() > 0.5:
        notes.error("price_like", f"{message} Set `values` to prices to use returns.", found)
    elif values == "returns" and len(recent) >= 20 and positive.mean() > 0.5:
        found = list(names[positive])
        message = f"Values in {listing(found)} are never negative, as returns would be."
        notes.error(
            "price_like", f"{message} Set `values` to prices or, from gross returns, subtract 1.", found
        )
    elif found:
        notes.warn("price_like", message, found)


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


def are_volumes(names: pd.Index) -> Mask:
    return np.asarray(names.str.contains(r"\bvolume\b", case=False))


def _check_prices(prices: Array, names: pd.Index, notes: Notes) -> None:
    if volumes := list(names[are_volumes(names)]):
        message = f"Volumes are not prices: {listing(volumes)}. Keep one price for each asset with `columns`."
        notes.error("not_prices", message, volumes)
    elif (noisy := _roughness(prices) > 1.3).any():
        found = list(names[noisy])
        message = f"Values in {listing(found)} do not follow on from row to row as prices do."
        if noisy.mean() > 0.5:
            notes.error(
                "not_prices",
                f"{message} If they are not prices, set `values` to observations or returns.",
                found,
            )
        else:
            notes.warn("not_prices", message, found)
