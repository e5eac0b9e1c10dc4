"""Time `load_dataset`, checks included, against `pandas.read_csv` on the same large CSV files.

Run as `python -m benchmarks.reading [--megabytes 200] [CASE ...]`.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from math import inf
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from covstab.data import ReadOptions, load_dataset


@dataclass(frozen=True)
class Case:
    """`width` numbers to a line, after a label if `label` makes one from the line's number."""

    width: int
    cell: Callable[[np.random.Generator], str]
    label: Callable[[int], str] | None = None
    separator: str = ","
    options: dict[str, Any] = field(default_factory=dict)
    pandas_options: dict[str, Any] = field(default_factory=dict)


def _normal(random: np.random.Generator) -> str:
    return f"{random.normal():.6f}"


def _minute(line: int) -> str:
    return str(datetime(2000, 1, 1) + timedelta(minutes=line))


CASES = {
    "observations": Case(100, _normal),
    "full-precision": Case(100, lambda random: repr(random.normal())),
    "prices": Case(
        50,
        lambda random: f"{random.lognormal(4, 0.01):.4f}",
        _minute,
        options={"values": "prices", "accept": ["not_prices"]},
    ),
    "narrow": Case(4, _normal, _minute),
    "gaps": Case(100, lambda random: "NA" if random.random() < 0.002 else _normal(random)),
    "decimal-comma": Case(
        100, lambda random: _normal(random).replace(".", ","), separator=";", pandas_options={"decimal": ","}
    ),
    "genes-in-rows": Case(1000, _normal, '"gene{}"'.format, options={"transpose": True}),
    "genes-in-columns": Case(20_000, _normal, "sample{}".format),
    "counts": Case(
        3000, lambda random: str(int(random.lognormal(3, 2))), "gene{}".format, "\t", {"transpose": True}
    ),
}


def write(case: Case, path: Path, *, megabytes: float = inf, lines: float = inf) -> int:
    """Write up to either bound, and count the lines.

    Each line is a window on one stream of cells, since formatting every number would take minutes.
    """
    random = np.random.default_rng(0)
    cells = [case.cell(random) for _ in range(200_000)]
    stream, starts = case.separator.join(cells), np.cumsum([0] + [len(cell) + 1 for cell in cells]).tolist()
    names = ["name"] * bool(case.label) + [f"x{number}" for number in range(case.width)]
    with path.open("w") as file:
        size, count = file.write(case.separator.join(names) + "\n"), 0
        while size < megabytes * 1e6 and count < lines:
            first = count * 104_729 % (len(cells) - case.width)
            label = case.label(count) + case.separator if case.label else ""
            size += file.write(label + stream[starts[first] : starts[first + case.width] - 1] + "\n")
            count += 1
    return count


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--megabytes", type=float, default=200)
    arguments = parser.parse_args()

    print(f"{'case':<18}{'lines x numbers':>18}{'pandas, s':>11}{'covstab, s':>12}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name in arguments.cases or CASES:
            case = CASES[name]
            shape = f"{write(case, path, megabytes=arguments.megabytes):,} x {case.width:,}"
            readers = (
                partial(pd.read_csv, path, sep=case.separator, **case.pandas_options),
                partial(load_dataset, path, ReadOptions(**case.options)),
            )
            theirs, ours = np.median([[seconds(read) for read in readers] for _ in range(3)], axis=0)
            print(f"{name:<18}{shape:>18}{theirs:>11.2f}{ours:>12.2f}{ours / theirs:>7.2f}", flush=True)


if __name__ == "__main__":
    main()
