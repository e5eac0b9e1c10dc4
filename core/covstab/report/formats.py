"""Numbers as a sentence, a table or a legend shows them. A missing one is an empty text."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import TypeVar

Item = TypeVar("Item")


def rounded(value: float, digits: int = 3) -> str:
    if math.isnan(value):
        return ""
    if value == 0:
        return "0"
    if 10 ** (digits - 1) <= abs(value) < 1e7:
        return f"{value:,.0f}"
    return f"{value:#.{digits}g}".replace(".e", "e").removesuffix(".")


def with_error(value: float, se: float) -> str:
    """A value with its standard error, to as many digits as the error allows."""
    if not (se > 0 and math.isfinite(value + se)):
        return rounded(value)
    digits = math.floor(math.log10(abs(value) or se)) - math.floor(math.log10(se)) + 2
    places = 1 - math.floor(math.log10(se))
    if 2 <= digits <= 6 and 0 < places <= 6:
        return f"{value:,.{places}f} ± {se:.{places}f}"
    return f"{rounded(value, min(max(digits, 2), 6))} ± {rounded(se, 2)}"


def bracket(lower: float, lower_se: float, upper: float, upper_se: float) -> str:
    """Both ends, unless they agree within their errors."""
    if math.isnan(upper):
        return f"at least {rounded(lower)}" if lower > 0 else ""
    if upper - lower <= math.hypot(lower_se, upper_se):
        return with_error(upper, upper_se)
    return span(lower, upper)


def span(low: float, high: float) -> str:
    ends = dict.fromkeys([rounded(low), rounded(high)])
    return " to ".join(filter(None, ends))


def percent(share: float) -> str:
    """A measured share, such as a volatility or a weight."""
    if math.isnan(share):
        return ""
    return f"{share:z,.2%}" if 0 < abs(share) < 0.01 else f"{share:z,.1%}"


def exact_percent(share: float) -> str:
    """A share that someone chose, such as a level, with all its digits and no more."""
    percentage = Decimal(f"{100 * share:.10g}")
    return f"{percentage:f}%" if share >= 1e-9 else f"{percentage:g}%"


def decimals(value: float) -> str:
    """A correlation, an exponent or a ratio."""
    return "" if math.isnan(value) else f"{value:z.2f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most this many, evenly spaced, and always the last."""
    if len(items) <= most or most < 2:
        return list(items[max(len(items) - most, 0) :])
    return [items[round(step * (len(items) - 1) / (most - 1))] for step in range(most)]
