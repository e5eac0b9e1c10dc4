"""What a study returns: tables, a report, and one file that holds it all."""

import io
import json
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow.parquet as pq

from covstab.errors import InputError
from covstab.lazy import lazy
from covstab.results.archive import ARCHIVE, Archive
from covstab.results.exports import EXPORTS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from covstab.report.contents import Contents

REPORT = "report.html"
MOST_TEXT_ROWS = 100_000


class Result(Archive):
    """The tables of a study, as pandas DataFrames, with the spec and the versions that made them."""

    def summary(self) -> str:
        """The findings and the main rows, as text for a terminal."""
        from covstab.report.terminal import summarise

        return summarise(self._report)

    def plot(self) -> dict[str, "Figure"]:
        """The report's figures, by name. They are new each time, so the caller is free to change them."""
        return {name: self._report.figure(name)[-1] for name in self._report.figure_names}

    def files(self) -> list[str]:
        """The names that `render` knows."""
        figures = [f"{name}.svg" for name in self._report.figure_names]
        return [REPORT, *self._table_files(), *figures, "spec.json", ARCHIVE]

    def render(self, name: str) -> bytes:
        if name == ARCHIVE:
            return self.to_bytes()
        if name == "spec.json":
            return json.dumps(self.spec, indent=2).encode()
        if name in self._table_files():
            table, suffix = name.split(".")
            return self._parquet[table] if suffix == "parquet" else EXPORTS[suffix](self.table(table))
        if name not in self.files():
            raise InputError(f"this result has no file {name}")
        if name != REPORT:
            return self._report.illustration(name.removesuffix(".svg")).svg.encode()
        from covstab.report.page import make_page

        return make_page(self._report).encode()

    def save(self, folder: str | PathLike[str]) -> None:
        """Write every file into a folder, in place of those of a result that was saved there before."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        earlier = set()
        with suppress(FileNotFoundError, InputError):
            earlier = set(Result.load(folder).files())
        for name in reversed(self.files()):  # The archive comes first, since the others can be made from it.
            (folder / name).write_bytes(self.render(name))
        for name in earlier - set(self.files()):
            (folder / name).unlink(missing_ok=True)

    @lazy
    def _report(self) -> "Contents":
        """Kept, so that the page and the SVG files share each drawing."""
        from covstab.report.contents import Contents

        return Contents(self)

    def _table_files(self) -> list[str]:
        names = []
        for table, content in self._parquet.items():
            bulky = table == "replicates" and pq.read_metadata(io.BytesIO(content)).num_rows > MOST_TEXT_ROWS
            names += [f"{table}.{suffix}" for suffix in ("parquet", *(() if bulky else EXPORTS))]
        return names

    def __repr__(self) -> str:
        return f"<covstab.Result with the tables {', '.join(self.tables)}>"
