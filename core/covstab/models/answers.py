"""The values that each column can take, for drawing answers at random."""

from typing import NamedTuple

import numpy as np

from covstab.arrays import Array


class AnswerScale(NamedTuple):
    """From `low` to `high` in equal steps, or without gaps where `step` is 0. The last axis is the column."""

    low: Array
    high: Array
    step: Array

    @classmethod
    def of_rows(cls, rows: Array) -> "AnswerScale":
        """The range of each column. One of whole values has the longest step that reaches all of them."""
        low, high = rows.min(axis=-2), rows.max(axis=-2)
        whole = (rows == np.rint(rows)).all(axis=-2) & (high - low < 2**53)
        above_low = np.where(whole[..., None, :], rows - low[..., None, :], 0)
        return cls(low, high, np.gcd.reduce(above_low.astype(np.int64), axis=-2).astype(float))

    @property
    def mean(self) -> Array:
        """Of a random answer."""
        return (self.low + self.high) / 2

    @property
    def variances(self) -> Array:
        width = self.high - self.low
        return width * (width + 2 * self.step) / 12

    def at(self, quantiles: Array) -> Array:
        """The answers at rows of quantiles in [0, 1)."""
        low, high, step = (each[..., None, :] for each in self)
        above_low = quantiles * (high - low + step)
        steps = np.floor(above_low / np.where(step > 0, step, 1))
        return low + np.where(step > 0, steps * step, above_low)
