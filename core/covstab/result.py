"""What a study returns: an archive of tables, with its report and its files."""

import io
from functools import partial
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING

import pandas as pd

from covstab.errors import InputError
from covstab.lazy import lazy
from covstab.report.figures.catalogue import FIGURE_NAMES
from covstab.results.archive import ARCHIVE, Archive
from covstab.results.earlier import adopt_origin, adopt_unlisted_result
from covstab.results.exports import EXPORTS
from covstab.results.files import SPEC, Writers, archive_files
from covstab.results.folder import claim, write_files
from covstab.results.graph_files import GRAPH_FILES, graph_files, to_networkx
from covstab.results.rates import RATES, rate_files, rates_of
from covstab.results.recommendation import FIT_FILES, Recommendation, recommendation_files, recommendation_of
from covstab.results.schemas import SCHEMAS, network
from covstab.spec.spec import Spec

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from networkx import Graph

    from covstab.report.contents import Contents

REPORT = "report.html"


class Result(Archive):
    """The tables of a study, as pandas DataFrames, with the spec and the versions that made them."""

    @property
    def recommendation(self) -> Recommendation:
        """The estimator to use and, for a file, its `covariance`, `precision` and `weights`."""
        return recommendation_of(self)

    @property
    def rates(self) -> pd.DataFrame:
        """The power laws fitted to the clean risk, against n and dim."""
        return rates_of(self)

    def to_networkx(self, model: str | None = None, n: int | None = None) -> "Graph":
        """The trusted edges, with their partial correlations and intervals."""
        return to_networkx(self, model, n)

    def summary(self) -> str:
        """The answer and the main rows, as text for a terminal."""
        from covstab.report.terminal import summarise

        return summarise(self._report)

    def plot(self) -> dict[str, "Figure"]:
        """The report's figures, by name. They are new each time, so the caller is free to change them."""
        return {name: self._report.figure(name)[-1] for name in self._report.figure_names}

    def files(self) -> list[str]:
        """The names that `render` knows."""
        return list(self._writers())

    def render(self, name: str) -> bytes:
        buffer = io.BytesIO()
        self.write(name, buffer)
        return buffer.getvalue()

    def write(self, name: str, file: IO[bytes]) -> None:
        """`render`, for a file that may be too large to hold."""
        write = archive_files(self).get(name) or self._writers().get(name)
        if write is None:
            raise InputError(f"this result has no file {name}")
        write(file)

    def save(self, folder: str | PathLike[str], origin: str | None = None) -> None:
        """Write every file into a folder, in place of those of a result that was saved there before.

        It raises, and writes nothing, if that would replace any other file. See `claim` for `origin`.
        """
        adopt_unlisted_result(Path(folder))
        write_files(Path(folder), self._writers(), origin)

    def _writers(self) -> Writers:
        figures = {f"{name}.svg": partial(self._write_figure, name) for name in self._report.figure_names}
        derived = recommendation_files(self) | graph_files(self) | rate_files(self)
        return archive_files(self) | derived | figures | {REPORT: self._write_page}

    def _write_figure(self, name: str, file: IO[bytes]) -> None:
        file.write(self._report.illustration(name).svg.encode())

    def _write_page(self, file: IO[bytes]) -> None:
        from covstab.report.page import make_page

        file.write(make_page(self._report).encode())

    @lazy
    def _report(self) -> "Contents":
        """Kept, so that the page and the SVG files share each drawing."""
        from covstab.report.contents import Contents

        return Contents(self)

    def _repr_html_(self) -> str:
        from covstab.report.page import make_notebook_view

        return make_notebook_view(self._report)

    def __repr__(self) -> str:
        return (
            f"<covstab.Result{', partial,' if self.partial else ''} with the tables {', '.join(self.tables)}>"
        )


def claim_result(folder: Path, spec: Spec, origin: str | None = None) -> None:
    """Raise, before the work, if the result of `spec` could not be saved in `folder`."""
    adopt_unlisted_result(folder)
    if origin is not None:
        adopt_origin(folder, spec, origin)
    tables = [table for table in (*SCHEMAS, "replicates") if spec.edges or table not in network.SCHEMAS]
    names = [f"{table}.{suffix}" for table in tables for suffix in ("parquet", *EXPORTS)]
    if spec.edges:
        names += GRAPH_FILES
    if spec.sources():
        names += FIT_FILES
    names += [f"{figure}.svg" for figure in FIGURE_NAMES if spec.edges or figure != "network"]
    claim(folder, [ARCHIVE, SPEC, REPORT, RATES, *names], origin)
