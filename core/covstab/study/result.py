"""What a study returns: tables, a report, and one file that holds it all."""

import io
import json
import zipfile
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow.parquet as pq

from covstab.errors import InputError
from covstab.lazy import lazy
from covstab.study.exports import EXPORTS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from covstab.report.contents import Contents

FORMAT = 1
ARCHIVE = "result.zip"
REPORT = "report.html"
MOST_TEXT_ROWS = 100_000


class Result:
    """The tables of a study, as pandas DataFrames, with the spec and the versions that made them."""

    def __init__(self, manifest: dict[str, Any], parquet: dict[str, bytes]) -> None:
        self._manifest = manifest
        self._parquet = parquet
        self._frames: dict[str, pd.DataFrame] = {}

    @property
    def spec(self) -> dict[str, Any]:
        """The spec with every default filled in. `covstab.run` takes it as it is."""
        return self._manifest["spec"]

    @property
    def versions(self) -> dict[str, str]:
        return self._manifest["versions"]

    @property
    def data(self) -> list[dict[str, Any]]:
        """How each data file was read: its name, rows, dropped rows and findings."""
        return self._manifest["data"]

    @property
    def tables(self) -> list[str]:
        return list(self._parquet)

    def table(self, name: str) -> pd.DataFrame:
        if name not in self._parquet:
            raise InputError(
                f"this result has no table {name}; `edges: true` in the spec adds those on graphs"
            )
        if name not in self._frames:
            self._frames[name] = pq.ParquetFile(io.BytesIO(self._parquet[name])).read().to_pandas()
        return self._frames[name]

    @property
    def risk(self) -> pd.DataFrame:
        return self.table("risk")

    @property
    def stability(self) -> pd.DataFrame:
        return self.table("stability")

    @property
    def ranking(self) -> pd.DataFrame:
        return self.table("ranking")

    @property
    def failures(self) -> pd.DataFrame:
        return self.table("failures")

    @property
    def replicates(self) -> pd.DataFrame:
        """The loss of every replicate, NaN where it failed."""
        return self.table("replicates")

    @property
    def edges(self) -> pd.DataFrame:
        return self.table("edges")

    @property
    def graphs(self) -> pd.DataFrame:
        return self.table("graphs")

    @property
    def selection(self) -> pd.DataFrame:
        return self.table("selection")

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

    def to_bytes(self) -> bytes:
        """A zip of `manifest.json` and one Parquet file for each table."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("manifest.json", json.dumps({"format": FORMAT} | self._manifest))
            for name, content in self._parquet.items():
                archive.writestr(f"{name}.parquet", content)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Result":
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                manifest = json.loads(archive.read("manifest.json"))
                if (found := manifest.pop("format")) > FORMAT:
                    raise InputError(
                        f"this result has format {found}, from a newer covstab; upgrade to open it"
                    )
                names = [Path(name) for name in archive.namelist() if name.endswith(".parquet")]
                return cls(manifest, {name.stem: archive.read(str(name)) for name in names})
        except (zipfile.BadZipFile, KeyError, json.JSONDecodeError) as error:
            raise InputError(f"this is not a covstab result: {error}") from None

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Result":
        """Open a saved `result.zip`, or the folder that holds it."""
        file = Path(path)
        return cls.from_bytes((file / ARCHIVE if file.is_dir() else file).read_bytes())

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
