"""Reads the files that a spec names, once each."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from covstab.component import digest
from covstab.data.source import DataSource
from covstab.errors import DataError, within
from covstab.models.covariances import Matrix
from covstab.models.inputs import Table
from covstab.spec.spec import Spec, find_sources

Locate = Callable[[DataSource], Path]


def own_path(source: DataSource) -> Path:
    if source.path is None:
        raise DataError("an id names a dataset on a server; to run here, give a path")
    return Path(source.path).expanduser()


@dataclass
class Sources:
    spec: Spec
    """With each file named by a hash of what was read, so that no seed or key depends on its path."""
    tables: dict[str | None, Table] = field(default_factory=dict)
    summaries: list[dict[str, Any]] = field(default_factory=list)


def read_sources(spec: Spec, locate: Locate, max_bytes: int) -> Sources:
    sources = Sources(spec)
    read: dict[tuple[DataSource, bool], DataSource] = {}
    in_order = []
    for path, owner, source in find_sources(spec):
        is_matrix = isinstance(owner, Matrix)
        if (source, is_matrix) not in read:
            name = source.name or (Path(source.path).name if source.path else "data")
            with within(path):
                table, summary = _read(locate(source), source, name, is_matrix, max_bytes)
            content = hashlib.blake2b(np.ascontiguousarray(table.values).data).hexdigest()
            key = digest(content, table.names, table.ordered)
            sources.tables[key] = table
            sources.summaries += summary
            read[source, is_matrix] = DataSource(id=key, name=name)
        in_order.append(read[source, is_matrix])
    replacements = iter(in_order)
    sources.spec = spec.with_sources(lambda _: next(replacements))
    return sources


def _read(
    path: Path, source: DataSource, name: str, is_matrix: bool, max_bytes: int
) -> tuple[Table, list[dict[str, Any]]]:
    from covstab.data import load_dataset, load_matrix

    try:
        if is_matrix:
            values, names = load_matrix(path, source, max_bytes=max_bytes)
            return Table(values, tuple(names)), []
        dataset = load_dataset(path, source, max_bytes=max_bytes)
    except DataError as error:
        raise DataError(f"{name}: {error}") from None
    summary = {"name": name} | dataset.summary.model_dump(mode="json")
    return Table(dataset.rows, dataset.names, dataset.ordered), [summary]
