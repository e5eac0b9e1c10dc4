"""The models of a spec: what the clean rows are drawn from."""

from abc import abstractmethod
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from covstab.component import Named, Sweep, unset_sweep
from covstab.errors import within
from covstab.models.covariances import Identity
from covstab.models.inputs import Tables
from covstab.models.parameters import AnyCovariance, Mean, build_mean, check_parameters, own_dims
from covstab.models.populations import Exponentiated, Innovations, LocationScale, Population
from covstab.models.streams import Streams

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


class Synthetic(Model):
    """A model with a known mean and covariance."""

    dim: Sweep[Annotated[int, Field(ge=1)]] = unset_sweep("Variables. A matrix or a mean vector implies it.")
    dim_ratio: Sweep[Annotated[float, Field(gt=0, le=1e6)]] = unset_sweep("Or dim as a multiple of n.")
    mean: Mean = Field(0.0, description="A number, a vector, or `{kind: random}`.")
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
        return next(iter(self.dim or own_dims(self.mean, self.covariance, tables).values()), None)

    def check(self, dim: int, n: int, tables: Tables) -> None:
        check_parameters(self.mean, self.covariance, dim, tables)

    def build(self, dim: int, tables: Tables, role: str = "model") -> Population:
        mean, covariance = build_mean(self.mean, dim, role), self.covariance.build(dim, tables, role)
        return self.family(mean, covariance, self.innovations(), self.covariance.names(tables))

    def innovations(self) -> Innovations:
        return Streams.normal


class Normal(Synthetic):
    """Gaussian rows."""

    kind: Literal["normal"]


class StudentT(Synthetic):
    """Multivariate t rows, scaled so that `covariance` is their covariance."""

    kind: Literal["student_t"]
    df: Sweep[Freedom] = Field([5.0], description="Degrees of freedom, above 2.")

    def innovations(self) -> Innovations:
        (df,) = self.df
        return lambda streams, n, dim: (
            streams.normal(n, dim) * (streams.child("radius").student_radius(n, df) * np.sqrt(1 - 2 / df))
        )


class Uniform(Synthetic):
    """Sub-Gaussian rows: a linear map of independent uniform variables."""

    kind: Literal["uniform"]

    def innovations(self) -> Innovations:
        return Streams.standard_uniform


class LogNormal(Synthetic):
    """`mean` and `covariance` are those of the logarithms. The truth is the rows' own covariance."""

    kind: Literal["lognormal"]

    family = Exponentiated

    def check(self, dim: int, n: int, tables: Tables) -> None:
        super().check(dim, n, tables)
        with within("mean"):
            Exponentiated.check(build_mean(self.mean, dim, "model"))
