"""The tasks of one cell: aims, sensitivities, replicates in rounds, input distances and the summary."""

from collections.abc import Generator, Iterator

from covstab.component import digest
from covstab.engine.task import Task, TaskStore
from covstab.engine.workload import Spared, Step, Wait
from covstab.measures.input_distance import batches_for
from covstab.study import costs
from covstab.study.blocks import Blocks
from covstab.study.design import Design
from covstab.study.pace import Pace
from covstab.study.sizing import evenly, size_cell
from covstab.study.tasks.contaminating import run_aim, run_input_distance
from covstab.study.tasks.precision import FIRST_ROUND, run_precision_check
from covstab.study.tasks.sensitivity import run_sensitivity
from covstab.study.tasks.summary import run_graph_summary, run_summary


class CellPlan:
    """A key holds the number of replications only if its result depends on that, so a study can grow."""

    def __init__(self, design: Design, index: int) -> None:
        self.design = design
        self.index = index
        self.cell = cell = design.cells[index]
        self.sizing = size_cell(design, cell)
        self.model_group = digest(design.key, cell.population)
        self.group = digest(design.key, cell.population, cell.n)
        self.target_error = design.spec.target_error if cell.model.part.can_stop_early else None
        # A file's network does not depend on n, so its largest cell alone makes those tables.
        self._tests_edges = design.spec.edges and cell.n == max(design.spec.sample_sizes)
        self._opens_model = index == 0 or design.cells[index - 1].population != cell.population
        """The tasks that a model's cells share are counted in the time of its first."""
        self.summary_keys = [f"{self.group}/summary/{cell.replications}/{self.target_error}"]
        if design.spec.edges:
            self.summary_keys.append(f"{self.summary_keys[0]}/graphs/{self._tests_edges}")
        self._summary_bytes = self.sizing.working_bytes + 3 * cell.replications * self.sizing.replicate_bytes
        if self._tests_edges:
            self._summary_bytes += 350 * cell.dim**2
        self.memory = max(self._summary_bytes + self.sizing.point_bytes, self.sizing.comparison_bytes)
        self.fits = cell.replications * len(design.scenarios) * len(design.estimators)
        aims = dict(self._aims())
        once = [*aims.values(), *self._sensitivities(), *self._input_distances(cell.replications, aims)]
        once += self._summaries(cell.replications, [], ())
        self.seconds = cell.replications * self.sizing.seconds + sum(task.seconds for task in once)

    def is_finished(self, store: TaskStore) -> bool:
        return all(key in store for key in self.summary_keys)

    def steps(self, store: TaskStore, pace: Pace) -> Iterator[Step]:
        if self.is_finished(store):
            pace.unplanned_seconds -= self.seconds
            yield Spared(self.fits, self.seconds)
            return
        aims = dict(self._aims())
        first = [*aims.values(), *self._sensitivities()]
        yield from _unless_saved(first, store, pace)
        blocks = Blocks(self.design, self.index, self.sizing, self.group, aims, store, pace)
        yield from self._replicates(blocks, store, pace)
        inputs = list(self._input_distances(blocks.planned, aims))
        yield from _unless_saved(inputs, store, pace)
        reads = (*blocks.keys, *(task.key for task in (*first, *inputs)))
        yield from _unless_saved(self._summaries(blocks.planned, blocks.keys, reads), store, pace)

    def _replicates(self, blocks: Blocks, store: TaskStore, pace: Pace) -> Generator[Step]:
        """All of them or, with `target_error`, round after round. Only results decide where that stops."""
        most = self.cell.replications
        wanted = most if self.target_error is None else min(FIRST_ROUND, most)
        while wanted > blocks.planned:
            yield from blocks.up_to(wanted)
            if wanted < most:
                key = f"{self.group}/precision/{wanted}/{self.target_error}"
                args = self.index, wanted, self.target_error
                check = Task(key, run_precision_check, args, tuple(blocks.keys), memory=self._summary_bytes)
                yield from _unless_saved([check], store, pace)
                yield Wait((key,))
                wanted = min(int(store[key]), most)
        yield blocks.spare(most - blocks.planned)

    def _aims(self) -> Iterator[tuple[tuple[int, int], Task]]:
        for scenario, described in enumerate(self.design.scenarios):
            if described.aimed:
                for estimator in range(len(self.design.estimators)):
                    key = f"{self.group}/aim/{scenario}/{estimator}"
                    args = self.index, scenario, estimator
                    memory, seconds = self.sizing.working_bytes, costs.aim_seconds(self.cell)
                    yield (scenario, estimator), Task(key, run_aim, args, memory=memory, seconds=seconds)

    def _sensitivities(self) -> Iterator[Task]:
        if not self.design.spec.statistics:
            return
        everyone = range(len(self.design.estimators))
        for some in evenly(everyone, len(everyone) if self.cell.dim <= 30 else 1):
            key = f"{self.model_group}/sensitivity/{some.start}/{some.stop}"
            seconds = costs.sensitivity_seconds(self.design, self.cell, some) if self._opens_model else 0.0
            yield Task(
                key, run_sensitivity, (self.index, some), memory=480 * self.cell.dim**2, seconds=seconds
            )

    def _input_distances(self, replications: int, aims: dict[tuple[int, int], Task]) -> Iterator[Task]:
        """They do not depend on n, so the cells of a model share them, unless they follow from an aim."""
        if not self.design.spec.statistics:
            return
        batches, memory = batches_for(replications), 8 * self.cell.dim * (1024 + 12 * self.cell.dim)
        seconds = costs.input_seconds(self.cell, batches)
        shared_seconds = seconds if self._opens_model else 0.0
        for scenario, described in enumerate(self.design.scenarios):
            if described.contamination is not None and not described.aimed:
                key = f"{self.model_group}/input/{scenario}/{batches}"
                args = self.index, scenario, batches
                yield Task(key, run_input_distance, args, memory=memory, seconds=shared_seconds)
        for (scenario, _), aim in aims.items():
            key, args = f"{aim.key}/input/{batches}", (self.index, scenario, batches)
            yield Task(key, run_input_distance, args, (aim.key,), memory=memory, seconds=seconds)

    def _summaries(self, replications: int, blocks: list[str], reads: tuple[str, ...]) -> list[Task]:
        summary, *of_graphs = self.summary_keys
        args, memory = (self.index, replications), self._summary_bytes
        seconds = costs.summary_seconds(self.design, self.cell)
        tasks = [Task(summary, run_summary, (*args, blocks), reads, memory=memory, seconds=seconds)]
        for key in of_graphs:
            seconds = costs.edge_test_seconds(self.cell) if self._tests_edges else 0.0
            tasks.append(Task(key, run_graph_summary, args, reads, memory=memory, seconds=seconds))
        return tasks


def _unless_saved(tasks: list[Task], store: TaskStore, pace: Pace) -> Iterator[Step]:
    missing = [task for task in tasks if task.key not in store]
    seconds = sum(task.seconds for task in tasks)
    pace.unplanned_seconds -= seconds
    yield Spared(0, seconds - sum(task.seconds for task in missing))
    yield missing
