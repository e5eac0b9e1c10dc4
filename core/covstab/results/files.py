"""The files that come straight from an archive: itself, its spec and its tables."""

import json
from collections.abc import Callable
from functools import partial
from typing import IO

from covstab.results.archive import ARCHIVE, Archive
from covstab.results.exports import EXPORTS

SPEC = "spec.json"
MOST_TEXT_ROWS = 100_000
_CAN_BE_BULKY = ("replicates", "network")
_NEVER_TEXT = ("recommended_fit",)

Writers = dict[str, Callable[[IO[bytes]], object]]
"""By file name, the function that writes it."""


def archive_files(archive: Archive) -> Writers:
    """The archive comes first, since the others can be made from it."""
    files: Writers = {
        ARCHIVE: archive.write_archive,
        SPEC: lambda file: file.write(json.dumps(archive.spec, indent=2).encode()),
    }
    for table in archive.tables:
        files[f"{table}.parquet"] = partial(archive.write_parquet, table)
        bulky = table in _CAN_BE_BULKY and archive.count_rows(table) > MOST_TEXT_ROWS
        if not bulky and table not in _NEVER_TEXT:
            files |= {f"{table}.{suffix}": partial(_write_text, archive, table, suffix) for suffix in EXPORTS}
    return files


def _write_text(archive: Archive, table: str, suffix: str, file: IO[bytes]) -> None:
    file.write(EXPORTS[suffix](archive.table(table)))
