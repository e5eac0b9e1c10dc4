"""Users' names, and lists of them, as a message or a report shows them."""

from collections.abc import Iterable, Sequence


def plain(text: object, longest: int = 5000) -> str:
    """One line of printable characters. A text that is too long loses its middle."""
    line = "".join(each if each.isprintable() else " " for each in str(text))
    return line if len(line) <= longest else f"{line[: longest // 2]}…{line[-((longest - 1) // 2) :]}"


def quoted(text: object) -> str:
    """A cell or a name in quotation marks: short, and with control characters escaped."""
    return repr(str(text)[:60])


def listed(items: Iterable[object], most: int = 4) -> str:
    """For a sentence: `a, b and c`, or `a, b and 7 more`."""
    texts = [str(item) for item in items]
    if len(texts) > most:
        texts[most - 1 :] = [f"{len(texts) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def listing(names: Sequence[object], most: int = 8) -> str:
    """For pasting into an option: the first few names with commas alone, each cut to suit a message."""
    shown = ", ".join(str(name)[:60] for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
