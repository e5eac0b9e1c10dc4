"""The ticks of an axis."""

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator


def set_ticks(axis: Axis, most: int) -> None:
    """Few ticks and plain numbers: ticks and typeset powers take most of matplotlib's time."""
    low, high = axis.get_view_interval()
    if axis.get_scale() == "log" and high > 4 * low:
        axis.set_major_locator(
            LogLocator(
                subs=(1,) if high > 300 * low else (1, 3) if high > 30 * low else (1, 2, 5), numticks=most + 2
            )
        )
    else:
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
    axis.set_minor_locator(NullLocator())
    tiny = axis.get_scale() == "linear" and max(-low, high) < 1e-3
    axis.set_major_formatter(FuncFormatter(lambda value, _: _tick_label(value, tiny)))


def _tick_label(value: float, tiny: bool) -> str:
    if tiny and value:
        return np.format_float_scientific(value, 4, trim="-", exp_digits=1).replace(".e", "e")
    return f"{value:z.6g}".replace("e-0", "e-").replace("e+0", "e")
