"""The models of a spec: what the clean rows are drawn from."""

from abc import abstractmethod
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from covstab.arguments import Names
from covstab.component import Named, Sweep, unset_sweep
from covstab.errors import within
from covstab.models import scatter_first
from covstab.models.covariances import Identity
from covstab.models.innovations import GAUSSIAN, Cube, Innovations, Spherical
from covstab.models.inputs import Table, Tables
from covstab.models.parameters import AnyCovariance, Mean, Parameters
from covstab.models.populations import Exponentiated, LocationScale, Population

Freedom = Annotated[float, Field(gt=2, le=1e9)]
"""Of a Student t law that has a variance."""


class Model(Named):
    can_stop_early: ClassVar[bool] = True
    """Whether its first replicates are as good as any, so that `target_error` may leave out the rest."""

    @abstractmethod
    def dimension(self, tables: Tables, n: int) -> int | None:
        """The number of variables, where the model decides it."""

    @abstractmethod
    def check(self, dim: int, n: int, tables: Tables) -> None:
        """Raise `SpecError` if n rows of this dimension cannot be drawn."""

    @abstractmethod
    def build(self, dim: int, tables: Tables, role: str = "model") -> Population: ...

    def replications(self, tables: Tables, n: int, requested: int) -> int:
        """How many replicates of n rows it has."""
        return requested

    def table(self, tables: Tables) -> Table | None:
        """The rows that it is made from, if its `data` field names a file."""
        source = getattr(self, "data", None)
        return None if source is None else tables[source.id]

    def names(self, tables: Tables) -> Names:
        """Of its variables, if the user gave any."""
        table = self.table(tables)
        return table.given_names if table else None

    def magnitude(self, dim: int, tables: Tables) -> float:
        """About the size of its largest values, as far as that is known before any is drawn."""
        table = self.table(tables)
        return float(max(table.values.max(), -table.values.min())) if table else 1.0

    def draws_moments(self, dim: int, n: int) -> bool:
        """Whether a sample's mean and scatter are drawn directly, and its rows only if they are asked for."""
        return False


class Synthetic(Model):
    """A model with a known mean and covariance."""

    dim: Sweep[Annotated[int, Field(ge=1)]] = unset_sweep("Variables. A matrix or a mean vector implies it.")
    dim_ratio: Sweep[Annotated[float, Field(gt=0, le=1e6)]] = unset_sweep("Or dim as a multiple of n.")
    mean: Mean = Field(0.0, description="A number, a vector, values by name, or `{kind: random}`.")
    covariance: AnyCovariance = Field(Identity(kind="identity"), description="See the covariances.")

    unlabelled = ("dim",)
    family: ClassVar[type[LocationScale]] = LocationScale

    @model_validator(mode="after")
    def _one_dimension(self) -> Self:
        if self.dim and self.dim_ratio:
            raise ValueError("give either dim or dim_ratio")
        return self

    def dimension(self, tables: Tables, n: int) -> int | None:
        if self.dim_ratio:
            return max(1, round(self.dim_ratio[0] * n))
        return next(iter(self.dim or self.parameters(tables).own_dims.values()), None)

    def names(self, tables: Tables) -> Names:
        return self.parameters(tables).own_names

    def magnitude(self, dim: int, tables: Tables) -> float:
        return self.family.magnitude(*self.parameters(tables).margins(dim))

    def check(self, dim: int, n: int, tables: Tables, role: str = "model") -> None:
        parameters = self.parameters(tables, role)
        parameters.check(dim)
        mean, variances = parameters.margins(dim)
        with within("mean"):
            self.family.check(mean, np.zeros(dim))
        with within("covariance"):
            self.family.check(mean, variances)

    def build(self, dim: int, tables: Tables, role: str = "model") -> Population:
        mean, covariance = self.parameters(tables, role).build(dim)
        return self.family(mean, covariance, self.innovations(), self.names(tables))

    def parameters(self, tables: Tables, role: str = "model") -> Parameters:
        return Parameters(self.mean, self.covariance, tables, role)

    def innovations(self) -> Innovations:
        return GAUSSIAN


class Normal(Synthetic):
    """Gaussian rows."""

    kind: Literal["normal"]

    def draws_moments(self, dim: int, n: int) -> bool:
        return scatter_first.pays_off(n, dim)


class StudentT(Synthetic):
    """Multivariate t rows, scaled so that `covariance` is their covariance."""

    kind: Literal["student_t"]
    df: Sweep[Freedom] = Field([5.0], description="Degrees of freedom, above 2.")

    def innovations(self) -> Innovations:
        return Spherical(self.df[0])


class Uniform(Synthetic):
    """Sub-Gaussian rows: a linear map of independent uniform variables."""

    kind: Literal["uniform"]

    def innovations(self) -> Innovations:
        return Cube()


class LogNormal(Synthetic):
    """`mean` and `covariance` are those of the logarithms. The truth is the rows' own covariance."""

    kind: Literal["lognormal"]

    family = Exponentiated
