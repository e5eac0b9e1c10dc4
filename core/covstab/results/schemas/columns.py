"""How a table's columns are declared."""

import pyarrow as pa

CELL = "model dim:int n:int"
KEY = f"{CELL} contamination level:float estimator"

_TYPES = {
    "": pa.string(),
    "int": pa.int64(),
    "float": pa.float64(),
    "bool": pa.bool_(),
    "floats": pa.list_(pa.float64()),
}


def schema(columns: str) -> pa.Schema:
    """From names such as `rank:int`. One with no type is text."""
    declared = (column.partition(":") for column in columns.split())
    return pa.schema((name, _TYPES[kind]) for name, _, kind in declared)


CELL_COLUMNS: list[str] = schema(CELL).names
