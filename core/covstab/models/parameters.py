"""A mean and a covariance as a spec gives them, for a model or for the direction of a shift."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Discriminator, Field, Tag

from covstab.arrays import Array
from covstab.component import ByKind, Component, NonNegative, Real, Seed
from covstab.errors import SpecError, within
from covstab.models import covariances, graphs
from covstab.models.inputs import Tables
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


def _form_of_mean(value: Any) -> str:
    if isinstance(value, dict | RandomMean):
        return "<object>"
    return "<list>" if isinstance(value, list) else "<number>"


Mean = Annotated[
    Annotated[Real, Tag("<number>")]
    | Annotated[list[Real], Field(min_length=1), Tag("<list>")]
    | Annotated[RandomMean, Tag("<object>")],
    Discriminator(_form_of_mean),
]


def build_mean(mean: Mean, dim: int, role: str) -> Array:
    if isinstance(mean, RandomMean):
        return fixed_generator("mean", role, dim, mean.seed).normal(0, mean.scale, dim)
    return np.zeros(dim) + mean


def own_dims(mean: Mean, covariance: covariances.Covariance | None, tables: Tables) -> dict[str, int]:
    """The dimension that each of the two fixes, if it does."""
    dims = {
        "covariance": covariance.own_dim(tables) if covariance else None,
        "mean": len(mean) if isinstance(mean, list) else None,
    }
    return {field: dim for field, dim in dims.items() if dim is not None}


def check_parameters(mean: Mean, covariance: covariances.Covariance | None, dim: int, tables: Tables) -> None:
    for field, own in own_dims(mean, covariance, tables).items():
        if own != dim:
            raise SpecError((field, f"has {own} variables but the model has {dim}; make them agree"))
    if covariance is not None:
        with within("covariance"):
            covariance.check(dim, tables)
