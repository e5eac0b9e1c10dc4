"""Covariance matrices given by a formula, drawn at random, or supplied by the user."""

from abc import abstractmethod
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from covstab.arguments import Names, as_covariance
from covstab.arrays import Array
from covstab.component import Component, NonNegative, Positive, Real, Seed, Sweep
from covstab.data.source import DataSource
from covstab.errors import InputError, SpecError, within
from covstab.matrices import diagonal, symmetrized, unit_diagonal
from covstab.models.inputs import Tables
from covstab.models.names import NamedValues, form_of, keep_names
from covstab.models.streams import fixed_generator

Correlation = Annotated[float, Field(gt=-1, lt=1)]
Variances = Annotated[
    Annotated[list[NonNegative], Field(min_length=1), Tag("<list>")]
    | Annotated[NamedValues, Tag("<object>")],
    Discriminator(lambda values: "<object>" if form_of(values) == "<object>" else "<list>"),
    BeforeValidator(keep_names),
]


class Covariance(Component):
    """A recipe for a covariance matrix of any dimension."""

    @abstractmethod
    def build(self, dim: int, tables: Tables, role: str) -> Array:
        """The matrix. `role` keeps a model's random matrix apart from that of its contamination."""

    def variances(self, dim: int, tables: Tables, role: str) -> Array:
        """Its diagonal, quickly. Where that would take long, values that the largest is surely above."""
        return np.ones(dim)

    def own_dim(self, tables: Tables) -> int | None:
        """The dimension, if the recipe fixes it."""
        return None

    def names(self, tables: Tables) -> Names:
        return None

    def check(self, dim: int, tables: Tables) -> None:
        """Raise `SpecError` if there is no such matrix."""


class RandomCovariance(Covariance):
    """A matrix that is drawn once. The study's own seed does not change it."""

    seed: Sweep[Seed] = Field([0], description="Picks the matrix.")

    def generator(self, dim: int, role: str) -> np.random.Generator:
        return fixed_generator(self.kind, role, dim, *self.seed)


class Identity(Covariance):
    """Uncorrelated variables of equal variance."""

    kind: Literal["identity"]
    variance: NonNegative = Field(1.0, description="Of every variable.")

    def build(self, dim: int, tables: Tables, role: str) -> Array:
        return self.variance * np.eye(dim)

    def variances(self, dim: int, tables: Tables, role: str) -> Array:
        return np.full(dim, self.variance)


class Diagonal(Covariance):
    """Uncorrelated variables of unequal variance."""

    kind: Literal["diagonal"]
    values: Variances | None = Field(
        None, description="The variances, in order or by name. Default: 1 to `ratio`, evenly on a log scale."
    )
    ratio: Positive = Field(10.0, description="The last variance over the first.")

    @model_validator(mode="after")
    def _no_negative_variance(self) -> Self:
        if isinstance(self.values, NamedValues) and min(self.values.values) < 0:
            raise ValueError("values are variances, so none can be negative")
        return self

    def build(self, dim: int, tables: Tables, role: str) -> Array:
        return np.diag(self.variances(dim, tables, role))

    def variances(self, dim: int, tables: Tables, role: str) -> Array:
        return np.array(self._given) if self._given else np.geomspace(1, self.ratio, dim)

    def own_dim(self, tables: Tables) -> int | None:
        return len(self._given) if self._given else None

    def names(self, tables: Tables) -> Names:
        return self.values.names if isinstance(self.values, NamedValues) else None

    @property
    def _given(self) -> list[float] | None:
        return self.values.values if isinstance(self.values, NamedValues) else self.values


class Ar1(Covariance):
    """Correlation `rho ** |i - j|`, and unit variances."""

    kind: Literal["ar1"]
    rho: Sweep[Correlation] = Field(description="The correlation of neighbours.")

    def build(self, dim: int, tables: Tables, role: str) -> Array:
        order = np.arange(dim)
        return (self.rho[0] ** order)[np.abs(order[:, None] - order)]


class Equicorrelation(Covariance):
    """One correlation for every pair, and unit variances."""

    kind: Literal["equicorrelation"]
    rho: Sweep[Correlation] = Field(description="The correlation, above -1 / (dim - 1).")

    def build(self, dim: int, tables: Tables, role: str) -> Array:
        return np.where(np.eye(dim, dtype=bool), 1.0, self.rho[0])

    def check(self, dim: int, tables: Tables) -> None:
        if 1 + (dim - 1) * self.rho[0] <= 0:
            raise SpecError(("rho", f"must be above {-1 / (dim - 1):.4g} for {dim} variables"))


class Wishart(RandomCovariance):
    """The second moment of `df` standard normal vectors, as in CXZ section 6.1."""

    kind: Literal["wishart"]
    df: Annotated[int, Field(ge=1, le=10**9)] | None = Field(None, description="At least dim. Default: dim.")
    inverse: bool = Field(
        False, description="Use the matrix as the precision: an inverse Wishart covariance."
    )

    def build(self, dim: int, tables: Tables, role: str) -> Array:
        df = self.df or dim
        generator = self.generator(dim, role)
        # Bartlett's decomposition, whose cost does not grow with df.
        factor = np.tril(generator.standard_normal((dim, dim)), -1)
        factor += np.diag(np.sqrt(generator.chisquare(df - np.arange(dim))))
        matrix = factor @ factor.T / df
        return symmetrized(np.linalg.inv(matrix)) if self.inverse else matrix

    def variances(self, dim: int, tables: Tables, role: str) -> Array:
        if dim <= 200:
            return diagonal(self.build(dim, tables, role))
        # Each is df over a chi-square with df - dim + 1 degrees of freedom, or one with df over df.
        df = self.df or dim
        return np.full(dim, df / (df - dim + 1) if self.inverse else 1.0)

    def check(self, dim: int, tables: Tables) -> None:
        if self.df is not None and self.df < dim:
            raise SpecError(("df", f"must be at least the dimension, {dim}"))


class Factor(RandomCovariance):
    """Common factors plus independent noise, with unit variances. All load positively on the first factor."""

    kind: Literal["factor"]
    factors: Sweep[Annotated[int, Field(ge=1, le=1000)]] = Field([1], description="How many.")
    share: Sweep[Annotated[float, Field(ge=0, lt=1)]] = Field(
        [0.4], description="The share of a typical variable's variance that the factors explain."
    )

    def build(self, dim: int, tables: Tables, role: str) -> Array:
        generator = self.generator(dim, role)
        loadings = generator.normal(0, 0.5, (dim, self.factors[0]))
        loadings[:, 0] = generator.uniform(0.5, 1.5, dim)
        common = loadings @ loadings.T
        return unit_diagonal(
            self.share[0] * dim / np.trace(common) * common + (1 - self.share[0]) * np.eye(dim)
        )


class Matrix(Covariance):
    """Your own covariance matrix (`matrix`) or precision matrix (`precision`)."""

    kind: Literal["matrix", "precision"]
    values: Annotated[list[list[Real]], Field(min_length=1)] | None = Field(None, description="Its rows.")
    data: DataSource | None = Field(None, description="Or a file that holds it.")

    @model_validator(mode="before")
    @classmethod
    def _frame_is_data(cls, fields: Any) -> Any:
        """A DataFrame in `values` would lose its names."""
        if isinstance(fields, dict) and hasattr(fields.get("values"), "columns") and "data" not in fields:
            return fields | {"values": None, "data": fields["values"]}
        return fields

    @model_validator(mode="after")
    def _one_square_matrix(self) -> Self:
        if (self.values is None) == (self.data is None):
            raise ValueError("give either values (the rows) or data (a file)")
        if self.values and any(len(row) != len(self.values) for row in self.values):
            raise ValueError(f"values must be square: give {len(self.values)} numbers in every row")
        return self

    def build(self, dim: int, tables: Tables, role: str) -> Array:
        matrix = symmetrized(self._given(tables))
        return matrix if self.kind == "matrix" else symmetrized(np.linalg.inv(matrix))

    def variances(self, dim: int, tables: Tables, role: str) -> Array:
        return diagonal(self._given(tables) if self.kind == "matrix" else self.build(dim, tables, role))

    def own_dim(self, tables: Tables) -> int:
        return len(self.values or self._given(tables))

    def names(self, tables: Tables) -> Names:
        return tables[self.data.id].given_names if self.data else None

    def check(self, dim: int, tables: Tables) -> None:
        with within("data" if self.data else "values"):
            matrix = as_covariance(self._given(tables), self.names(tables))
            if self.kind == "precision" and np.linalg.eigvalsh(unit_diagonal(matrix))[0] < 1e-13:
                raise InputError("a precision matrix must be positive definite, and this one is singular")

    def _given(self, tables: Tables) -> Array:
        return tables[self.data.id].values if self.data else np.array(self.values)
