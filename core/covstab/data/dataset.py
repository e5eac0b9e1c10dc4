"""A table's checked rows, and what is known about them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from covstab.arrays import Array
from covstab.data.calendars import show_date
from covstab.data.summary import Summary


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table's complete rows, checked: returns, if it holds prices."""

    rows: Array
    names: tuple[str, ...]
    named: bool  # False where the names are stand-ins, such as v1 and v2.
    index: pd.Index  # Each row's date, its name, or its place in the file.
    ordered: bool  # The rows are in time order.
    values: Literal["observations", "simple_returns", "log_returns"]
    scale: float  # How a return of 100% is written: 1, or 100 in percent.
    periods_per_year: float | None  # None without dates.
    summary: Summary

    @property
    def dates(self) -> NDArray[np.datetime64] | None:
        return self.index.to_numpy() if isinstance(self.index, pd.DatetimeIndex) else None

    def label(self, row: int) -> str:
        """What a message or a table calls a row."""
        return str(self.index[row]) if self.dates is None else show_date(self.index[row])

    @cached_property
    def labels(self) -> NDArray[np.str_]:
        """`label` of every row."""
        if (dates := self.dates) is None:
            return self.index.to_numpy().astype(str)
        at_midnight = dates == dates.astype("datetime64[D]")
        if at_midnight.all():
            return np.datetime_as_string(dates, "D").astype("U10")
        return np.where(at_midnight, np.datetime_as_string(dates, "D"), np.datetime_as_string(dates, "s"))
