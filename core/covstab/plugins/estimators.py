"""A user's estimator: a function of the rows, an object in scikit-learn's style, or an `Estimator`."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Self, get_args

import numpy as np
from pydantic import Field

from covstab.arrays import Array
from covstab.errors import InputError, NoSolutionError
from covstab.estimators.base import Estimator
from covstab.estimators.estimate import Estimate
from covstab.estimators.observed import Observed
from covstab.plugins.answers import Matrix, read_answer
from covstab.plugins.base import Code, Plugin
from covstab.plugins.calling import REPLICATE_ERRORS, Call, own_generators, reason_for


class PluginEstimator(Plugin, Estimator):
    """Your own estimator, from the entry point group `covstab.estimators`."""

    returns: Matrix = Field("covariance", description="What the matrix is that a function returns.")
    sparse: bool | None = Field(
        None,
        description="Whether the tables of edges list it. "
        "Default: if it returns a precision, or is a graphical lasso of scikit-learn's.",
    )

    group = "covstab.estimators"

    def check_code(self) -> None:
        if self._native is None:
            self._call().require("rows")

    def count(self) -> int:
        return self._native.count() if self._native else 1

    def variants(self) -> Iterator[Self]:
        if self._native is None or self.count() == 1:
            yield self
            return
        for variant in self._native.variants():
            # The name goes outside, where the design can add each variant's values to it.
            name, unnamed = self.name or variant.name, Code(variant.model_copy(update={"name": None}))
            yield self.model_copy(update={"name": name, "entry": None, "function": unnamed, "params": {}})

    def fit(self, observed: Observed) -> Estimate:
        if self._native:
            return self._checked(self._native.fit(observed.copy()), observed)
        call, samples = self._call(), observed.rows
        matrices = np.empty((len(samples), observed.dim, observed.dim))
        is_precision, failures = np.zeros(len(samples), dtype=bool), {}
        known = {"center": observed.center, "names": tuple(observed.names)}
        for at, rng in enumerate(own_generators(observed.generators("plugin"))):
            try:
                answer = call(REPLICATE_ERRORS, rows=samples[at].copy(), rng=rng, **known)
                which, matrices[at] = read_answer(answer, self.returns, observed.dim)
                is_precision[at] = which == "precision"
            except REPLICATE_ERRORS as error:
                failures[at] = reason_for(error)
        return Estimate.of_either(observed.mean, matrices, is_precision, observed.names, failures)

    def limit(self, population: Observed) -> Estimate:
        if self._native is None:
            raise NoSolutionError("the limit of a function is unknown")
        return self._checked(self._native.limit(population.copy()), population)

    def lipschitz(self, matrix: str, dim: int) -> float | None:
        return self._native.lipschitz(matrix, dim) if self._native else None

    def seconds(self, n: int, dim: int) -> float:
        if self._native:
            return self._native.seconds(n, dim) + 1e-8 * n * dim
        return 1e-3 + 1e-10 * n * dim**2 + 2e-7 * dim**2 + 5e-10 * dim**3

    @property
    def penalty(self) -> float:
        return self._native.penalty if self._native else 0.0

    @property
    def tuning(self) -> str | None:
        return self._native.tuning if self._native else None

    @property
    def selects_edges(self) -> bool:
        if self.sparse is not None:
            return self.sparse
        if self._native:
            return self._native.selects_edges
        ancestors = (self.target if isinstance(self.target, type) else type(self.target)).__mro__
        return self.returns == "precision" or any("GraphicalLasso" in each.__name__ for each in ancestors)

    @property
    def _native(self) -> Estimator | None:
        """The target with its params, if it is an `Estimator` or a subclass."""
        target = self.target
        if isinstance(target, type) and issubclass(target, Estimator):
            kinds = get_args(target.model_fields["kind"].annotation) or [target.__name__]
            return target.model_validate({"kind": kinds[0], **self.params})
        if not isinstance(target, Estimator):
            return None
        if not self.params:
            return target
        given = {field: getattr(target, field) for field in target.model_fields_set}
        return type(target).model_validate(given | self.params)

    def _call(self) -> Call:
        if hasattr(self.target, "fit"):
            return Call(partial(_fit_clone, self._unused_target()), self.label, {}, ["rows"], ["rng"])
        among_keywords = ["center"] if self.entry else []
        return Call(
            self.target, self.label, self.params, ["rows"], ["center", "rng", "names"], among_keywords
        )

    def _unused_target(self) -> object:
        target = self.target
        if self._native:
            return type(self._native), dict(self._native), self._native.__pydantic_private__
        if not hasattr(target, "fit"):
            return target
        try:
            if isinstance(target, type):
                return target(**self.params)
            return _clone(target).set_params(**self.params) if self.params else _clone(target)
        except (TypeError, AttributeError) as error:
            raise InputError(f"{self.label} cannot be made with these params: {error}") from error

    def _checked(self, estimate: object, observed: Observed) -> Estimate:
        shape = len(observed.mean), observed.dim, observed.dim
        if not isinstance(estimate, Estimate) or estimate.covariance.shape != shape:
            raise InputError(f"{self.label} must return an Estimate whose covariance has the shape {shape}")
        return estimate


def _clone(estimator: object) -> Any:
    from sklearn.base import clone

    return clone(estimator, safe=False)


def _fit_clone(estimator: object, rows: Array, rng: np.random.Generator) -> object:
    own = _clone(estimator)
    if hasattr(own, "get_params"):
        for name, value in own.get_params().items():
            if name.endswith("random_state") and value is None:  # Those of nested estimators too.
                own.set_params(**{name: int(rng.integers(2**32))})
    elif getattr(own, "random_state", 0) is None:
        own.random_state = int(rng.integers(2**32))
    own.fit(rows)
    return own
