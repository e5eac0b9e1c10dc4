"""From a spec to its cells, each with its tasks, and the size of it all."""

from collections.abc import Callable, Iterator
from math import ceil

from covstab.engine.task import TaskStore
from covstab.engine.workload import Part
from covstab.spec.sources import AlreadyRead, Locate, own_origin, read_sources
from covstab.spec.spec import Spec
from covstab.study.cell_plan import CellPlan
from covstab.study.design import Design, check_size
from covstab.study.limits import Limits, Size
from covstab.study.pace import Pace
from covstab.study.sizing import TASK_SECONDS


class Plan:
    """A checked study. Making one reads the data and may raise `SpecError`, but fits nothing."""

    def __init__(
        self,
        spec: Spec,
        locate: Locate = own_origin,
        limits: Limits | None = None,
        read: AlreadyRead | None = None,
    ) -> None:
        """`read` holds the datasets that the caller has loaded already."""
        limits = limits or Limits()
        self.spec = spec.with_default_statistics()
        check_size(self.spec, limits)
        sources = read_sources(self.spec, locate, limits.max_data_bytes, read or {})
        self.data = sources.summaries
        self.shared = self.design = design = Design(sources.spec, sources.tables, limits)
        rows = sum(len(design.losses) + len(design.statistics(cell.dim)) for cell in design.cells)
        limits.check(
            "max_rows", "models", rows * len(design.scenarios) * len(design.estimators), "table rows"
        )
        self.cells = [CellPlan(design, index) for index in range(len(design.cells))]
        self.total = sum(cell.fits for cell in self.cells)
        self.seconds = sum(cell.seconds for cell in self.cells)
        limits.check("max_fits", "replications", self.total, "fits")
        self.size = Size(
            cells=len(self.cells),
            fits=self.total,
            tasks=sum(1 + ceil(cell.seconds / TASK_SECONDS) for cell in self.cells),
            memory_bytes=max(cell.memory for cell in self.cells),
            core_seconds=float(f"{self.seconds:.2g}"),
        )
        limits.check("max_task_bytes", "models", self.size.memory_bytes, "bytes for one task")

    def parts(self, store: TaskStore, cores: Callable[[], int]) -> Iterator[Part]:
        pace = Pace(self.seconds, cores)
        for cell in self.cells:
            yield Part(str(cell.cell), cell.steps(store, pace))

    @property
    def groups(self) -> set[str]:
        """Every key of its tasks starts with one of these and a slash."""
        return {group for cell in self.cells for group in (cell.group, cell.model_group)}
