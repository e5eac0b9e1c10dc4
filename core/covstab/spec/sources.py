"""Reads the files and tables that a spec names, once each."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from covstab.component import digest
from covstab.data.source import DataSource, Origin
from covstab.errors import DataError, within
from covstab.models.covariances import Matrix
from covstab.models.inputs import Returns, Table
from covstab.spec.spec import Spec, find_sources

if TYPE_CHECKING:
    from covstab.data import Dataset

Locate = Callable[[DataSource], Origin]
AlreadyRead = Mapping[DataSource, "Dataset"]


def own_origin(source: DataSource) -> Origin:
    return source.origin


@dataclass
class Sources:
    spec: Spec
    """With each file named by a hash of what was read, so that no key depends on its path."""
    tables: dict[str | None, Table] = field(default_factory=dict)
    summaries: list[dict[str, Any]] = field(default_factory=list)


def read_sources(spec: Spec, locate: Locate, max_bytes: int, already_read: AlreadyRead) -> Sources:
    sources = Sources(spec)
    read: dict[tuple[DataSource, bool], DataSource] = {}
    in_order = []
    for path, owner, source in find_sources(spec):
        is_matrix = isinstance(owner, Matrix)
        if (source, is_matrix) not in read:
            with within(path):
                table, summaries = _read(locate(source), source, is_matrix, max_bytes, already_read)
            key = _hash(table)
            sources.tables[key] = table
            sources.summaries += summaries
            read[source, is_matrix] = DataSource(id=key, name=source.title)
        in_order.append(read[source, is_matrix])
    replacements = iter(in_order)
    sources.spec = spec.with_sources(lambda _: next(replacements))
    return sources


def _read(
    origin: Origin, source: DataSource, is_matrix: bool, max_bytes: int, already_read: AlreadyRead
) -> tuple[Table, list[dict[str, Any]]]:
    from covstab.data import load_dataset, read_matrix

    try:
        if is_matrix:
            matrix = read_matrix(origin, source, max_bytes=max_bytes)
            return Table(matrix.values, tuple(matrix.names), named=matrix.named), []
        dataset = already_read.get(source) or load_dataset(origin, source, max_bytes=max_bytes)
    except DataError as error:
        raise DataError(f"{source.title}: {error}") from None
    return table_of(dataset), [{"name": source.title} | dataset.summary.model_dump(mode="json")]


def table_of(dataset: "Dataset") -> Table:
    returns = None
    if dataset.values != "observations":
        returns = Returns(log=dataset.values == "log_returns", scale=dataset.scale)
    return Table(
        dataset.rows,
        dataset.names,
        dataset.ordered,
        dataset.named,
        dataset.labels,
        dataset.dates,
        returns,
        dataset.periods_per_year,
    )


def _hash(table: Table) -> str:
    """Of everything in it that a task can see."""
    return digest(
        *(_hash_array(value) if isinstance(value, np.ndarray) else value for value in vars(table).values())
    )


def _hash_array(values: NDArray[Any]) -> str:
    return hashlib.blake2b(np.ascontiguousarray(values).view(np.uint8).data).hexdigest()
