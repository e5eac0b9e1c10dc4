"""Rough seconds of the tasks that run once for a cell or a model, however many replicates there are.

`python -m benchmarks.studies estimates` compares their sum with the time that studies take.
"""

from covstab.measures.worst.limits import has_derivative
from covstab.measures.worst.sensitivity import MAX_DIM, MAX_DIM_HELD_OUT
from covstab.models.files import FromFile, HeldOut
from covstab.study.design import Cell, Design


def aim_seconds(cell: Cell) -> float:
    return min(0.02 + 1e-4 * cell.dim**2, 35.0)


def sensitivity_seconds(design: Design, cell: Cell, estimators: range) -> float:
    if cell.dim > (MAX_DIM_HELD_OUT if isinstance(cell.model.part, HeldOut) else MAX_DIM):
        return 0.0
    searches = sum(has_derivative(design.estimators[each].part) for each in estimators)
    return searches * len(design.statistics(cell.dim)) * (0.003 + 2e-5 * cell.dim**2)


def input_seconds(cell: Cell, batches: int) -> float:
    return 0.02 + 1.5e-3 * batches * (1 + cell.dim / 100)


def summary_seconds(design: Design, cell: Cell) -> float:
    """On held-out rows it fits the recommendation, and finds the rows that move it."""
    if not isinstance(cell.model.part, HeldOut):
        return 0.002
    if design.contaminations:
        return 0.08 + min(1.5e-5 * cell.dim**2, 5.0)
    return 0.05 + 3e-6 * cell.dim**2


def edge_test_seconds(cell: Cell) -> float:
    """A file is tested again and again, but a wide one less often."""
    once = 0.01 + 2e-6 * cell.dim**2
    return once + min(0.2 + 0.015 * cell.dim, 3.0) if isinstance(cell.model.part, FromFile) else once
