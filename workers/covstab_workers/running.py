"""`covstab.run`, on Ray."""

import sys
from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any

from covstab.errors import InputError
from covstab.result import Result
from covstab.running import run_plan
from covstab.spec.spec import Spec, load_spec
from covstab.study.limits import Limits
from covstab.study.plan import Plan
from covstab_workers.cluster import check_address
from covstab_workers.detached import DetachedEngine


def run(
    spec: Spec | Mapping[str, Any] | str | PathLike[str],
    *,
    address: str | None = None,
    replications: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], object] | None = None,
    limits: Limits | None = None,
) -> Result:
    """Run a study on Ray, with the arguments and the numbers of `covstab.run`.

    `address` is `HOST:PORT` of a cluster's head, `auto`, or `embedded` for a private Ray of `workers` cores
    that ends with the study. The default is the Ray that this process has started, or else `embedded`.
    """
    if address is not None:
        check_address(address)
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}")
    plan = Plan(load_spec(spec, replications=replications, seed=seed), limits=limits or Limits())
    if address is None and "ray" in sys.modules and sys.modules["ray"].is_initialized():
        from covstab_workers.engine import RayEngine

        with RayEngine() as own:
            return run_plan(plan, own, progress)
    with DetachedEngine(address, workers) as detached:
        return run_plan(plan, detached, progress)
