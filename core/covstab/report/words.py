"""Numbers, lists and users' names as they appear in a sentence, a table or a legend."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from covstab.text import plain

Item = TypeVar("Item")

LONGEST_NAME = 70


class Finding(NamedTuple):
    topic: str
    text: str
    warning: bool = False


def distinct(names: Mapping[str, str]) -> dict[str, str]:
    """Makes the values plain, and numbers those that would then read the same."""
    shown, taken, repeats = {}, set(), Counter[str]()
    for label, name in names.items():
        first = name = plain(name, LONGEST_NAME)
        while name in taken:
            repeats[first] += 1
            name = f"{first} #{repeats[first] + 1}"
        taken.add(name)
        shown[label] = name
    return shown


def number(value: float, digits: int = 3) -> str:
    if math.isnan(value):
        return ""
    if 10 ** (digits - 1) <= abs(value) < 1e7:
        return f"{value:,.0f}"
    return f"{value:#.{digits}g}".replace(".e", "e") if value else "0"


def measured(value: float, se: float) -> str:
    """A value with its standard error, to as many digits as the error allows."""
    if not (se > 0 and math.isfinite(value + se)):
        return number(value)
    digits = math.floor(math.log10(abs(value) or se)) - math.floor(math.log10(se)) + 2
    return f"{number(value, min(max(digits, 2), 6))} ± {number(se, 2)}"


def percent(share: float) -> str:
    if 0 < share < 1e-4:
        return "less than 0.01%"
    return f"{100 * share:,.0f}%" if share >= 0.1 else f"{100 * share:.2g}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most this many, evenly spaced, and always the last."""
    if len(items) <= most or most < 2:
        return list(items[max(len(items) - most, 0) :])
    return [items[round(step * (len(items) - 1) / (most - 1))] for step in range(most)]
