"""Covers a cell's replicates with saved blocks, and with new tasks where there are none.

A block is a run of whole batches under all scenarios, of any length, which compares its samples itself. A
batch that is too much for one task is split by replicates and scenarios, and further tasks compare its
samples. Both ways give the same numbers.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from covstab.engine.task import Task, TaskStore
from covstab.engine.workload import Spared, Step
from covstab.study.design import Design
from covstab.study.pace import Pace
from covstab.study.sizing import Sizing, evenly
from covstab.study.tasks.block import run_piece, run_whole_block
from covstab.study.tasks.compare import run_comparison
from covstab.study.tasks.record import Block

MOST_SAVED_BYTES = 16 << 20


class Blocks:
    def __init__(
        self,
        design: Design,
        cell: int,
        sizing: Sizing,
        group: str,
        aims: dict[tuple[int, int], Task],
        store: TaskStore,
        pace: Pace,
    ) -> None:
        self.keys: list[str] = []
        """Of the tasks that cover the first `planned` replicates, in their order."""
        self.planned = 0
        self._design = design
        self._cell = cell
        self._sizing = sizing
        self._group = group
        self._aims = aims
        self._store = store
        self._pace = pace
        self._scenarios = range(len(design.scenarios))
        self._whole: defaultdict[int, set[int]] = defaultdict(set)
        self._split: defaultdict[int, set[int]] = defaultdict(set)
        saved_ends = {"whole": self._whole, "split": self._split}
        for key in store.keys_in(group):
            _, kind, *span = key.split("/")
            if kind in saved_ends:
                saved_ends[kind][int(span[0])].add(int(span[1]))
        self._saved_starts = sorted({*self._whole, *self._split})

    def up_to(self, stop: int) -> Iterator[Step]:
        batch_size = self._sizing.batch
        while self.planned < stop:
            start = self.planned
            batch = range(start, min(start + batch_size, stop))
            # A block that ends within a batch serves only a study that ends there too.
            ends = [
                end for end in self._whole[start] if end == stop or (end < stop and end % batch_size == 0)
            ]
            if ends:
                span = range(start, max(ends))
                self.keys.append(self._key("whole", span))
                yield Spared(*self._cost(len(span), len(self._scenarios)))
            elif batch.stop in self._split[start] or self._must_split():
                span = batch
                yield from self._split_batch(batch)
            else:
                span = self._next_span(start, stop)
                yield [self._whole_block(span)]
            self._pace.unplanned_seconds -= len(span) * self._sizing.seconds
            self.planned = span.stop

    def spare(self, replicates: int) -> Spared:
        """Leave these out."""
        self._pace.unplanned_seconds -= replicates * self._sizing.seconds
        return Spared(*self._cost(replicates, len(self._scenarios)))

    def _must_split(self) -> bool:
        sizing, chosen = self._sizing, self._design.spec.block_size
        if not sizing.whole_batch_fits or (chosen is not None and chosen < sizing.batch):
            return True
        return sizing.batch * sizing.seconds > self._pace.whole_batch_seconds()

    def _next_span(self, start: int, stop: int) -> range:
        sizing = self._sizing
        length = self._design.spec.block_size or min(
            int(self._pace.task_seconds() / sizing.seconds),
            MOST_SAVED_BYTES // max(sizing.replicate_bytes, 1),
        )
        ends = [start + max(length // sizing.batch, 1) * sizing.batch, stop]
        if stop - start > sizing.batch:  # An incomplete batch stands alone, so that it alone is done again.
            ends.append(stop - stop % sizing.batch)
        following = bisect_right(self._saved_starts, start)
        if following < len(self._saved_starts):
            ends.append(self._saved_starts[following])
        return range(start, min(ends))

    def _whole_block(self, span: range) -> Task:
        self.keys.append(self._key("whole", span))
        return self._fitting_task(self.keys[-1], Block(self._cell, span, self._scenarios), whole=True)

    def _split_batch(self, batch: range) -> Iterator[Step]:
        """For each strip of scenarios, its pieces and then their comparison with the clean scenario."""
        sizing = self._sizing
        tasks: list[Task] = []
        clean: tuple[str, ...] = ()
        for strip in evenly(self._scenarios, sizing.strip):
            pieces = [
                self._fitting_task(self._key("split", batch, piece, strip), Block(self._cell, piece, strip))
                for piece in evenly(batch, sizing.piece)
            ]
            tasks += pieces
            own = tuple(piece.key for piece in pieces)
            spoiled = range(max(strip.start, 1), strip.stop)
            if sizing.compares and spoiled:
                key, args = self._key("compared", batch, strip), (self._cell, spoiled)
                tasks.append(
                    Task(key, run_comparison, args, takes=clean + own, memory=sizing.comparison_bytes)
                )
            if strip.start == 0:
                clean = own
        self.keys += [task.key for task in tasks]
        missing = {task.key for task in tasks if task.key not in self._store}
        # Bulky results are not saved, so a missing comparison needs its pieces to run again.
        needed = missing.union(*(task.takes for task in tasks if task.key in missing))
        saved = [task for task in tasks if task.key not in needed]
        yield Spared(sum(task.work for task in saved), sum(task.seconds for task in saved))
        yield [task for task in tasks if task.key in needed]

    def _fitting_task(self, key: str, block: Block, whole: bool = False) -> Task:
        sizing = self._sizing
        work, seconds = self._cost(len(block.replicates), len(block.scenarios))
        samples = len(block.replicates) * len(block.scenarios) * sizing.point_bytes
        if whole:
            samples = sizing.comparison_bytes
        return Task(
            key,
            run_whole_block if whole else run_piece,
            (block,),
            reads=tuple(aim.key for (scenario, _), aim in self._aims.items() if scenario in block.scenarios),
            memory=sizing.working_bytes + samples + 2 * len(block.replicates) * sizing.replicate_bytes,
            work=work,
            seconds=seconds,
        )

    def _cost(self, replicates: int, scenarios: int) -> tuple[int, float]:
        """In fits, and in seconds."""
        share = scenarios / len(self._scenarios)
        return replicates * scenarios * len(
            self._design.estimators
        ), replicates * share * self._sizing.seconds

    def _key(self, kind: str, *spans: range) -> str:
        return "/".join([self._group, kind, *(f"{span.start}/{span.stop}" for span in spans)])
