"""A mean and a covariance as a spec gives them, for a model or for the direction of a shift."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Discriminator, Field, Tag

from covstab.arguments import Names, order_by_name
from covstab.arrays import Array
from covstab.component import ByKind, Component, NonNegative, Real, Seed
from covstab.errors import InputError, SpecError, within
from covstab.models import covariances, graphs
from covstab.models.inputs import Tables
from covstab.models.names import NamedValues, form_of, keep_names
from covstab.models.streams import fixed_generator

AnyCovariance = ByKind[
    covariances.Identity
    | covariances.Diagonal
    | covariances.Ar1
    | covariances.Equicorrelation
    | covariances.Wishart
    | covariances.Factor
    | covariances.Matrix
    | graphs.Chain
    | graphs.Grid
    | graphs.RandomGraph
    | graphs.ScaleFree
    | graphs.Bipartite
]


class RandomMean(Component):
    """A normal vector that is drawn once, as in CXZ section 6.1."""

    kind: Literal["random"]
    scale: NonNegative = Field(1.0, description="The standard deviation of its entries.")
    seed: Seed = Field(0, description="Picks the vector.")


Mean = Annotated[
    Annotated[Real, Tag("<number>")]
    | Annotated[list[Real], Field(min_length=1), Tag("<list>")]
    | Annotated[RandomMean | NamedValues, Field(discriminator="kind"), Tag("<object>")],
    Discriminator(form_of),
    BeforeValidator(keep_names),
]


@dataclass(frozen=True)
class Parameters:
    """A mean and a covariance together.

    The methods take the `names` of the model that they are for. A part with names is put in their order, or
    in the covariance's order if the model has none. A part without names goes by position.
    """

    mean: Mean
    covariance: covariances.Covariance | None
    tables: Tables
    role: str
    """Keeps a model's random mean and matrix apart from those of its contamination."""

    @property
    def own_dims(self) -> dict[str, int]:
        """The dimension that each of the two fixes, if it does."""
        values = self.mean.values if isinstance(self.mean, NamedValues) else self.mean
        dims = {
            "covariance": self.covariance.own_dim(self.tables) if self.covariance else None,
            "mean": len(values) if isinstance(values, list) else None,
        }
        return {field: dim for field, dim in dims.items() if dim is not None}

    @property
    def own_names(self) -> Names:
        return self._covariance_names or self._mean_names

    def check(self, dim: int, names: Names = None) -> None:
        for field, own in self.own_dims.items():
            if own != dim:
                raise SpecError((field, f"has {own} variables but the model has {dim}; make them agree"))
        if self.covariance is not None:
            with within("covariance"):
                self.covariance.check(dim, self.tables)
        for field, own_names in ("covariance", self._covariance_names), ("mean", self._mean_names):
            with within(field):
                self._order(field, own_names, names)

    def build(self, dim: int, names: Names = None) -> tuple[Array, Array]:
        if self.covariance is None:
            return self._build_mean(dim, names), np.zeros((dim, dim))
        order = self._order("covariance", self._covariance_names, names)
        matrix = self.covariance.build(dim, self.tables, self.role)
        return self._build_mean(dim, names), np.ascontiguousarray(matrix[order][:, order])

    def margins(self, dim: int, names: Names = None) -> Array:
        """Two rows: the mean, and the variances as far as they are known without forming a large matrix."""
        if self.covariance is None:
            return np.array([self._build_mean(dim, names), np.zeros(dim)])
        order = self._order("covariance", self._covariance_names, names)
        variances = self.covariance.variances(dim, self.tables, self.role)
        return np.array([self._build_mean(dim, names), variances[order]])

    @property
    def _covariance_names(self) -> Names:
        return self.covariance.names(self.tables) if self.covariance else None

    @property
    def _mean_names(self) -> Names:
        return self.mean.names if isinstance(self.mean, NamedValues) else None

    def _order(self, field: str, own_names: Names, names: Names) -> list[int] | slice:
        other = "the model" if names else "the covariance"
        return order_by_name(own_names, names or self.own_names, f"the {field}", other)

    def _build_mean(self, dim: int, names: Names) -> Array:
        if isinstance(self.mean, RandomMean):
            return fixed_generator("mean", self.role, dim, self.mean.seed).normal(0, self.mean.scale, dim)
        if isinstance(self.mean, NamedValues):
            return np.array(self.mean.values)[self._order("mean", self.mean.names, names)]
        return np.zeros(dim) + self.mean


def check_magnitude(magnitude: float) -> None:
    """Losses square the entries of a covariance, and so need fourth powers of the rows."""
    if not magnitude < 1e70:
        raise InputError(
            f"gives values of about {magnitude:.0e}, which are too large for float64 arithmetic; "
            "use smaller units or parameters"
        )
