"""Reading and checking users' tables.

The readers load on first use, so that specs and the server can import the options without pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from covstab.data.options import MAX_BYTES, ReadOptions
from covstab.data.summary import Finding, Summary

if TYPE_CHECKING:
    from covstab.data.loading import Dataset, describe, load_dataset, load_matrix, read_table

__all__ = [
    "MAX_BYTES",
    "Dataset",
    "Finding",
    "ReadOptions",
    "Summary",
    "describe",
    "load_dataset",
    "load_matrix",
    "read_table",
]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module("covstab.data.loading"), name)
    raise AttributeError(f"module 'covstab.data' has no attribute {name!r}")
