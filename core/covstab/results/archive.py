"""The tables of a study with what made them, in one zip of `manifest.json` and Parquet files."""

import io
import json
import shutil
import tempfile
import weakref
import zipfile
from os import PathLike
from pathlib import Path
from threading import RLock
from typing import IO, Any, Self

import pandas as pd
import pyarrow.parquet as pq

from covstab.errors import InputError
from covstab.lazy import lazy
from covstab.results.components import Components, rebuild_components

FORMAT = 2
ARCHIVE = "result.zip"
MANIFEST = "manifest.json"


def scratch_file() -> IO[bytes]:
    """In memory while it is small. Beyond that on disk, where it has no name and goes when it is closed."""
    return tempfile.SpooledTemporaryFile(16 << 20)


class Archive:
    """It owns `file`, and reads a table from it only when that is asked for."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._reading = RLock()
        self._frames: dict[str, pd.DataFrame] = {}
        weakref.finalize(self, file.close)
        try:
            self._zip = zipfile.ZipFile(file)
            self._manifest = json.loads(self._zip.read(MANIFEST))
            self.format: int = self._manifest["format"]
        except (zipfile.BadZipFile, KeyError, TypeError, json.JSONDecodeError) as error:
            raise InputError(f"this is not a covstab result: {error}") from None
        if self.format > FORMAT:
            raise InputError(
                f"this result has format {self.format}, from a newer covstab; upgrade to open it"
            )

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        return cls(io.BytesIO(content))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Open a saved `result.zip`, or the folder that holds it. Later changes to that file do not show."""
        path = Path(path)
        with (path / ARCHIVE if path.is_dir() else path).open("rb") as saved:
            copy = scratch_file()
            shutil.copyfileobj(saved, copy)
        return cls(copy)

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        self.write_archive(buffer)
        return buffer.getvalue()

    def __reduce__(self) -> tuple[object, ...]:
        return self.from_bytes, (self.to_bytes(),)

    def write_archive(self, target: IO[bytes]) -> None:
        with self._reading:
            self._file.seek(0)
            shutil.copyfileobj(self._file, target)

    def write_parquet(self, table: str, target: IO[bytes]) -> None:
        with self._reading, self._zip.open(f"{table}.parquet") as member:
            shutil.copyfileobj(member, target)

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
    def missing_cells(self) -> list[str]:
        """The cells that had failed or not yet finished."""
        return self._manifest.get("missing_cells", [])

    @property
    def partial(self) -> bool:
        return bool(self.missing_cells)

    @lazy
    def components(self) -> Components:
        """The kind and parameters behind each label, such as `components["estimators"]["mine"]["lam"]`."""
        return self._manifest["components"] if self.format > 1 else rebuild_components(self.spec)

    @property
    def tables(self) -> list[str]:
        return [name.removesuffix(".parquet") for name in self._zip.namelist() if name.endswith(".parquet")]

    def count_rows(self, table: str) -> int:
        if self.format > 1:
            return self._manifest["rows"][table]
        return self._parquet(table).metadata.num_rows

    def table(self, name: str) -> pd.DataFrame:
        """The caller's own copy: changing it changes nothing that the result shows or saves."""
        if name not in self.tables:
            raise InputError(
                f"this result has no table {name}, only {', '.join(self.tables)}; "
                "`edges: true` in the spec adds those on graphs, and `assess` those on a file"
            )
        if name not in self._frames:
            self._frames[name] = self._parquet(name).read().to_pandas()
        return self._frames[name].copy(deep=False)

    def _parquet(self, table: str) -> pq.ParquetFile:
        buffer = io.BytesIO()
        self.write_parquet(table, buffer)
        return pq.ParquetFile(buffer)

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

    @property
    def tuning(self) -> pd.DataFrame:
        """The `lam` that self-tuning estimators chose."""
        return self.table("tuning")

    @property
    def network(self) -> pd.DataFrame:
        """A row for each pair of a file's variables: its partial correlation, and whether it is trusted."""
        return self.table("network")

    @property
    def influence(self) -> pd.DataFrame:
        """The rows of a file that move the recommendation most."""
        return self.table("influence")
