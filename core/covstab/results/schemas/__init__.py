"""The columns of each table."""

import pyarrow as pa

from covstab.results.schemas import accuracy, network, stability
from covstab.results.schemas.columns import KEY, schema

_TUNING = schema(
    f"{KEY} lam:float se:float least:float lower_quartile:float median:float upper_quartile:float most:float"
)

SCHEMAS = accuracy.SCHEMAS | stability.SCHEMAS | network.SCHEMAS | {"tuning": _TUNING}
ALWAYS = ("risk", "stability", "ranking", "failures")
"""The tables that every result has, even if empty."""

# Its text is coded, so that a loss takes about 8 bytes and not a whole row.
REPLICATES = pa.schema(
    field.with_type(pa.dictionary(pa.int32(), field.type)) if field.type == pa.string() else field
    for field in schema(f"{KEY} loss replicate:int value:float")
)
