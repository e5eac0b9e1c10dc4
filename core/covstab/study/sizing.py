"""How a cell is cut into tasks. Only the batches bear on the numbers; the rest is about time and memory."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil

from covstab.study.design import Cell, Design

TASK_SECONDS = 0.5
"""Ray adds about 15 ms to a task with bulky results. Longer tasks would keep other jobs waiting."""
WHOLE_BATCH_SECONDS = 3.0
"""A batch that takes longer is split between tasks, although its samples must then travel."""
REPLICATE_SECONDS = 1.0
STRIP_BYTES = 128 << 20
STACK_ENTRIES = 1 << 18


def batch_size(dim: int) -> int:
    """Replicates in one transport problem. It depends on dim alone, so that no row depends on another.

    Batches start at its multiples, whatever the number of replications. It divides 100, so that a round
    number of them leaves no part of a batch to be done again when more are asked for.
    """
    most = (16 << 20) // (4 * dim * dim)
    return next((size for size in (100, 50, 20) if size <= most), 10)


def stack_size(design: Design, cell: Cell) -> int:
    """Replicates that go through NumPy together: enough to hide Python, few enough to stay in the cache."""
    entries = STACK_ENTRIES
    if cell.dim <= 100 and any(each.part.tuning for each in design.estimators):
        entries *= 8  # A search for lam makes dozens of calls for each stack.
    return max(entries // (cell.dim * max(cell.dim, _rows_held(design, cell))), 1)


def _rows_held(design: Design, cell: Cell) -> int:
    return cell.n if design.draws_rows(cell) else 0


def evenly(whole: range, most: int) -> list[range]:
    """The fewest pieces of at most `most`, as equal as they can be."""
    count = ceil(len(whole) / most)
    return [
        whole[start:stop] for start, stop in pairwise(len(whole) * at // count for at in range(count + 1))
    ]


@dataclass(frozen=True)
class Sizing:
    batch: int
    """Replicates that are compared together, or 1 with no vector statistic. Blocks end at its multiples."""
    compares: bool
    seconds: float
    """Of one replicate, under all scenarios."""
    piece: int
    """Replicates in a task, where a batch is split."""
    strip: int
    """Scenarios in such a task."""
    whole_batch_fits: bool
    """Whether one task has room for the samples of a batch under all scenarios."""
    working_bytes: int
    replicate_bytes: int
    """What is saved of one replicate."""
    point_bytes: int
    """The vector statistics of one replicate under one scenario."""
    comparison_bytes: int
    """The samples of a batch that one task holds, with the room to compare them."""


def size_cell(design: Design, cell: Cell) -> Sizing:
    dim, n = cell.dim, _rows_held(design, cell)
    estimators, scenarios = len(design.estimators), len(design.scenarios)
    statistics = design.statistics(dim)
    vectors = 0
    if scenarios > 1:
        vectors = sum(statistic.size(dim) for statistic in statistics if statistic.size(dim) > 1)
    batch = batch_size(dim) if vectors else 1
    point_bytes = 8 * vectors * estimators
    seconds = _scenario_seconds(design, cell)

    scenarios_that_fit = STRIP_BYTES // max(point_bytes * batch, 1)
    strip = max(min(scenarios, int(REPLICATE_SECONDS / seconds), scenarios_that_fit), 1)
    piece = min(
        STRIP_BYTES // max(strip * point_bytes, 1), int(TASK_SECONDS / (strip * seconds)), ceil(batch / 4)
    )

    stack = min(stack_size(design, cell), cell.replications)
    # About eight arrays of rows and two dozen matrices are alive at once, besides each estimator's limit.
    working = 8 * (8 * stack * n * dim + (24 * stack + 3 * estimators + 2 * scenarios) * dim * dim)
    held = max(min(scenarios, scenarios_that_fit), 2)
    return Sizing(
        batch,
        compares=vectors > 0,
        seconds=scenarios * seconds,
        piece=design.spec.block_size or max(piece, 1),
        strip=strip,
        whole_batch_fits=scenarios <= scenarios_that_fit,
        working_bytes=working,
        replicate_bytes=8 * scenarios * estimators * (len(design.losses) + 2 * len(statistics)),
        point_bytes=point_bytes,
        comparison_bytes=min(batch, cell.replications) * (held * point_bytes + 48 * vectors),
    )


def _scenario_seconds(design: Design, cell: Cell) -> float:
    """A rough cost of one replicate under one scenario."""
    dim, measures = cell.dim, len(design.losses) + len(design.statistics(cell.dim))
    seconds = 5e-6 + 5e-11 * dim**3 + _rows_held(design, cell) * dim * (8e-9 + 5e-11 * dim)
    for estimator in design.estimators:
        seconds += estimator.part.seconds(cell.n, dim) + measures * (2e-6 + dim**2 * 5e-9) + dim**3 * 1e-10
    return seconds
