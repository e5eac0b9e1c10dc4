"""The second stage: transport problems, between samples of a statistic and between the rows themselves."""

import numpy as np

from covstab.arrays import Array
from covstab.engine.stopping import stop_if_asked
from covstab.measures.brackets import bracket
from covstab.measures.input_distance import batches_for, input_distance
from covstab.models.streams import Streams
from covstab.study.design import Design
from covstab.study.tasks.record import Points
from covstab.study.tasks.saved import pack
from covstab.study.tasks.setting import Setting


def run_transport(
    design: Design, cell: int, scenarios: range, batches: list[slice], *blocks: Points
) -> tuple[bytes, None]:
    """Compare each scenario with the clean one, batch by batch. `blocks` are in replicate order."""
    dim = design.cells[cell].dim
    rows = []
    for estimator in range(len(design.estimators)):
        for number, statistic in enumerate(design.statistics(dim)):
            if statistic.size(dim) == 1:
                continue
            clean = _joined(blocks, (0, estimator, number))
            for scenario in scenarios:
                stop_if_asked()
                spoiled = _joined(blocks, (scenario, estimator, number))
                for batch in batches:
                    upper, lower = bracket(clean[batch], spoiled[batch], statistic.parts(dim))
                    rows.append((scenario, estimator, number, *upper, *lower))
    return pack(None, batches=np.array(rows)), None


def _joined(blocks: tuple[Points, ...], key: tuple[int, int, int]) -> Array:
    pieces = [block[key] for block in blocks if key in block]
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def run_input_distance(design: Design, cell: int, scenario: int) -> tuple[bytes, None]:
    setting, chosen = Setting.of(design, design.cells[cell]), design.scenarios[scenario]
    assert chosen.contamination is not None
    name = f"{design.spec.seed}/{design.cells[cell].population}/input/{chosen.contamination.identity}"
    streams = Streams(name, range(batches_for(design.spec.replications)))
    coupling = setting.coupling(chosen.contamination)
    return pack(input_distance(setting.population, coupling, chosen.level, streams)), None
