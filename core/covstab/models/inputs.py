"""The contents of a spec's files, once read."""

from collections.abc import Mapping
from dataclasses import dataclass

from covstab.arrays import Array


@dataclass(frozen=True)
class Table:
    """Complete rows, or a square matrix."""

    values: Array
    names: tuple[str, ...]
    ordered: bool = False


Tables = Mapping[str | None, Table]
"""By the `id` of their source. Planning sets that id to a hash of what was read."""
