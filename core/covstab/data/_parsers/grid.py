"""The cells of a text file or a worksheet, before anything is known of its layout."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from covstab.arrays import Indices, Mask


@dataclass(frozen=True)
class Grid:
    """Rows of unequal width in one Arrow array: cell (i, j) is at `starts[i] + j * strides[i]`.

    One array lets a question be put to many cells at once, whether the file is tall or wide.
    """

    cells: pa.Array
    starts: Indices
    strides: Indices
    widths: Indices
    separator: str | None = None  # None: a worksheet, whose rows end at their last value.

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[str]]) -> "Grid":
        widths = np.array([len(row) for row in rows], dtype=np.intp)
        cells = pa.array(chain.from_iterable(rows), pa.large_string())
        return cls(cells, np.cumsum(widths) - widths, np.ones_like(widths), widths)

    def __len__(self) -> int:
        return len(self.widths)

    def take(self, rows: Indices, columns: Indices) -> pa.Array:
        """The cells at paired rows and columns, which broadcast. Past a row's end they are null."""
        positions = self.starts[rows] + columns * self.strides[rows]
        return self.cells.take(pa.array(positions.ravel(), mask=(columns >= self.widths[rows]).ravel()))

    def row(self, row: int) -> pa.Array:
        return self.take(np.array([row]), np.arange(self.widths[row]))

    def columns(self, rows: Indices) -> Callable[[int], pa.Array]:
        """A function from a column's number to its cells in the given rows."""
        starts, strides, width = self.starts[rows], self.strides[rows], self.widths[rows].min()
        adjacent = (np.diff(starts) == 1).all() and (strides == strides[0]).all()

        def column(number: int) -> pa.Array:
            if adjacent and number < width:
                return self.cells.slice(starts[0] + number * strides[0], len(rows))
            return self.take(rows, np.array([number]))

        return column

    def any(self, rows: Indices, test: Callable[[pa.Array], Mask], first: int = 0) -> Mask:
        """Which rows have a cell, from column `first` on, that passes the test.

        Rows are searched from their end in growing steps, so a row of data costs one cell.
        """
        found = np.zeros(len(rows), dtype=bool)
        pending, done = np.arange(len(rows)), 0
        while len(pending := pending[self.widths[rows[pending]] > first + done]):
            step = max(1, min(done, 2**22 // len(pending)))
            searched = rows[pending, None]
            columns = np.maximum(self.widths[searched] - 1 - np.arange(done, done + step), first)
            hits = test(self.take(searched, columns)).reshape(-1, step).any(axis=1)
            found[pending[hits]] = True
            pending, done = pending[~hits], done + step
        return found
