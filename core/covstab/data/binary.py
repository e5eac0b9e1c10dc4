"""NumPy and Parquet files, whose sizes are checked before they are unpacked."""

import math
from io import BytesIO

import numpy as np
import pyarrow as pa

from covstab.data.raw import RawTable, check_size, check_width
from covstab.errors import DataError


def read_npy(content: bytes, max_bytes: int) -> RawTable:
    file, npy = BytesIO(content), np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject or (dtype.kind not in "biuf" and not dtype.names):
        raise DataError(f"The array holds values of type {dtype.name}. Save it as an array of real numbers.")
    if len(shape) not in (1, 2) or 0 in shape:
        raise DataError(f"The array has shape {shape}, but a table has rows and columns.")
    check_size(math.prod(shape) * max(8, dtype.itemsize), max_bytes)
    if math.prod(shape) * dtype.itemsize > len(content) - file.tell():
        raise DataError(f"The file is cut short: it does not hold the array of shape {shape} that it names.")

    array = np.load(BytesIO(content), allow_pickle=False)
    lines = np.arange(1, len(array) + 1)
    if fields := dtype.names:
        return RawTable(list(fields), lambda number: pa.array(array[fields[number]]), lines)
    columns = array.reshape(len(array), -1).T
    check_width(len(columns))
    numbers = columns.astype(float, copy=False)
    return RawTable([""] * len(numbers), lambda number: pa.array(numbers[number]), lines, numbers=numbers)


def read_parquet(content: bytes, max_bytes: int) -> RawTable:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(content))
    metadata, schema = file.metadata, file.schema_arrow
    check_width(metadata.num_columns)
    if any(pa.types.is_nested(field.type) for field in schema):
        raise DataError("The file has columns of lists or records. Save one number to a cell.")
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    size = sum(max(8, column.length) for column in file.schema) * sum(group.num_rows for group in groups)
    check_size(max(size, sum(group.total_byte_size for group in groups)), max_bytes)

    # Repeated text is stored once, so its full size is known only by reading it, a safe amount at a time.
    for number, group in enumerate(groups):
        chunks = [group.column(column) for column in range(group.num_columns)]
        if text := [chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]:
            safe = max(1, max_bytes // max(1, sum(chunk.total_uncompressed_size for chunk in text)))
            for batch in file.iter_batches(
                min(safe, 2**16), [number], [chunk.path_in_schema for chunk in text]
            ):
                check_size(size := size + batch.nbytes, max_bytes)
    table = file.read()

    # pandas stores its index last. It is put first, as in a CSV file.
    index = [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if name in schema.names]
    order = sorted(range(len(schema)), key=lambda number: schema.field(number).name not in index)
    names = ["" if name.startswith("__index_level_") else name for name in table.select(order).column_names]
    lines = np.arange(1, table.num_rows + 1)
    return RawTable(names, lambda number: table.column(order[number]).combine_chunks(), lines)
