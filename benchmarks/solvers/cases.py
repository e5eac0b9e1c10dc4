"""The problems that are timed. Each depends only on the seed and its own description."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from covstab.arrays import Array


@dataclass(frozen=True)
class Case:
    name: str
    S: Array
    lam: float | None  # None stands for MTP2.

    @property
    def label(self) -> str:
        return f"{self.name}, dim {len(self.S)}, " + ("MTP2" if self.lam is None else f"lam {self.lam:g}")


def correlation(S: Array) -> Array:
    deviations = np.sqrt(S.diagonal())
    return S / np.outer(deviations, deviations)


def graph_covariance(edges: Array, weight: float = 0.3) -> Array:
    """The correlation matrix of a Gaussian graphical model with these edges."""
    precision = weight * (edges + edges.T)
    precision += (0.2 - np.linalg.eigvalsh(precision)[0]) * np.eye(len(edges))
    return correlation(np.linalg.inv(precision))


def scale_free(dim: int, rng: np.random.Generator) -> Array:
    edges, ends = np.zeros((dim, dim)), [0]
    for node in range(1, dim):
        neighbour = ends[rng.integers(len(ends))]
        edges[node, neighbour] = 1
        ends += [node, neighbour]
    return graph_covariance(edges)


def random_graph(dim: int, rng: np.random.Generator) -> Array:
    return graph_covariance(
        np.tril(rng.random((dim, dim)) < 4 / dim, -1) * rng.choice([-1.0, 1.0], (dim, dim))
    )


def hubs(dim: int, rng: np.random.Generator) -> Array:
    edges, nodes = np.zeros((dim, dim)), np.arange(dim)
    edges[nodes, nodes // 20 * 20] = nodes % 20 > 0
    return graph_covariance(edges)


def grid(dim: int, rng: np.random.Generator) -> Array:
    side = round(dim**0.5)
    chain = np.eye(side, k=1)
    return graph_covariance(np.kron(chain, np.eye(side)) + np.kron(np.eye(side), chain), -0.3)


def wishart(dim: int, rng: np.random.Generator) -> Array:
    root = rng.standard_normal((dim, dim))
    return root @ root.T / dim


def factors(dim: int, rng: np.random.Generator) -> Array:
    loadings = rng.standard_normal((dim, 5))
    return correlation(loadings @ loadings.T + 5 * np.eye(dim))


def lags(dim: int) -> Array:
    return np.abs(np.subtract.outer(np.arange(dim), np.arange(dim)))


TRUTHS = {
    "Wishart": wishart,
    "scale-free": scale_free,
    "random graph": random_graph,
    "hubs": hubs,
    "grid": grid,
    "five factors": factors,
    "identity": lambda dim, rng: np.eye(dim),
    "AR(1) 0.7": lambda dim, rng: 0.7 ** lags(dim),
    "equicorrelation 0.4": lambda dim, rng: 0.4 + 0.6 * np.eye(dim),
    "equicorrelation 0.5": lambda dim, rng: 0.5 + 0.5 * np.eye(dim),
    "blocks of 25": lambda dim, rng: np.kron(np.eye(dim // 25), 0.5 + 0.5 * np.eye(25)),
}

# (truth, dim, n, lam). The solver's constants were tuned on the first suite, and not on the second.
SUITES = {
    "main": [
        ("Wishart", 10, 100, 0.1),
        ("scale-free", 100, 1000, 0.01),
        ("scale-free", 100, 1000, 0.03),
        ("scale-free", 100, 1000, 0.1),
        ("scale-free", 500, 250, 0.1),
        ("AR(1) 0.7", 1000, 500, 0.1),
        ("equicorrelation 0.4", 200, 100, 0.05),
        ("identity", 50, 25, None),
        ("identity", 500, 250, None),
        ("grid", 400, 200, None),
        ("equicorrelation 0.5", 100, 50, None),
    ],
    "other": [
        ("identity", 20, 200, 0.05),
        ("Wishart", 30, 60, 0.05),
        ("Wishart", 200, 400, 0.02),
        ("random graph", 60, 200, 0.1),
        ("random graph", 300, 150, 0.2),
        ("random graph", 800, 400, 0.15),
        ("hubs", 200, 100, 0.05),
        ("hubs", 400, 800, 0.2),
        ("five factors", 150, 300, 0.1),
        ("blocks of 25", 500, 250, 0.3),
        ("AR(1) 0.7", 20, 100, None),
        ("five factors", 150, 300, None),
        ("blocks of 25", 250, 100, None),
    ],
}


def scatter(truth: Array, n: int, rng: np.random.Generator) -> Array:
    rows = rng.standard_normal((n, len(truth))) @ np.linalg.cholesky(truth).T
    return np.cov(rows, rowvar=False, bias=True)


def generated(suite: str, seed: int) -> Iterator[Case]:
    for truth, dim, n, lam in SUITES[suite]:
        rng = np.random.default_rng([seed, zlib.crc32(truth.encode()), dim, n])
        yield Case(f"{truth}, n {n}", scatter(TRUTHS[truth](dim, rng), n, rng), lam)


def from_file(path: Path, lams: list[float]) -> Iterator[Case]:
    """Glasso at each of `lams`, and MTP2, on a covariance matrix saved as .npy or as CSV with no header."""
    S = np.load(path) if path.suffix == ".npy" else np.loadtxt(path, delimiter=",")
    for lam in [*lams, None]:
        yield Case(path.stem, S, lam)
