"""The first stage: draw a block of replicates, contaminate, fit and score them."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

import numpy as np

from covstab.engine.stopping import stop_if_asked
from covstab.estimators.observed import Observed
from covstab.measures.losses.base import Reference
from covstab.models.sample import Sample
from covstab.models.streams import Streams
from covstab.study.design import Design
from covstab.study.sizing import batch_size, stack_size
from covstab.study.tasks.compare import compare
from covstab.study.tasks.contaminating import Aims, read_aims
from covstab.study.tasks.record import Block, Points, Record
from covstab.study.tasks.setting import Setting


def run_whole_block(design: Design, block: Block, *aims: bytes) -> tuple[bytes, None]:
    """Whole batches under all scenarios. Each is compared here, so that its samples never travel."""
    cell = design.cells[block.cell]
    record = Record(Setting.of(design, cell), block)
    step = batch_size(cell.dim) if design.compares(cell.dim) else len(block.replicates)
    batches = []
    for start in range(0, len(block.replicates), step):
        points = _fit(design, block, block.replicates[start : start + step], record, read_aims(aims))
        batches += compare(design, cell.dim, block.scenarios[1:], [points])
    return record.saved(batches), None


def run_piece(design: Design, block: Block, *aims: bytes) -> tuple[bytes, Points]:
    """A part of a batch, whose samples another task compares."""
    record = Record(Setting.of(design, design.cells[block.cell]), block)
    points = _fit(design, block, block.replicates, record, read_aims(aims))
    return record.saved([]), points


@np.errstate(all="ignore")  # A value that is not finite is recorded as a failure.
def _fit(design: Design, block: Block, replicates: range, record: Record, aims: Aims) -> Points:
    _keep_freed_memory()
    cell, setting = design.cells[block.cell], record.setting
    population = setting.population
    record.collect_points(replicates)
    step = stack_size(design, cell)
    for start in range(0, len(replicates), step):
        streams = Streams(design.stream_name(cell), replicates[start : start + step])
        clean = population.draw(streams, cell.n)
        reference = Reference.of(setting.truth, population, clean, design.spec.center, streams)
        for scenario, estimators, sample in _samples(setting, block.scenarios, clean, streams, aims):
            observed = Observed.of_sample(
                sample, design.spec.center, population.names, streams, population.ordered
            )
            if scenario == 0 and setting.statistics:
                record.add_moment_errors(streams.replicates, observed)
            for estimator in estimators:
                stop_if_asked()
                estimate = design.estimators[estimator].part.fit(observed)
                record.add(scenario, estimator, streams.replicates, estimate, reference)
    record.add_chances(cell.n, aims)
    return record.points


@cache
def _keep_freed_memory() -> None:
    """glibc hands each freed stack back to the system, and faulting it in again costs a quarter of the time.

    Freeing one large block raises the size from which it does so: see M_MMAP_THRESHOLD in mallopt(3).
    """
    np.empty(31 << 20, dtype=np.uint8)


def _samples(
    setting: Setting, scenarios: range, clean: Sample, streams: Streams, aims: Aims
) -> Iterator[tuple[int, Sequence[int], Sample]]:
    """The sample under each scenario, and who is to fit it. All levels of a contamination share its draws."""
    described, everyone = setting.design.scenarios, setting.fitting_order
    for contamination, levels in groupby(scenarios, lambda scenario: described[scenario].contamination):
        if contamination is None:
            yield 0, everyone, clean
            continue
        own_streams = streams.child(contamination.stream)
        if contamination.part.aimed:
            for scenario in levels:
                for estimator in everyone:
                    coupling = setting.coupling(scenario, aims[scenario, estimator])
                    yield scenario, [estimator], coupling.spoil(clean, own_streams)(described[scenario].level)
        else:
            first, *_ = chosen = list(levels)
            at_level = setting.coupling(first).spoil(clean, own_streams)
            for scenario in chosen:
                yield scenario, everyone, at_level(described[scenario].level)
