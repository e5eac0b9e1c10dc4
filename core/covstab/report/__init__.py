"""Findings, figures and the HTML page of a result."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from covstab.study.result import Result


def summary(result: "Result") -> str:
    return f"{result.risk.to_string()}\n{result.stability.to_string()}"


def figures(result: "Result") -> dict[str, "Figure"]:
    return {}


def figure_files(result: "Result") -> list[str]:
    return []


def render(result: "Result", name: str) -> bytes:
    return result.risk.to_html().encode()
