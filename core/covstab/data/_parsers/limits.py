"""The limits that hold for every format. Each is checked before the memory is taken."""

from covstab.errors import DataError
from covstab.memory import available_memory

MAX_COLUMNS = 200_000
_READING = 2.5  # Reading and checking take up to this many times the size of the numbers.
_SMALL = 2**26  # Memory that any process is taken to have.


def check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise DataError(f"The file has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")


def check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise DataError(
            f"The file holds more than the limit of {max_bytes:,} bytes once it is unpacked, where a number "
            "counts as 8 bytes. Save fewer rows or columns."
        )


def check_room(size: int, max_bytes: int) -> None:
    """For numbers of this size, which are about to be read."""
    check_size(size, max_bytes)
    needed = _READING * size
    if needed > _SMALL and needed > (free := available_memory()):
        raise DataError(
            f"Reading the file takes about {needed / 1e6:,.0f} MB of memory, and {free / 1e6:,.0f} MB is "
            "free. Save fewer rows or columns."
        )


def check_room_for_cells(size: int, cells: int, lines: int, max_bytes: int) -> None:
    """For `size` bytes of text that are about to be held cell by cell."""
    needed = 4 * size + 40 * cells + 100 * lines
    if needed <= _SMALL:
        return
    allowed = min(max(max_bytes, _SMALL), available_memory())
    if needed > allowed:
        raise TooIrregularError(
            f"Reading the file cell by cell takes at least {needed / 1e6:,.0f} MB of memory, over the limit "
            f"of {allowed:,} bytes. Save one table alone, as CSV in UTF-8 with a line for each row, or as "
            "Parquet."
        )


class TooIrregularError(DataError):
    """The file would fit if it could be read in batches."""
