"""How a cell is cut into tasks. Only the batches bear on the numbers; the rest is about time and memory."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil

from covstab.study.design import Cell, Design

TASK_SECONDS = 0.5
"""Ray adds about 15 ms to a task with bulky results. Longer tasks would keep other jobs waiting."""
REPLICATE_SECONDS = 1.0
STRIP_BYTES = 128 << 20
STACK_ENTRIES = 1 << 18


def batch_size(dim: int) -> int:
    """Replicates in one transport problem. It depends on dim alone, so that no row depends on another."""
    return min(max((16 << 20) // (4 * dim * dim), 8), 128)


def stack_size(cell: Cell) -> int:
    """Replicates that go through NumPy together: enough to hide Python, few enough to stay in the cache."""
    return max(STACK_ENTRIES // (cell.dim * max(cell.dim, cell.n)), 1)


def evenly(whole: range, most: int) -> list[range]:
    """The fewest pieces of at most `most`, as equal as they can be."""
    count = ceil(len(whole) / most)
    return [
        whole[start:stop] for start, stop in pairwise(len(whole) * at // count for at in range(count + 1))
    ]


@dataclass(frozen=True)
class Sizing:
    block: int
    """Replicates in a task."""
    strip: int
    """Scenarios in a task."""
    batch: int
    """Replicates in a transport problem, or 0 if there is none."""
    block_bytes: int
    transport_bytes: int
    summary_bytes: int


def size_cell(design: Design, cell: Cell) -> Sizing:
    dim, n, replications = cell.dim, cell.n, design.spec.replications
    estimators, scenarios, statistics = (
        len(design.estimators),
        len(design.scenarios),
        design.statistics(cell.dim),
    )
    vectors = (
        sum(size for statistic in statistics if (size := statistic.size(dim)) > 1) if scenarios > 1 else 0
    )
    batch = min(batch_size(dim), replications) if vectors else 0
    point_bytes = 8 * vectors * estimators
    seconds = _scenario_seconds(design, cell)

    strip = min(scenarios, int(REPLICATE_SECONDS / seconds), STRIP_BYTES // max(point_bytes * batch, 1))
    strip = max(strip, 1)
    block = int(TASK_SECONDS / (strip * seconds))
    if vectors:
        block = min(block, STRIP_BYTES // (strip * point_bytes))
    if len(design.cells) < 8:  # Few cells must still fill the cores, unless their tasks would be trivial.
        block = min(block, max(ceil(replications / 8), block // 16))
    block = min(design.spec.block_size or max(block, 1), replications)

    stack = min(stack_size(cell), block)
    measures = len(design.losses) + 2 * len(statistics)
    # About eight arrays of rows and two dozen matrices are alive at once, besides each estimator's limit.
    working = 8 * (8 * stack * n * dim + (24 * stack + 3 * estimators + 2 * scenarios) * dim * dim)
    return Sizing(
        block,
        strip,
        batch,
        block_bytes=working + block * strip * (point_bytes + 16 * estimators * measures),
        transport_bytes=max(batch, block) * (2 * strip * point_bytes + 48 * vectors),
        summary_bytes=working + 24 * replications * scenarios * estimators * measures,
    )


def _scenario_seconds(design: Design, cell: Cell) -> float:
    """A rough cost of one replicate under one scenario. Being off by ten only makes tasks short or long."""
    dim, measures = cell.dim, len(design.losses) + len(design.statistics(cell.dim))
    seconds = 1e-5 + cell.n * dim * (5e-9 + 3e-11 * dim)
    for estimator in design.estimators:
        seconds += 2e-6 + measures * dim**2 * 5e-9 + dim**3 * 1e-10
        if estimator.part.iterative:
            seconds += 5e-6 + dim**2 * 5e-8 + dim**3 * 5e-10
    return seconds
