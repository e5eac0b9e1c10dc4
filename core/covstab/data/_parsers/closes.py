"""Which of an asset's fields is its closing price."""

import re
from collections.abc import Mapping

_SEPARATOR = r"[ _.:|-]+"
# The best first: only an adjusted price gives the return that a holder gets.
_CLOSES = (
    r"adj(?:usted)?[ _.]*(?:close|price)|adjusted|close[ _.]*adj(?:usted)?|tot_return_index\w*",
    r"clos(?:e|ing)(?:[ _.]*price)?|px_last|last[ _.]price",
)
_PRICES = (*_CLOSES, r"price|prc|last|nav|value")
_RETURNS = (r"(?:.*[ _.])?(?:ret|returns?)",)
_WITH_AN_ASSET = [
    re.compile(rf"(?:{field}){_SEPARATOR}(.+)|(.+?){_SEPARATOR}(?:{field})", re.IGNORECASE)
    for field in _CLOSES
]


def best_field(names: Mapping[int, str], values: str) -> int | None:
    """Among one asset's fields, the one that holds its prices or returns."""
    patterns = {"prices": _PRICES, "returns": _RETURNS, "observations": _CLOSES}[values]
    for pattern in patterns:
        for number, name in names.items():
            if re.fullmatch(pattern, name, re.IGNORECASE):
                return number
    return None


def closes_by_asset(names: Mapping[int, str]) -> tuple[dict[int, str], list[int]]:
    """From names such as `Close ABC` and `ABC.Open`: each close's asset, and the assets' other fields."""
    best: dict[str, int] = {}
    taken = {number for number, name in names.items() if re.fullmatch("|".join(_CLOSES), name, re.IGNORECASE)}
    for pattern in _WITH_AN_ASSET:
        for number, name in names.items():
            if number not in taken and (match := pattern.fullmatch(name)):
                best.setdefault(match[1] or match[2], number)
                taken.add(number)
    if not best:
        return {}, []
    assets = {number: asset for asset, number in best.items()}
    others = [number for number, name in names.items() if number not in assets and _names_one(name, best)]
    if len(assets) == 1 and len(others) + 1 < len(names):  # Such as Prev Close among one asset's fields.
        return {}, []
    return assets, others


def _names_one(name: str, assets: Mapping[str, int]) -> bool:
    cuts = re.finditer(_SEPARATOR, name)
    return any(name[: cut.start()] in assets or name[cut.end() :] in assets for cut in cuts)
