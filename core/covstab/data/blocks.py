"""Passes over a large table, in blocks that fit in the cache and on several cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_BLOCK_CELLS = 2**17

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def blocks(length: int, breadth: int) -> list[slice]:
    """Slices that cover `range(length)`, where each item has `breadth` cells."""
    step = max(1, _BLOCK_CELLS // max(1, breadth))
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def in_threads(work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    if len(items) <= 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        return list(pool.map(work, items))


def in_blocks(work: Callable[[slice], object], length: int, breadth: int) -> None:
    in_threads(work, blocks(length, breadth))
