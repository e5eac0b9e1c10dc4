"""How the rows of the cells become an archive, one cell at a time, so that memory does not grow with them."""

import json
import shutil
import zipfile
from contextlib import ExitStack
from functools import cache
from importlib.metadata import version
from platform import python_version
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from covstab import __version__
from covstab.engine.task import TaskStore
from covstab.results.archive import FORMAT, MANIFEST, scratch_file
from covstab.results.components import describe_components
from covstab.results.schemas import ALWAYS, REPLICATES, SCHEMAS
from covstab.study.design import NUMERICS_VERSION, Cell, Design
from covstab.study.plan import Plan
from covstab.study.tasks.saved import unpack
from covstab.study.tasks.scores import CellLosses

_ROW_GROUP = 1 << 17


def collect(plan: Plan, store: TaskStore) -> IO[bytes]:
    """The archive of the cells that `store` has finished."""
    with ExitStack() as files:
        writers = {name: _Writer(files, SCHEMAS[name]) for name in ALWAYS}
        replicates = _Writer(files, REPLICATES, column_encoding={"replicate": "DELTA_BINARY_PACKED"})
        missing = []
        for planned in plan.cells:
            if not planned.is_finished(store):
                missing.append(str(planned.cell))
                continue
            summaries = [unpack(store[key]) for key in planned.summary_keys]
            tables = {
                name: _table(name, planned.cell, columns, arrays)
                for facts, arrays in summaries
                for name, columns in facts["tables"].items()
            }
            for name, table in tables.items():
                if name not in writers:
                    writers[name] = _Writer(files, table.schema)
                writers[name].add(table)
            if plan.design.losses:
                facts, _ = summaries[0]
                blocks = (store[key] for key in facts["blocks"])
                losses = CellLosses(plan.design, facts["replications"], blocks)
                _add_replicates(replicates, plan.design, tables["risk"], losses)
        writers["replicates"] = replicates
        manifest = {
            "format": FORMAT,
            "spec": plan.spec.model_dump(mode="json"),
            "versions": _versions(),
            "data": plan.data,
            "components": describe_components(plan.design),
            "rows": {name: writer.rows for name, writer in writers.items()},
            "missing_cells": missing,
        }
        file = scratch_file()
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest))
            for name, writer in writers.items():
                with archive.open(f"{name}.parquet", "w", force_zip64=True) as member:
                    writer.finish(member)
        return file


def _table(name: str, cell: Cell, listed: dict[str, Any], arrays: dict[str, Any]) -> pa.Table:
    """A column comes as a list, as an array, or as a list of texts with an array of places in it."""
    columns = {}
    for column, values in listed.items():
        array = arrays.get(f"{name}/{column}")
        if array is None:
            columns[column] = values
        elif values is not None:
            columns[column] = pa.array(values, pa.string()).take(array)
        elif array.ndim == 2:
            columns[column] = pa.FixedSizeListArray.from_arrays(array.ravel(), array.shape[1])
        else:
            columns[column] = array
    if not columns:
        return SCHEMAS[name].empty_table()
    count = len(next(iter(columns.values())))
    for column, value in ("model", cell.model.label), ("dim", cell.dim), ("n", cell.n):
        columns[column] = pa.repeat(value, count)
    absent = {field.name: pa.nulls(count, field.type) for field in SCHEMAS[name] if field.name not in columns}
    return pa.table(columns | absent, SCHEMAS[name])


def _add_replicates(writer: "_Writer", design: Design, risk: pa.Table, cell: CellLosses) -> None:
    """The rows of `risk` are in the order of the scenarios in a table, then estimators, then losses."""
    key_fields = list(REPLICATES)[:-2]
    keys = risk.select([field.name for field in key_fields]).cast(pa.schema(key_fields))
    for position, (_, _, scenario) in enumerate(design.table_scenarios()):
        values = cell.losses[scenario].ravel()
        for start in range(0, len(values), _ROW_GROUP):
            piece = values[start : start + _ROW_GROUP].copy()  # A view would keep the whole cell alive.
            places = position * len(values) + np.arange(start, start + len(piece))
            rows, replicates = np.divmod(places, cell.replications)
            writer.add(pa.table([*keys.take(rows).columns, replicates, piece], schema=REPLICATES))


class _Writer:
    """One table's Parquet file, written as its rows come."""

    def __init__(
        self, files: ExitStack, schema: pa.Schema, column_encoding: dict[str, str] | None = None
    ) -> None:
        self.rows = 0
        self._file = files.enter_context(scratch_file())
        self._held: list[pa.Table] = []
        self._written = 0
        coded = [name for name in schema.names if name not in ("replicate", "value")]
        self._writer = files.enter_context(
            pq.ParquetWriter(
                self._file,
                schema,
                use_dictionary=coded,
                column_encoding=column_encoding,
                write_statistics=False,
            )
        )

    def add(self, table: pa.Table) -> None:
        self._held.append(table)
        self.rows += len(table)
        if self.rows - self._written >= _ROW_GROUP or len(self._held) >= 1000:
            self._flush()

    def finish(self, target: IO[bytes]) -> None:
        self._flush()
        self._writer.close()
        self._file.seek(0)
        shutil.copyfileobj(self._file, target)

    def _flush(self) -> None:
        if self.rows > self._written:
            self._writer.write_table(pa.concat_tables(self._held).unify_dictionaries().combine_chunks())
        self._held, self._written = [], self.rows


@cache
def _versions() -> dict[str, str]:
    own = {"covstab": __version__, "numerics": str(NUMERICS_VERSION), "python": python_version()}
    return own | {library: version(library) for library in ("numpy", "scipy", "numba")}
