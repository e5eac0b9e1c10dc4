"""The columns of each table, and how the rows of the cells become a result."""

import io
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from platform import python_version
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from covstab import __version__
from covstab.arrays import Array
from covstab.study.design import NUMERICS_VERSION
from covstab.study.result import Result
from covstab.study.saved import unpack
from covstab.study.spec import Spec

_CELL = "model dim n "
_KEY = _CELL + "contamination level estimator "
_COLUMNS = {
    "risk": _KEY + "loss mean se replications failed gamma bound",
    "stability": _KEY
    + "statistic distance se lower lower_se input_distance input_se input_lower slope bound "
    "replications failed limit_distance limit_se limit_bound limit_bias",
    "ranking": _KEY + "loss rank mean gap gap_se failed",
    "failures": _KEY + "measure reason failed first_replicate",
    "graphs": _KEY + "lam edges mean_edges overlap instability ebic log_likelihood",
    "selection": _CELL + "path method estimator lam edges grid_end",
    "edges": _KEY + "source target partial_correlation frequency contaminated_frequency p_value trusted",
}
_TEXT = "model contamination estimator loss statistic measure reason path method grid_end source target"
_WHOLE = "dim n replications failed rank first_replicate edges"
_TYPES = dict.fromkeys(_TEXT.split(), pa.string()) | dict.fromkeys(_WHOLE.split(), pa.int64())
_TYPES["trusted"] = pa.bool_()

SCHEMAS = {
    name: pa.schema((column, _TYPES.get(column, pa.float64())) for column in columns.split())
    for name, columns in _COLUMNS.items()
}

_ROW_GROUP = 1 << 18


def collect(spec: Spec, data: list[dict[str, Any]], summaries: Iterable[bytes]) -> Result:
    pieces: defaultdict[str, list[pa.Table]] = defaultdict(list)
    replicates = _Replicates()
    for summary in summaries:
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
    manifest = {"spec": spec.model_dump(mode="json"), "versions": dict(_versions()), "data": data}
    return Result(manifest, tables | {"replicates": replicates.finish()})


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
        self._keys = (_KEY + "loss").split()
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
