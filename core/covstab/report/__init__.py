"""Findings, figures and the HTML page of a result. Only `figures` and `render` import matplotlib."""

from typing import TYPE_CHECKING

from covstab.report.contents import Contents

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from covstab.study.result import Result


def summary(result: "Result") -> str:
    """The findings and the main rows, for a terminal of 100 columns."""
    from covstab.report.terminal import summarise

    return summarise(_contents(result))


def figures(result: "Result") -> dict[str, "Figure"]:
    """New figures each time, which the caller is free to change."""
    contents = _contents(result)
    return {name: contents.figure(name)[-1] for name in contents.figure_names}


def figure_files(result: "Result") -> list[str]:
    return [f"{name}.svg" for name in _contents(result).figure_names]


def render(result: "Result", name: str) -> bytes:
    """One of `figure_files`, or the page."""
    if name.endswith(".svg"):
        return _contents(result).illustration(name.removesuffix(".svg")).svg.encode()
    from covstab.report.page import make_page

    return make_page(_contents(result)).encode()


def _contents(result: "Result") -> Contents:
    """Kept on the result, so that the page and the SVG files share each drawing."""
    if "_report" not in (kept := vars(result)):
        kept["_report"] = Contents(result)
    return kept["_report"]
