"""Figures in the report's style, made without pyplot."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

POINTS = 72
"""In an inch. Lengths are in inches unless they say otherwise."""
FONT_POINTS = 9.5
LETTER = 0.54 * FONT_POINTS / POINTS
TEXT_LINE = 0.17
INK, GREY, PALE = "#1c2430", "#6b7482", "#e3e7ec"
COLOURS = (
    *("#00598c", "#d55e00", "#009e73", "#b85a8f", "#c98a00"),
    *("#3d9fd6", "#333333", "#7b52ab", "#8c564b", "#7d871a"),
)

_STYLE: dict[Any, Any] = {name: value for name, value in mpl.rcParamsDefault.items() if name != "backend"} | {
    "font.size": FONT_POINTS,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.titlesize": FONT_POINTS,
    "axes.titley": 1.0,
    "grid.color": PALE,
    "legend.frameon": False,
    "text.color": INK,
    "text.parse_math": False,  # A name such as $x$ is not a formula.
    "svg.fonttype": "none",
}
# matplotlib's settings are global, so two threads must not set and restore them in turn.
_LOCK = RLock()


@contextmanager
def styled() -> Iterator[None]:
    """The report's settings in place of the user's, which come back afterwards."""
    with _LOCK, mpl.rc_context(_STYLE):
        yield


class Tile(NamedTuple):
    """A part of a figure that can stand alone. A narrow screen shows them one below the other."""

    id: str
    view_box: str


class Picture(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def __init__(self, name: str, width: float, height: float) -> None:
        super().__init__((width, height))
        self.name = name
        self.tiles: list[Tile] = []

    def add_tile(self, artist: Artist, left: float, top: float, width: float, height: float) -> None:
        """`top` is measured from the top, as in SVG."""
        artist.set_gid(id := f"{self.name}-tile-{len(self.tiles)}")
        self.tiles.append(Tile(id, " ".join(f"{POINTS * each:.1f}" for each in (left, top, width, height))))

    def _repr_svg_(self) -> str:
        buffer, dpi = io.StringIO(), self.dpi
        width, height = POINTS * self.get_size_inches()
        no_metadata: dict[str, Any] = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        # The salt makes ids the same from run to run, and keeps apart those of figures on one page.
        with styled(), mpl.rc_context({"svg.hashsalt": self.name}):
            renderer = _TextAsText(width, height, buffer, metadata=no_metadata)  # type: ignore[no-untyped-call]
            self.set_dpi(POINTS)
            try:
                self.draw(renderer)
            finally:
                self.set_dpi(dpi)
            renderer.finalize()  # type: ignore[no-untyped-call]
        text = buffer.getvalue()
        return text[text.index("<svg") :]


class _TextAsText(RendererSVG):
    """The browser chooses the font, so measuring one here would only take time and warn of its gaps."""

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: Any
    ) -> tuple[float, float, float]:
        size = prop.get_size_in_points()
        return len(s) * LETTER * POINTS * size / FONT_POINTS, 0.95 * size, 0.21 * size
