"""From a spec to its tasks, cell by cell, and from their saved results to the tables."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import ceil

from covstab.component import digest
from covstab.engine.task import Task, TaskStore
from covstab.spec.sources import Locate, own_path, read_sources
from covstab.spec.spec import Spec
from covstab.study.design import Cell, Design, check_size
from covstab.study.limits import Limits, Size
from covstab.study.sizing import Sizing, evenly, size_cell
from covstab.study.tasks.block import run_block
from covstab.study.tasks.compare import run_input_distance, run_transport
from covstab.study.tasks.record import Block
from covstab.study.tasks.summary import run_summary


@dataclass
class _Keys:
    """The tasks of a cell, which its summary reads."""

    blocks: list[str] = field(default_factory=list)
    transports: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)


class Plan:
    """A checked study. Making one reads the data and may raise `SpecError`, but fits nothing."""

    def __init__(self, spec: Spec, locate: Locate = own_path, limits: Limits = Limits()) -> None:  # noqa: B008
        self.spec = spec.with_default_statistics()
        check_size(self.spec, limits)
        sources = read_sources(self.spec, locate, limits.max_data_bytes)
        self.data = sources.summaries
        self.shared = self.design = design = Design(sources.spec, sources.tables, limits)
        self._fits_per_cell = spec.replications * len(design.scenarios) * len(design.estimators)
        self._sizings: dict[tuple[int, int], Sizing] = {}
        rows = sum(len(design.losses) + len(design.statistics(cell.dim)) for cell in design.cells)
        limits.check(
            "max_rows", "models", rows * len(design.scenarios) * len(design.estimators), "table rows"
        )
        sizings = [self._sizing(cell) for cell in design.cells]
        self.size = Size(
            cells=len(design.cells),
            fits=self._fits_per_cell * len(design.cells),
            tasks=sum(map(self._count_tasks, sizings)),
            memory_bytes=max(
                max(each.block_bytes, each.transport_bytes, each.summary_bytes) for each in sizings
            ),
        )
        limits.check("max_task_bytes", "models", self.size.memory_bytes, "bytes for one task")
        self.total = self.size.fits

    def stages(self, store: TaskStore) -> Iterator[list[Task] | int]:
        planned_inputs: set[str] = set()
        for number, cell in enumerate(self.design.cells):
            if self._key(cell, "summary") in store:
                yield self._fits_per_cell
                continue
            keys = _Keys()
            for batches in self._groups(self._sizing(cell)):
                yield from self._fit_and_compare(number, batches, keys, store)
            for task in self._input_distances(number):
                keys.inputs.append(task.key)
                if task.key not in planned_inputs and task.key not in store:
                    planned_inputs.add(task.key)
                    yield [task]
            yield [
                Task(
                    self._key(cell, "summary"),
                    f"the tables of {cell}",
                    run_summary,
                    (number, len(keys.blocks), len(keys.transports)),
                    reads=(*keys.blocks, *keys.transports, *keys.inputs),
                    memory=self._sizing(cell).summary_bytes,
                )
            ]

    def summaries(self, store: TaskStore) -> Iterator[bytes]:
        return (store[self._key(cell, "summary")] for cell in self.design.cells)

    def _groups(self, sizing: Sizing) -> Iterator[list[range]]:
        """Runs of whole batches, each about one block long, or one batch if that is longer."""
        batches = evenly(range(self.spec.replications), sizing.batch or sizing.block)
        for group in evenly(range(len(batches)), max(sizing.block // (sizing.batch or sizing.block), 1)):
            yield batches[group.start : group.stop]

    def _fit_and_compare(
        self, number: int, batches: list[range], keys: _Keys, store: TaskStore
    ) -> Iterator[list[Task] | int]:
        """For each strip of scenarios, its blocks and then their transport against the clean scenario."""
        cell, sizing = self.design.cells[number], self._sizing(self.design.cells[number])
        span = range(batches[0].start, batches[-1].stop)
        within_span = [slice(batch.start - span.start, batch.stop - span.start) for batch in batches]
        tasks: list[Task] = []
        clean: tuple[str, ...] = ()
        for strip in evenly(range(len(self.design.scenarios)), sizing.strip):
            blocks = [self._block(Block(number, piece, strip)) for piece in evenly(span, sizing.block)]
            own = tuple(block.key for block in blocks)
            keys.blocks += own
            tasks += blocks
            if sizing.batch and (spoiled := range(max(strip.start, 1), strip.stop)):
                key = self._key(cell, "transport", span, strip)
                keys.transports.append(key)
                label = f"the distances of {cell}"
                args = number, spoiled, within_span
                tasks.append(
                    Task(key, label, run_transport, args, takes=clean + own, memory=sizing.transport_bytes)
                )
            clean = clean or own
        missing = {task.key for task in tasks if task.key not in store}
        # Bulky results are not saved, so a missing transport needs its blocks to run again.
        needed = missing.union(*(task.takes for task in tasks if task.key in missing))
        yield sum(task.work for task in tasks if task.key not in needed)
        yield [task for task in tasks if task.key in needed]

    def _block(self, block: Block) -> Task:
        cell = self.design.cells[block.cell]
        return Task(
            self._key(cell, "block", block.replicates, block.scenarios),
            f"replicates {block.replicates[0]} to {block.replicates[-1]} of {cell}",
            run_block,
            (block,),
            memory=self._sizing(cell).block_bytes,
            work=len(block.replicates) * len(block.scenarios) * len(self.design.estimators),
        )

    def _input_distances(self, number: int) -> Iterator[Task]:
        """They do not depend on n, so the cells of one model share them."""
        cell = self.design.cells[number]
        for scenario in range(1, len(self.design.scenarios)) if self.spec.statistics else ():
            yield Task(
                digest(self.design.key, cell.population, "input", scenario),
                f"the input distance of {cell}",
                run_input_distance,
                (number, scenario),
                memory=8 * cell.dim * (1024 + 12 * cell.dim),
            )

    def _key(self, cell: Cell, *parts: object) -> str:
        return digest(self.design.key, cell.model.label, cell.population, cell.n, *map(str, parts))

    def _sizing(self, cell: Cell) -> Sizing:
        if (cell.dim, cell.n) not in self._sizings:
            self._sizings[cell.dim, cell.n] = size_cell(self.design, cell)
        return self._sizings[cell.dim, cell.n]

    def _count_tasks(self, sizing: Sizing) -> int:
        replications = self.spec.replications
        transports = ceil(replications / max(sizing.batch, sizing.block)) if sizing.batch else 0
        return 1 + ceil(len(self.design.scenarios) / sizing.strip) * (
            ceil(replications / sizing.block) + transports
        )
