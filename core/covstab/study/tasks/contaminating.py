"""The tasks about a contamination itself: where to aim it, and how far it moves the law of a row."""

from collections.abc import Iterable

import numpy as np

from covstab.arrays import Array
from covstab.measures.input_distance import input_distance
from covstab.measures.worst.aimed import Aimed
from covstab.models.streams import Streams
from covstab.study.design import Design
from covstab.study.tasks.saved import pack, unpack
from covstab.study.tasks.setting import Setting

Aims = dict[tuple[int, int], Array]
"""The point of an aimed contamination, by scenario and estimator."""


@np.errstate(all="ignore")
def run_aim(design: Design, cell_index: int, scenario: int, estimator: int) -> tuple[bytes, None]:
    """Its streams are not those of the replicates, so the point is scored on fresh draws."""
    cell, described = design.cells[cell_index], design.scenarios[scenario]
    assert described.contamination is not None and isinstance(described.contamination.part, Aimed)
    setting = Setting.of(design, cell)
    streams = Streams(f"{design.stream_name(cell)}/aim/{described.contamination.stream}")
    point = described.contamination.part.aim(
        setting.population,
        setting.fresh_observed(),
        design.estimators[estimator].part,
        cell.n,
        described.level,
        streams,
    )
    return pack({"kind": "aim", "scenario": scenario, "estimator": estimator}, point=point), None


def read_aims(saved: Iterable[bytes]) -> Aims:
    return {(facts["scenario"], facts["estimator"]): arrays["point"] for facts, arrays in map(unpack, saved)}


def run_input_distance(
    design: Design, cell_index: int, scenario: int, batches: int, *aim: bytes
) -> tuple[bytes, None]:
    cell, described = design.cells[cell_index], design.scenarios[scenario]
    assert described.contamination is not None
    setting = Setting.of(design, cell)
    estimator, point = None, None
    if aim:
        (((_, estimator), point),) = read_aims(aim).items()
    name = f"{design.spec.seed}/{cell.model.stream}:{cell.dim}/input/{described.contamination.stream}"
    coupling = setting.coupling(scenario, point)
    found = input_distance(setting.population, coupling, described.level, Streams(name, range(batches)))
    return pack({"kind": "input", "scenario": scenario, "estimator": estimator, "distance": found}), None
