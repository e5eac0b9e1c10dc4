"""Users' own estimators, found through an entry point, so that a spec never names code to import."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from covstab.arguments import as_covariance
from covstab.arrays import Array
from covstab.errors import InputError, NoSolutionError
from covstab.estimators.base import Estimator
from covstab.estimators.estimate import Estimate
from covstab.estimators.observed import Observed

GROUP = "covstab.estimators"


@cache
def _find(name: str) -> EntryPoint:
    installed = entry_points(group=GROUP)
    if name not in installed.names:
        known = ", ".join(sorted(installed.names)) or "none"
        raise InputError(
            f"no such entry point in the group {GROUP} (installed: {known}); "
            "install its package on the server and on every worker"
        )
    return installed[name]


class Plugin(Estimator):
    """An installed function `(rows, center=..., **params)` that returns a covariance matrix."""

    kind: Literal["plugin"]
    entry: str = Field(max_length=200, description="Its name in the entry point group `covstab.estimators`.")
    params: dict[str, bool | int | float | str] = Field({}, max_length=100, description="Keyword arguments.")

    iterative = True

    @field_validator("entry")
    @classmethod
    def _installed(cls, entry: str) -> str:
        _find(entry)
        return entry

    @property
    def label(self) -> str:
        arguments = ", ".join(f"{key}={value}" for key, value in self.params.items())
        return self.name or (f"{self.entry}({arguments})" if arguments else self.entry)

    @property
    def revision(self) -> str:
        point = _find(self.entry)
        return f"{point.value} {point.dist.version if point.dist else ''}"

    def fit(self, observed: Observed) -> Estimate:
        function = _find(self.entry).load()
        covariance, failures = np.empty_like(observed.scatter), {}
        for at, rows in enumerate(observed.rows):
            try:
                covariance[at] = _checked(
                    function(rows.copy(), center=observed.center, **self.params), observed.dim
                )
            except (ValueError, ArithmeticError) as error:
                failures[at] = f"{type(error).__name__}: {error}"
        return Estimate(observed.mean, covariance, observed.names, failures)

    def seconds(self, n: int, dim: int) -> float:
        return 1e-4 + dim**2 * 5e-8 + dim**3 * 5e-10

    def limit(self, population: Observed) -> Estimate:
        raise NoSolutionError("the limit of a plugin is unknown")


def _checked(returned: object, dim: int) -> Array:
    matrix = np.asarray(returned, dtype=float)
    if matrix.shape != (dim, dim) or not np.isfinite(matrix).all():
        raise ValueError(f"the function must return a finite {dim} x {dim} covariance matrix")
    return as_covariance(matrix)
