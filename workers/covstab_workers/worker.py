"""What runs inside a Ray worker."""

import os
import pickle
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import covstab

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
"""A task has one core, and the last bits of a result depend on the number of BLAS threads."""

_STUDIES_KEPT = 4
_studies: OrderedDict[str, object] = OrderedDict()


def execute(
    function: Callable[..., tuple[bytes, Any]], version: str, study: str, pickled: Any, *arguments: Any
) -> tuple[bytes, Any]:
    """Run one task. `pickled` is the study's shared value, a view of this node's object store."""
    if version != own_version():
        raise RuntimeError(f"a worker has covstab {own_version()}; install {version} on every node")
    if study not in _studies:
        _studies[study] = pickle.loads(pickled)
        _pin_threads()
        if len(_studies) > _STUDIES_KEPT:
            _studies.popitem(last=False)
    _studies.move_to_end(study)
    return function(_studies[study], *arguments)


def own_version() -> str:
    from covstab.study.design import NUMERICS_VERSION

    return f"{covstab.__version__} (numerics {NUMERICS_VERSION})"


def warm_up() -> None:
    from covstab.study.warmup import warm_up

    _pin_threads()
    warm_up()


def _pin_threads() -> None:
    from threadpoolctl import threadpool_limits

    os.environ.update(ONE_THREAD)  # For the libraries that load later.
    threadpool_limits(1)
