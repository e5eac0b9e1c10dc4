from ._parsers.frames import to_bytes
from .dataset import Dataset
from .loading import describe, load_dataset, read_table
from .matrix import NamedMatrix, load_matrix, read_matrix
from .options import MAX_BYTES, ReadOptions
from .summary import Finding, Summary

__all__ = [
    "MAX_BYTES",
    "Dataset",
    "Finding",
    "NamedMatrix",
    "ReadOptions",
    "Summary",
    "describe",
    "load_dataset",
    "load_matrix",
    "read_matrix",
    "read_table",
    "to_bytes",
]
