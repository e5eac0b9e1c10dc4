"""The memory that `load_dataset` takes, against the size of the numbers, and what a refusal takes.

Run as `python -m benchmarks.reading_memory [--megabytes 40 400] [CASE ...]`, on Linux. Each file is read by a
new process under a cap on its memory. A cell counts as 8 bytes, and a date or a label as one cell.
"""

import argparse
import gzip
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import reading
from covstab.data import ReadOptions, load_dataset
from covstab.errors import DataError

CAP = 2 * 10**9  # Above what the idle process has reserved.
Writer = Callable[[Path, int], None]  # Writes a table of about that many cells.


def text(case: reading.Case, path: Path, cells: int) -> None:
    reading.write(case, path, lines=cells // (case.width + bool(case.label)))


def short_lines(path: Path, cells: int, lines: bytes = b"1,2\n2,5\n4,3\n3,3\n") -> None:
    with gzip.open(path, "wb", compresslevel=1) as file:
        for _ in range(cells // 80_000):
            file.write(lines * 10_000)


def normal(cells: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((cells // 100, 100))


def npy(path: Path, cells: int) -> None:
    with path.open("wb") as file:
        np.save(file, normal(cells))


def parquet(path: Path, cells: int) -> None:
    pq.write_table(pa.table({f"x{j}": column for j, column in enumerate(normal(cells).T)}), path)


def parquet_of_zeros(path: Path, cells: int) -> None:
    zeros = np.zeros(cells // 2, np.int8)
    pq.write_table(pa.table({"a": zeros, "b": zeros}), path, compression="zstd")


def parquet_of_text(path: Path, cells: int) -> None:
    column = pa.DictionaryArray.from_arrays(np.zeros(cells // 10, np.int8), ["x" * 10_000])
    pq.write_table(pa.table({"a": column}), path, compression="zstd", store_schema=False)


def xlsx(path: Path, cells: int) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in normal(cells).round(6):
        sheet.append(row.tolist())
    book.save(path)


CASES: dict[str, tuple[Writer, dict[str, Any]]] = {
    **{name: (partial(text, case), case.options) for name, case in reading.CASES.items()},
    "npy": (npy, {}),
    "parquet": (parquet, {}),
    "short-lines": (short_lines, {}),
    "parquet-of-zeros": (parquet_of_zeros, {}),
    # These would not fit.
    "lines-past-the-cap": (lambda path, cells: short_lines(path, cells + CAP // 16), {}),
    "irregular-lines": (partial(short_lines, lines=b"1,2\r2,5\r4,3\r3,3\r"), {}),
    "parquet-past-the-cap": (lambda path, cells: parquet_of_zeros(path, cells + CAP // 16), {}),
    "parquet-of-text": (parquet_of_text, {}),
}
ON_REQUEST = {"xlsx": (xlsx, {})}  # Writing and reading take minutes.


def peak() -> int:
    """Unlike `getrusage`, this starts anew with each program."""
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def measure(path: Path, options: dict[str, Any]) -> tuple[bool, int, float]:
    """Whether the file was read, the bytes that it added to the process's peak, and the seconds of work."""
    load_dataset(normal(1000))
    cap = psutil.Process().memory_info().data + CAP
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
    idle, start = peak(), time.process_time()
    try:
        load_dataset(path, ReadOptions(**options))
    except DataError as error:
        if "limit" not in str(error) and "memory" not in str(error):
            raise
        return False, peak() - idle, time.process_time() - start
    return True, peak() - idle, time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES | ON_REQUEST))
    parser.add_argument("--megabytes", type=int, nargs="+", default=[40, 400], help="of numbers")
    arguments = parser.parse_args()

    print(f"{'case':<22}{'numbers, MB':>12}{'file, MB':>10}{'peak, MB':>10}{'ratio':>9}{'CPU, s':>8}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table")
        for name in arguments.cases or CASES:
            write, options = (CASES | ON_REQUEST)[name]
            for megabytes in arguments.megabytes:
                write(path, megabytes * 10**6 // 8)
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                    read, taken, seconds = pool.submit(measure, path, options).result()
                ratio = f"{taken / 1e6 / megabytes:.2f}" if read else "refused"
                sizes = f"{megabytes:>12}{path.stat().st_size / 1e6:>10.2f}{taken / 1e6:>10.0f}"
                print(f"{name:<22}{sizes}{ratio:>9}{seconds:>8.1f}", flush=True)


if __name__ == "__main__":
    main()
