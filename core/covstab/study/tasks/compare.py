"""The second stage: transport problems between the clean and the contaminated samples of a statistic."""

from collections.abc import Sequence

import numpy as np

from covstab.arrays import Array
from covstab.engine.stopping import stop_if_asked
from covstab.measures.brackets import bracket
from covstab.study.design import Design
from covstab.study.tasks.record import Comparison, Points
from covstab.study.tasks.saved import pack


def run_comparison(design: Design, cell: int, scenarios: range, *pieces: Points) -> tuple[bytes, None]:
    batches = compare(design, design.cells[cell].dim, scenarios, pieces)
    return pack({"kind": "comparison"}, batches=np.array(batches)), None


@np.errstate(all="ignore")
def compare(design: Design, dim: int, scenarios: range, pieces: Sequence[Points]) -> list[Comparison]:
    """Compare each scenario with the clean one, over one batch. Its `pieces` are in replicate order."""
    rows: list[Comparison] = []
    for estimator in range(len(design.estimators)):
        for index, statistic in enumerate(design.statistics(dim)):
            if statistic.size(dim) == 1 or not scenarios:
                continue
            clean = _joined(pieces, (0, estimator, index))
            for scenario in scenarios:
                stop_if_asked()
                spoiled = _joined(pieces, (scenario, estimator, index))
                upper, lower = bracket(clean, spoiled, statistic.parts(dim))
                rows.append((scenario, estimator, index, *upper, *lower))
    return rows


def _joined(pieces: Sequence[Points], key: tuple[int, int, int]) -> Array:
    own = [piece[key] for piece in pieces if key in piece]
    return own[0] if len(own) == 1 else np.concatenate(own)
