"""Covariance matrices whose inverse is sparse."""

from abc import abstractmethod
from math import isqrt
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from covstab.arrays import Array, Indices
from covstab.component import Sweep
from covstab.errors import SpecError
from covstab.matrices import symmetrized, unit_diagonal
from covstab.models.covariances import RandomCovariance
from covstab.models.inputs import Tables

Fraction = Annotated[float, Field(gt=0, lt=1)]


class Graph(RandomCovariance):
    """The precision `I - strength A / radius(A)` for an adjacency matrix A, rescaled to unit variances."""

    strength: Sweep[Fraction] = Field([0.9], description="The nearer to 1, the stronger the dependence.")
    signs: Literal["positive", "mixed"] = Field(
        "positive", description="Of the partial correlations. `positive` gives an M-matrix."
    )

    @abstractmethod
    def edges(self, dim: int, generator: np.random.Generator) -> tuple[Indices, Indices]:
        """The two ends of each edge."""

    def build(self, dim: int, tables: Tables, role: str) -> Array:
        generator = self.generator(dim, role)
        first, second = self.edges(dim, generator)
        if len(first) == 0:
            return np.eye(dim)
        adjacency = np.zeros((dim, dim))
        adjacency[first, second] = generator.choice([-1, 1], len(first)) if self.signs == "mixed" else 1
        adjacency += adjacency.T
        precision = np.eye(dim) - self.strength[0] * adjacency / np.linalg.norm(adjacency, 2)
        return unit_diagonal(symmetrized(np.linalg.inv(precision)))

    def check(self, dim: int, tables: Tables) -> None:
        if self.strength[0] > 1 - 1e-12:
            raise SpecError(("strength", "is so near 1 that the precision is singular in float64; lower it"))


class Chain(Graph):
    """Each variable is joined to the next."""

    kind: Literal["chain"]

    def edges(self, dim: int, generator: np.random.Generator) -> tuple[Indices, Indices]:
        return np.arange(dim - 1), np.arange(1, dim)


class Grid(Graph):
    """A square lattice, filled row by row."""

    kind: Literal["grid"]

    def edges(self, dim: int, generator: np.random.Generator) -> tuple[Indices, Indices]:
        width = isqrt(dim - 1) + 1
        across = np.flatnonzero(np.arange(1, dim) % width)
        down = np.arange(dim - width)
        return np.concatenate([across, down]), np.concatenate([across + 1, down + width])


class RandomGraph(Graph):
    """Each pair is joined independently."""

    kind: Literal["random"]
    degree: Sweep[Annotated[float, Field(gt=0)]] = Field([3.0], description="Neighbours, on average.")

    def edges(self, dim: int, generator: np.random.Generator) -> tuple[Indices, Indices]:
        first, second = np.triu_indices(dim, 1)
        joined = generator.random(len(first)) * (dim - 1) < self.degree[0]
        return first[joined], second[joined]


class ScaleFree(Graph):
    """Preferential attachment: a tree with a few hubs."""

    kind: Literal["scale_free"]

    def edges(self, dim: int, generator: np.random.Generator) -> tuple[Indices, Indices]:
        ends = [0, 1]  # A node is listed once for each of its edges, so a uniform pick favours hubs.
        for node in range(2, dim):
            ends += [ends[generator.integers(len(ends))], node]
        pairs = np.array(ends).reshape(-1, 2)[: dim - 1]
        return pairs[:, 0], pairs[:, 1]


class Bipartite(RandomCovariance):
    """SGJ's least favourable family (18): each variable of one half is joined to `k` of the other."""

    kind: Literal["bipartite"]
    k: Annotated[int, Field(ge=1)] = Field(1, description="Edges of each variable in the first half.")
    epsilon: Sweep[Fraction] = Field(description="The partial correlation on an edge, below 1 / (2 k).")

    def build(self, dim: int, tables: Tables, role: str) -> Array:
        second = dim // 2
        first = dim - second
        # Dealing the second half out in turn gives none of them more than 2 k edges.
        partners = first + np.resize(self.generator(dim, role).permutation(second), (first, self.k))
        adjacency = np.zeros((dim, dim))
        adjacency[np.arange(first)[:, None], partners] = 1
        return symmetrized(np.linalg.inv(np.eye(dim) - self.epsilon[0] * (adjacency + adjacency.T)))

    def check(self, dim: int, tables: Tables) -> None:
        if self.k > dim // 2:
            raise SpecError(("k", f"must be at most half the dimension, {dim}"))
        if 2 * self.k * self.epsilon[0] >= 1:
            raise SpecError(("epsilon", f"must be below 1 / (2 k) = {1 / (2 * self.k):.4g}"))
