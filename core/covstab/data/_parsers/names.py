"""Finding the variables that `columns` and `exclude` name."""

from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

from covstab.data._parsers.raw import numbered_apart
from covstab.data.notes import Notes
from covstab.data.options import ReadOptions
from covstab.errors import DataError
from covstab.text import listing, quoted


def find(wanted: Sequence[str], names: Sequence[str], option: str | None = None) -> list[int]:
    """The places of the wanted names, in another letter case if need be. Those of an `option` must exist."""
    if not wanted:
        return []
    exact: dict[str, list[int]] = {}
    folded: dict[str, list[int]] = {}
    for number, name in enumerate(names):
        exact.setdefault(name, []).append(number)
        folded.setdefault(name.casefold(), []).append(number)
    places = []
    for name in wanted:
        found = exact.get(name.strip()) or folded.get(name.strip().casefold(), [])
        if option and not found:
            near = get_close_matches(name, names) or [other for other in names if other]
            raise DataError(
                f"`{option}` names {quoted(name)}, which is not a column. There are: {listing(near)}."
            )
        places += found
    return list(dict.fromkeys(places))


def choose(names: list[str], wanted: Sequence[str], options: ReadOptions, file_names: list[str]) -> list[int]:
    """The places of the variables to keep. `exclude` may also name the columns as the file has them."""
    find(options.exclude, names + file_names, "exclude")
    excluded = set(find(options.exclude, names))
    kept = [j for j in find(wanted, names, "columns") or range(len(names)) if j not in excluded]
    if not kept:
        raise DataError("No variable is left. Check `columns` and `exclude`.")
    return kept


def unique(names: list[str], notes: Notes) -> list[str]:
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if not repeated:
        return names
    notes.warn("repeated_name", f"Names that repeat were numbered: {listing(repeated)}.", repeated)
    return numbered_apart(names)
