"""How lines are told apart: by marker and dashes as well as colour, for the sake of black and white."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any, NamedTuple

_MARKERS = "os^Dv<>PXp"
_DASHES = ("-", "--", ":", "-.")


class Stroke(NamedTuple):
    colour: str
    marker: str
    dashes: Any
    hollow: bool

    def marking(self, size: float = 5.0) -> dict[str, Any]:
        """Options for matplotlib's `plot`."""
        face = "white" if self.hollow else self.colour
        return {"color": self.colour, "marker": self.marker, "markersize": size, "markerfacecolor": face}


def strokes_for(lines: Sequence[str], colours: Sequence[str]) -> dict[str, Stroke]:
    strokes = map(Stroke, colours, _MARKERS, cycle(_DASHES), cycle([False, True]))
    return dict(zip(lines, strokes, strict=False))
