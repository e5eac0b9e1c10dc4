"""The tables of a study with what made them, and the one file that holds it all."""

import io
import json
import zipfile
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow.parquet as pq

from covstab.errors import InputError

FORMAT = 1
ARCHIVE = "result.zip"


class Archive:
    """Tables are kept as Parquet, and read when they are asked for."""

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

    def to_bytes(self) -> bytes:
        """A zip of `manifest.json` and one Parquet file for each table."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("manifest.json", json.dumps({"format": FORMAT} | self._manifest))
            for name, content in self._parquet.items():
                archive.writestr(f"{name}.parquet", content)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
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
    def load(cls, path: str | PathLike[str]) -> Self:
        """Open a saved `result.zip`, or the folder that holds it."""
        file = Path(path)
        return cls.from_bytes((file / ARCHIVE if file.is_dir() else file).read_bytes())
