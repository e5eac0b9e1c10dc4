"""Figures in the report's style, made without pyplot."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

WIDTH = 10.0
"""Inches."""
INK, GREY = "#1c2430", "#8a93a0"
COLOURS = [
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#333333",
    "#7b52ab",
    "#8c564b",
    "#8f9a1b",
]

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.titlesize": 9,
    "axes.titley": 1.0,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.frameon": False,
    "text.color": INK,
    "text.parse_math": False,  # A name such as $x$ is not a formula.
    "svg.fonttype": "none",
    "svg.hashsalt": "covstab",
}
# matplotlib's settings are global, so two threads must not set and restore them in turn.
_LOCK = RLock()


@contextmanager
def styled() -> Iterator[None]:
    """The report's settings in place of the user's, which come back afterwards."""
    with _LOCK, mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)
        # The SVG holds text, for which the browser finds a font.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


class Picture(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_svg_(self) -> str:
        buffer = io.StringIO()
        with styled():
            self.savefig(buffer, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        text = buffer.getvalue()
        return text[text.index("<svg") :]
