"""The ticks of an axis."""

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator


def set_ticks(axis: Axis, most: int) -> None:
    """Few ticks and plain numbers: ticks and typeset powers take most of matplotlib's time."""
    low, high = axis.get_view_interval()
    if axis.get_scale() == "log" and high > 4 * low:
        axis.set_major_locator(LogLocator(subs=_multiples(high / low), numticks=most + 3))
    else:
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
    axis.set_minor_locator(NullLocator())
    all_tiny = axis.get_scale() == "linear" and max(-low, high) < 1e-3
    axis.set_major_formatter(FuncFormatter(lambda value, _: _label(value, all_tiny)))


def _multiples(ratio: float) -> tuple[int, ...]:
    """Of each power of ten, on a log axis whose ends are this far apart."""
    if ratio > 300:
        return (1,)
    return (1, 3) if ratio > 30 else (1, 2, 5)


def _label(value: float, tiny: bool) -> str:
    if tiny and value:
        return np.format_float_scientific(value, 4, trim="-", exp_digits=1).replace(".e", "e")
    return f"{value:z,.6g}".replace("e-0", "e-").replace("e+0", "e")
