"""The last task of a cell: its rows of every table."""

from typing import Any

import numpy as np

from covstab.study.design import Design
from covstab.study.tasks.accuracy import accuracy_tables
from covstab.study.tasks.network import network_tables
from covstab.study.tasks.saved import pack
from covstab.study.tasks.scores import CellScores, Row
from covstab.study.tasks.setting import Setting
from covstab.study.tasks.stability import stability_tables


def run_summary(
    design: Design, number: int, blocks: int, transports: int, *saved: bytes
) -> tuple[bytes, None]:
    cell = design.cells[number]
    setting = Setting.of(design, cell)
    scores = CellScores(
        setting, saved[:blocks], saved[blocks : blocks + transports], saved[blocks + transports :]
    )
    with np.errstate(all="ignore"):
        tables = {
            **accuracy_tables(setting, cell, scores),
            **stability_tables(setting, cell, scores),
            **network_tables(setting, cell, scores),
        }
        facts = {
            "cell": {"model": cell.model.label, "dim": cell.dim, "n": cell.n},
            "tables": {name: _by_column(list(rows)) for name, rows in tables.items()},
        }
    in_table_order = scores.losses[[scenario for _, _, scenario in design.table_scenarios()]]
    return pack(facts, replicates=in_table_order.reshape(-1, design.spec.replications)), None


def _by_column(rows: list[Row]) -> dict[str, list[Any]]:
    return {column: [row[column] for row in rows] for column in rows[0]} if rows else {}
