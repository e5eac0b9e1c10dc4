"""The task that finds the local Lipschitz constants of a model's limits. They do not depend on n."""

import numpy as np

from covstab.engine.stopping import stop_if_asked
from covstab.measures.worst.sensitivity import sensitivities
from covstab.study.design import Design
from covstab.study.tasks.saved import pack
from covstab.study.tasks.setting import Setting


@np.errstate(all="ignore")
def run_sensitivity(design: Design, cell: int, estimators: range) -> tuple[bytes, None]:
    setting = Setting.of(design, design.cells[cell])
    found = []
    for estimator in estimators:
        stop_if_asked()
        part = design.estimators[estimator].part
        found.append(sensitivities(setting.population, setting.observed, part, setting.statistics))
    return pack({"kind": "sensitivity", "first": estimators.start}, values=np.array(found)), None
