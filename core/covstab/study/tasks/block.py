"""The first stage: draw a block of replicates, contaminate, fit and score them."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby

import numpy as np

from covstab.arrays import Array
from covstab.engine.stopping import stop_if_asked
from covstab.estimators.observed import Observed
from covstab.measures.losses.base import Reference
from covstab.models.sample import Sample, second_moment
from covstab.models.streams import Streams
from covstab.study.design import Design
from covstab.study.sizing import stack_size
from covstab.study.tasks.record import Block, Points, Record
from covstab.study.tasks.setting import Setting


def run_block(design: Design, block: Block) -> tuple[bytes, Points]:
    _keep_freed_memory()
    cell = design.cells[block.cell]
    setting = Setting.of(design, cell)
    record = Record(setting, block)
    step = stack_size(cell)
    with np.errstate(all="ignore"):  # A value that is not finite is recorded as a failure.
        for start in range(0, len(block.replicates), step):
            place = slice(start, start + step)
            streams = Streams(f"{design.spec.seed}/{cell.population}/{cell.n}", block.replicates[place])
            clean = setting.draw(streams, cell.n)
            reference = Reference(setting.truth, cache(lambda clean=clean: _new_rows(setting, clean)), clean)
            for scenario, sample in _samples(setting, block.scenarios, clean, streams):
                observed = Observed.of_sample(sample, design.spec.center, setting.population.names)
                if scenario == 0 and setting.statistics:
                    record.add_moment_errors(place, observed)
                for estimator in setting.fitting_order:
                    stop_if_asked()
                    estimate = design.estimators[estimator].part.fit(observed)
                    record.add(scenario, estimator, place, estimate, reference)
    return record.saved(), record.points


@cache
def _keep_freed_memory() -> None:
    """glibc hands each freed stack back to the system, and faulting it in again costs a quarter of the time.

    Freeing one large block raises the size from which it does so: see M_MMAP_THRESHOLD in mallopt(3).
    """
    np.empty(31 << 20, dtype=np.uint8)


def _samples(
    setting: Setting, scenarios: range, clean: Sample, streams: Streams
) -> Iterator[tuple[int, Sample]]:
    """The sample under each scenario. All levels of a contamination share its draws."""
    described = setting.design.scenarios
    for contamination, numbers in groupby(scenarios, lambda number: described[number].contamination):
        if contamination is None:
            yield 0, clean
            continue
        at_level = setting.coupling(contamination).spoil(clean, streams.child(contamination.identity))
        for number in numbers:
            yield number, at_level(described[number].level)


def _new_rows(setting: Setting, clean: Sample) -> tuple[Array, Array]:
    new = clean.held_out() if clean.held_out else setting.population
    offset = new.mean - clean.mean if setting.design.spec.center else new.mean
    return new.covariance, second_moment(offset, new.covariance)
