"""Passes over a large table, in blocks that fit in the cache and on several cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

_BLOCK_CELLS = 2**17


def in_blocks(work: Callable[[slice], object], length: int, breadth: int) -> None:
    """Call `work` on slices that cover `range(length)`, where each item has `breadth` cells."""
    step = max(1, _BLOCK_CELLS // max(1, breadth))
    blocks = [slice(start, min(start + step, length)) for start in range(0, length, step)]
    if len(blocks) == 1:
        work(blocks[0])
        return
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        list(pool.map(work, blocks))
