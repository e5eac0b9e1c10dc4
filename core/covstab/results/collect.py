"""How the rows of the cells become the tables of a result."""

import io
from collections import defaultdict
from functools import cache
from importlib.metadata import version
from platform import python_version
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from covstab import __version__
from covstab.arrays import Array
from covstab.engine.task import TaskStore
from covstab.results.schemas import SCHEMAS
from covstab.results.schemas.columns import KEY, schema
from covstab.study.design import NUMERICS_VERSION
from covstab.study.plan import Plan
from covstab.study.tasks.saved import unpack

_ROW_GROUP = 1 << 18


def collect(plan: Plan, store: TaskStore) -> tuple[dict[str, Any], dict[str, bytes]]:
    pieces: defaultdict[str, list[pa.Table]] = defaultdict(list)
    replicates = _Replicates()
    for summary in plan.summaries(store):
        facts, arrays = unpack(summary)
        for name, columns in facts["tables"].items():
            count = len(next(iter(columns.values()), []))
            columns |= {column: [value] * count for column, value in facts["cell"].items()}
            pieces[name] += [pa.table(columns, SCHEMAS[name])] if count else []
        if len(arrays["replicates"]):
            replicates.add(pieces["risk"][-1], arrays["replicates"])
    tables = {
        name: _parquet(pa.concat_tables([SCHEMAS[name].empty_table(), *own])) for name, own in pieces.items()
    }
    manifest = {"spec": plan.spec.model_dump(mode="json"), "versions": dict(_versions()), "data": plan.data}
    return manifest, tables | {"replicates": replicates.finish()}


@cache
def _versions() -> dict[str, str]:
    own = {"covstab": __version__, "numerics": str(NUMERICS_VERSION), "python": python_version()}
    return own | {library: version(library) for library in ("numpy", "scipy", "numba")}


def _parquet(table: pa.Table) -> bytes:
    buffer = io.BytesIO()
    pq.write_table(table, buffer)
    return buffer.getvalue()


class _Replicates:
    """Writes the loss of every replicate as it comes, so that it takes about 8 bytes and not a whole row."""

    def __init__(self) -> None:
        self._keys = schema(f"{KEY} loss").names
        coded = [
            field.with_type(pa.dictionary(pa.int32(), field.type)) if field.type == pa.string() else field
            for field in map(SCHEMAS["risk"].field, self._keys)
        ]
        self._schema = pa.schema([*coded, ("replicate", pa.int64()), ("value", pa.float64())])
        self._buffer = io.BytesIO()
        self._writer = pq.ParquetWriter(
            self._buffer,
            self._schema,
            use_dictionary=self._keys,
            column_encoding={"replicate": "DELTA_BINARY_PACKED"},
            write_statistics=False,
        )

    def add(self, risk: pa.Table, values: Array) -> None:
        """`values` has a row for each row of `risk`."""
        keys = risk.select(self._keys).cast(pa.schema(list(self._schema)[:-2]))
        for start in range(0, values.size, _ROW_GROUP):
            piece = values.ravel()[start : start + _ROW_GROUP]
            rows, replicates = np.divmod(np.arange(start, start + len(piece)), values.shape[1])
            self._writer.write_table(
                pa.table([*keys.take(rows).columns, replicates, piece], schema=self._schema)
            )

    def finish(self) -> bytes:
        self._writer.close()
        return self._buffer.getvalue()
