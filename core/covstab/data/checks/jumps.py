"""Returns that no market made: stock splits, and prices in another unit."""

import numpy as np
import pandas as pd

from covstab.arrays import Array, Indices, Mask
from covstab.data.blocks import blocks, in_threads
from covstab.data.calendars import show_date
from covstab.data.checks.declared import are_volumes, recent_rows
from covstab.data.notes import Notes
from covstab.data.options import ReadOptions
from covstab.text import listing

_SPLITS = np.log([2, 3, 4, 5, 7, 8, 10, 20])
_MOST_A_BLOCK = 2000  # Where large moves are that common, none is sudden.
_OTHER_UNIT = np.log(40)  # Beyond any crash or squeeze, and well short of the 100 between pence and pounds.


def check_jumps(
    returns: Array, scale: float, names: pd.Index, index: pd.Index, options: ReadOptions, notes: Notes
) -> None:
    def large_in(block: slice) -> Indices:
        return block.start * len(names) + np.flatnonzero(abs(returns[block]) > 0.4 * scale)[:_MOST_A_BLOCK]

    rows, columns = np.divmod(np.concatenate(in_threads(large_in, blocks(*returns.shape))), len(names))
    if not len(rows):
        return
    moves = returns[rows, columns] / scale
    if options.transform != "log":
        moves = np.log1p(moves)
    usual = np.median(abs(recent_rows(returns)), axis=0) / scale
    sudden = np.isfinite(moves) & (abs(moves) > 15 * usual[columns])
    sudden &= ~are_volumes(names)[columns]

    def described(jumps: Mask) -> tuple[list[str], str]:
        first = int(jumps.argmax())
        label = index[rows[first]]
        when = f"on {show_date(label)}" if isinstance(label, pd.Timestamp) else f"at row {label}"
        return list(names[np.unique(columns[jumps])]), (
            f"The first of {jumps.sum():,} such jumps is {names[columns[first]]}'s "
            f"{np.expm1(moves[first]):+.0%} {when}."
        )

    rescaled = sudden & (abs(moves) > _OTHER_UNIT)
    if rescaled.any() and not notes.has("codes"):  # A code explains its jumps.
        found, example = described(rescaled)
        factor = float(f"{np.exp(np.median(abs(moves[rescaled]))):.1g}")
        notes.error(
            "jumps",
            f"Prices jump about {factor:.0f}-fold in {listing(found)}, as between pence and pounds. "
            f"{example} Correct the prices, or add {listing(found, 30)} to `exclude`.",
            found,
        )
    if (splits := sudden & (abs(abs(moves)[:, None] - _SPLITS).min(axis=1) < 0.06)).any():
        found, example = described(splits)
        notes.warn(
            "splits",
            f"Prices jump by a whole ratio, as at a stock split, in {listing(found)}. {example} "
            "Check that the prices are adjusted.",
            found,
        )
