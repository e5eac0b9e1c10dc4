"""A study from its spec to its result, in this process."""

from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any

from covstab.engine.driving import drive
from covstab.engine.store import MemoryStore
from covstab.engine.task import Engine, TaskStore
from covstab.engine.threads import ThreadEngine
from covstab.errors import CovstabError, StudyError
from covstab.result import Result
from covstab.results.collect import collect
from covstab.spec.spec import Spec, load_spec
from covstab.study.limits import Limits
from covstab.study.plan import Plan


def run(
    spec: Spec | Mapping[str, Any] | str | PathLike[str],
    *,
    replications: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], object] | None = None,
    limits: Limits | None = None,
) -> Result:
    """Run a study in this process.

    `spec` is a `Spec`, a dict, the path of a YAML or JSON file, or the name of a preset. `replications` and
    `seed` override its own. `workers` defaults to all cores. `progress` is told the work done and the total.
    """
    plan = Plan(load_spec(spec, replications=replications, seed=seed), limits=limits)
    with ThreadEngine(workers) as engine:
        return run_plan(plan, engine, progress)


def run_plan(plan: Plan, engine: Engine, progress: Callable[[int, int], object] | None = None) -> Result:
    """If some cells fail, the error names them, and its attribute `partial` is the result of the others."""
    store = MemoryStore()
    try:
        drive(plan, engine, store, progress)
    except (CovstabError, StudyError) as error:
        if any(cell.is_finished(store) for cell in plan.cells):
            error.partial = result_of(plan, store)
            error.add_note("The cells that finished are in this error's attribute `partial`.")
        raise
    return result_of(plan, store)


def result_of(plan: Plan, store: TaskStore) -> Result:
    """Of the cells that have finished. It is `partial` if some have not."""
    return Result(collect(plan, store))
