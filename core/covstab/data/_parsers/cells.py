"""Numbers and gaps as people write them."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from covstab.arrays import Array, Indices, Mask
from covstab.errors import DataError

# In lower case. Spreadsheet errors say that no value is known, so they are gaps too.
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "<na>", "nat", "null", "none", "missing", ".", "..", "?", "-"}
    | {"--", "\N{EN DASH}", "\N{EM DASH}", "\\n", "#n/a", "#n/a n/a", "#na", "#nv", "#div/0!", "#value!"}
    | {"#ref!", "#num!", "#name?", "#null!"}
)
# The same in their usual letter cases, for the routes that do not fold case.
GAPS = sorted(MISSING | {mark.upper() for mark in MISSING} | {"NaN", "None"})
_GAPS = pa.array(GAPS, pa.large_string())
_CURRENCY = "[$€£¥]"
_SPACERS = " '\N{RIGHT SINGLE QUOTATION MARK}"


def _number(mark: str, grouping: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+)"
    digits = rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    return rf"(?:[-+]?(?:{_CURRENCY} ?-?)?{digits}(?: ?(?:%|{_CURRENCY}))?|\({_CURRENCY}?{digits}%?\))"


# While the decimal mark is unknown, 1,234 is not a number: it could be either of two.
_PATTERNS = {
    "point": _number(".", "," + _SPACERS),
    "comma": _number(",", "." + _SPACERS),
    None: _number(".", _SPACERS),
}
_POINT, _COMMA = (re.compile(_PATTERNS[mark]) for mark in ("point", "comma"))
_EITHER = rf"^\s*(?:{_PATTERNS['point']}|{_PATTERNS['comma']})\s*$"


def tidy(cells: pa.Array) -> pa.Array:
    """Without padding, no-break spaces, full-width digits and typographic minus signs."""
    if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "\N{MINUS SIGN}", "-")
    return pc.ascii_trim(cells, ' \t\r\n"')


def mask(flags: pa.Array) -> Mask:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def spread(cells: pa.Array, count: int) -> pa.Array:
    """About `count` cells from all over a column."""
    if len(cells) <= 100 * count:
        return cells[:: len(cells) // count + 1]
    # Taking from a chunked array would join its chunks first.
    return pa.array([cells[row].as_py() for row in range(0, len(cells), len(cells) // count)], cells.type)


def are_filled(cells: pa.Array) -> Mask:
    return mask(pc.not_equal(tidy(cells), ""))


def are_missing(cells: pa.Array, marks: Sequence[str] = ()) -> Mask:
    known = pa.array([*MISSING, *(mark.strip().lower() for mark in marks), None], cells.type)
    return mask(pc.is_in(pc.utf8_lower(tidy(cells)), known))


def are_numbers(cells: pa.Array) -> Mask:
    """Under either decimal mark."""
    return mask(pc.match_substring_regex(tidy(cells), _EITHER))


def decimal_mark(sample: pa.Array, separator: str | None) -> str | None:
    """The mark that more of the cells need, or None if none needs either."""
    cells = tidy(sample).drop_null().to_pylist()
    point, comma = ({cell for cell in cells if pattern.fullmatch(cell)} for pattern in (_POINT, _COMMA))
    if point != comma:
        # A worksheet's stored numbers have a point, whatever its text has, so there the user must say.
        return "point" if len(point) >= len(comma) else "comma" if separator else None
    # Semicolons come from the countries where 1.234 is a whole number.
    if separator == "semicolon" and (unclear := min((cell for cell in point if "." in cell), default="")):
        raise DataError(
            f"{unclear!r} may be a fraction or a number of thousands. Set `decimal` to point or comma."
        )
    return None


def plain_numbers(cells: pa.Array, decimal: str | None) -> Array | None:
    """A column's values if it has only unadorned numbers and gaps, which a cast reads far faster."""
    if decimal == "comma":
        if mask(pc.match_substring(cells, ".")).any():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    with suppress(pa.ArrowInvalid):
        _floats(cells[:64])  # A cast is slow to fail, so it is tried on a few cells first.
        return _floats(cells)
    with suppress(pa.ArrowInvalid):
        _floats(_without_gaps(cells[:64]))
        return _floats(_without_gaps(cells))
    return None


def to_numbers(cells: pa.Array, decimal: str | None, marks: Sequence[str]) -> tuple[Array, Indices]:
    """A column's values, with NaN for gaps, and the rows whose cell is neither a number nor a gap."""
    cells = tidy(cells)
    valid = mask(pc.match_substring_regex(cells, rf"^(?:{_PATTERNS[decimal]}|[-+]?(?i:inf|infinity))$"))
    numbers = cells.filter(valid)
    grouping = "." if decimal == "comma" else ","
    plain = pc.replace_substring_regex(numbers, rf"[{grouping}{_SPACERS}%)+]|{_CURRENCY}", "")
    plain = pc.replace_substring(pc.replace_substring_regex(plain, r"^(?:\(|[-+]?-)", "-"), ",", ".")
    values = np.full(len(cells), np.nan)
    values[valid] = _floats(plain) / np.where(mask(pc.match_substring(numbers, "%")), 100, 1)
    return values, np.flatnonzero(~valid)[~are_missing(cells.filter(~valid), marks)]


def _without_gaps(cells: pa.Array) -> pa.Array:
    cells = pc.ascii_trim_whitespace(cells)
    return pc.if_else(pc.is_in(cells, _GAPS), None, cells)


def _floats(cells: pa.Array) -> Array:
    return pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False)
