"""The contents of a spec's files, once read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from covstab.arrays import Array


class Returns(NamedTuple):
    """How rows stand for changes of prices."""

    log: bool
    scale: float = 1.0
    """How a return of 100% is written: 1, or 100 in percent."""


@dataclass(frozen=True)
class Table:
    """Complete rows, or a square matrix."""

    values: Array
    names: tuple[str, ...]
    ordered: bool = False
    named: bool = True
    """False if the file has no header, so that `names` were made up."""
    labels: NDArray[np.str_] | None = None
    """What the file calls each row, such as its date."""
    dates: NDArray[np.datetime64] | None = None
    returns: Returns | None = None
    """The kind of returns, if that is what the rows are."""
    periods_per_year: float | None = None

    @property
    def given_names(self) -> tuple[str, ...] | None:
        return self.names if self.named else None


Tables = Mapping[str | None, Table]
"""By the `id` of their source. Planning sets that id to a hash of what was read."""
