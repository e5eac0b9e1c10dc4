"""A study for each model, contamination, estimator, loss and statistic, and its plain loop."""

import time
from dataclasses import dataclass, replace
from functools import cached_property, partial

import daqp
import numpy as np
import ot
from numpy.linalg import cholesky, eigvalsh, inv, norm, slogdet
from scipy.stats import wasserstein_distance
from sklearn.covariance import ledoit_wolf, oas

from benchmarks.studies.scripts import sklearn_precision
from covstab.matrices import is_diagonal
from covstab.models.parameters import AnyCovariance
from tests.examples import build

PATIENCE = 5
"""A plain loop stops after this many seconds, and its time is scaled up."""
LEVEL = 0.05
COVARIANCES = {
    "ar1": {"kind": "ar1", "rho": 0.5},
    "factor": {"kind": "factor", "factors": 3},
    "identity": {"kind": "identity"},
    "scale_free": {"kind": "scale_free"},
}


@dataclass(frozen=True)
class Shape:
    dim: int
    n: int
    replications: int
    covariance: str

    @classmethod
    def of(cls, text, covariance):
        """From `DIM,N,REPLICATIONS`, or one of the three usual dims."""
        usual = {"10": "10,100,2000", "100": "100,200,512", "1000": "1000,1200,16"}
        return cls(*map(int, usual.get(text, text).split(",")), covariance)


class World:
    """What a plain script sets up before its loop. Each part is computed only if the loop uses it."""

    def __init__(self, shape, path=None):
        self.dim, self.n, self.random = shape.dim, shape.n, np.random.default_rng(0)
        if path:
            self.file = np.load(path)
            self.covariance = scatter(self.file)
        else:
            self.covariance = build(AnyCovariance, COVARIANCES[shape.covariance]).build(self.dim, {}, "model")

    mapped = cached_property(lambda self: mapping(self.covariance))
    shifted = cached_property(lambda self: mapping(self.covariance + LEVEL * np.eye(self.dim)))
    precision = cached_property(lambda self: inv(self.covariance))
    edges = cached_property(lambda self: np.abs(self.precision) > 1e-9)
    log_det = cached_property(lambda self: slogdet(self.covariance)[1])
    top = cached_property(lambda self: eigvalsh(self.covariance)[-1])

    def normal(self, n=None):
        return self.mapped(self.random.standard_normal((n or self.n, self.dim)))

    def coupled(self):
        """Clean and shifted rows from the same draws. Adding fresh noise would overstate the distance."""
        draws = self.random.standard_normal((self.n, self.dim))
        return self.mapped(draws), self.shifted(draws)

    def radius(self):
        return np.sqrt(5 / self.random.chisquare(5, (self.n, 1)))

    def outliers(self):
        return 6 * self.random.choice([-1, 1], (self.n, self.dim))

    def some(self, columns=1):
        return self.random.random((self.n, columns)) < LEVEL


def mapping(covariance):
    """From standardised rows to rows of this covariance. No one would multiply by a diagonal matrix."""
    if is_diagonal(covariance):
        return np.sqrt(np.diag(covariance)).__mul__
    return cholesky(covariance).T.__rmatmul__


def scatter(x):
    return np.cov(x.T, bias=True)


def correlation(c):
    return c / np.sqrt(np.outer(np.diag(c), np.diag(c)))


def weights(c):
    dim = len(c)
    sense = np.array([0] * dim + [5], dtype=np.intc)
    return daqp.solve(c, np.zeros(dim), np.ones((1, dim)), np.ones(dim + 1), np.r_[np.zeros(dim), 1], sense)[
        0
    ]


def variance(w, c):
    return w @ c @ w


def edges(c):
    return np.abs(inv(c)) > 1e-9


MODELS = {
    "normal": World.normal,
    "student_t": lambda w: w.normal() * w.radius(),
    "uniform": lambda w: w.mapped(w.random.uniform(-(3**0.5), 3**0.5, (w.n, w.dim))),
    "lognormal": lambda w: np.exp(w.normal()),
    "bootstrap": lambda w: w.file[w.random.integers(len(w.file), size=w.n)],
    "holdout": lambda w: w.file[w.random.permutation(len(w.file))[: w.n]],
}
CONTAMINATIONS = {
    "shift": lambda w, x: x + LEVEL**0.5 * w.random.standard_normal(x.shape),
    "noise": lambda w, x: x + LEVEL * w.random.standard_normal(x.shape),
    "outlier_cells": lambda w, x: x + w.some(w.dim) * w.outliers(),
    "outlier_rows": lambda w, x: x + w.some() * w.outliers(),
    "heavy_tails": lambda w, x: np.where(w.some(), x * w.radius(), x),
    "mixture": lambda w, x: np.where(w.some(), w.random.standard_normal(x.shape), x),
}
ESTIMATORS = {
    "sample": scatter,
    "diagonal": lambda x: np.diag(x.var(axis=0)),
    "bayes": lambda x: (
        (len(x) * scatter(x) + len(x.T) * np.eye(len(x.T))) / np.sqrt(len(x) * (len(x) + len(x.T)))
    ),
    "ledoit_wolf": lambda x: ledoit_wolf(x)[0],
    "oas": lambda x: oas(x)[0],
    "equal_weight": lambda x: np.where(np.eye(len(x.T)), x.var(axis=0).mean(), x.mean(axis=1).var()),
    "glasso": lambda x: inv(sklearn_precision(scatter(x), 0.2)),
    "mtp2": None,  # No Python library has it.
    "thresholded_mtp2": None,
}
LOSSES = {
    "stein": lambda w, c: np.vdot(inv(c), w.covariance) + slogdet(c)[1] - w.log_det,
    "entropy": lambda w, c: np.vdot(c, w.precision) - slogdet(c)[1] + w.log_det,
    "symmetrized_stein": lambda w, c: np.vdot(inv(c), w.covariance) + np.vdot(c, w.precision),
    "frobenius_covariance": lambda w, c: norm(c - w.covariance),
    "frobenius_precision": lambda w, c: norm(inv(c) - w.precision),
    "spectral_covariance": lambda w, c: np.abs(eigvalsh(c - w.covariance)).max(),
    "spectral_precision": lambda w, c: np.abs(eigvalsh(inv(c) - w.precision)).max(),
    "max_covariance": lambda w, c: np.abs(c - w.covariance).max(),
    "max_precision": lambda w, c: np.abs(inv(c) - w.precision).max(),
    "top_eigenvalue_error": lambda w, c: eigvalsh(c)[-1] - w.top,
    "structure_accuracy": lambda w, c: np.mean(edges(c) == w.edges),
    "edge_precision": lambda w, c: w.edges[edges(c)].mean(),
    "edge_recall": lambda w, c: edges(c)[w.edges].mean(),
    "log_likelihood": lambda w, c: -slogdet(c)[1] - np.vdot(inv(c), w.covariance),
    "portfolio_variance": lambda w, c: variance(weights(c), w.covariance),
    "risk_ratio": lambda w, c: variance(chosen := weights(c), w.covariance) / variance(chosen, c),
}
STATISTICS = {
    "covariance": lambda x: scatter(x).ravel(),
    "precision": lambda x: inv(scatter(x)).ravel(),
    "correlation": lambda x: correlation(scatter(x)).ravel(),
    "inverse_correlation": lambda x: inv(correlation(scatter(x))).ravel(),
    "mean_covariance": lambda x: np.r_[x.mean(axis=0), scatter(x).ravel()],
    "eigenvalues": lambda x: eigvalsh(scatter(x)),
    "top_eigenvalue": lambda x: eigvalsh(scatter(x))[-1],
    "spectral_gap": lambda x: np.diff(eigvalsh(scatter(x)))[-1],
    "eigenvalue": lambda x: eigvalsh(scatter(x))[-2],
    "portfolio_value": lambda x: variance(weights(c := scatter(x)), c),
    "portfolio_weights": lambda x: weights(scatter(x)),
}
PARAMETERS = {
    "shift": {"covariance": "identity"},
    "mixture": {"model": "normal"},
    "glasso": {"lam": 0.2},
    "thresholded_mtp2": {"threshold": 0.1},
    "eigenvalue": {"index": 2},
}


@dataclass(frozen=True)
class Feature:
    """A plain study with one part exchanged."""

    name: str
    shape: Shape
    model: str = "normal"
    contamination: str | None = None
    estimator: str = "sample"
    loss: str = "frobenius_covariance"
    statistic: str | None = None

    def spec(self, folder):
        def entry(kind, **fields):
            return [{"kind": kind, **PARAMETERS.get(kind, {}), **fields}] if kind else []

        model = {"dim": self.shape.dim, "covariance": COVARIANCES[self.shape.covariance]}
        if path := self._path(folder):
            np.save(path, World(self.shape).normal(2 * self.shape.n))
            model = {"data": {"path": str(path)}}
        return {
            "sample_sizes": [self.shape.n],
            "replications": self.shape.replications,
            "models": entry(self.model, **model),
            "contaminations": entry(self.contamination, levels=[LEVEL]),
            "estimators": entry(self.estimator),
            "losses": [] if self.statistic else [self.loss],
            "statistics": entry(self.statistic),
        }

    def _path(self, folder):
        name = f"rows{self.shape.dim}x{self.shape.n}.npy"
        return folder / name if self.model in ("bootstrap", "holdout") else None

    def plain_loop(self, folder):
        """A function that runs the study and returns its seconds, or None if there is no plain way."""
        return partial(self._timed_loop, self._path(folder)) if ESTIMATORS[self.estimator] else None

    def _timed_loop(self, path):
        start, wanted = time.perf_counter(), self.shape.replications
        world, scores = World(self.shape, path), []
        while len(scores) < wanted and time.perf_counter() - start < PATIENCE:
            scores.append(self._replicate(world))
        self._summarise(scores)
        return (time.perf_counter() - start) * wanted / len(scores)

    def _replicate(self, world):
        if self.statistic:
            return [STATISTICS[self.statistic](x) for x in world.coupled()]
        samples = [MODELS[self.model](world)]
        if self.contamination:
            samples.append(CONTAMINATIONS[self.contamination](world, samples[0]))
        return [LOSSES[self.loss](world, ESTIMATORS[self.estimator](x)) for x in samples]

    def _summarise(self, scores):
        if not self.statistic:
            return np.mean(scores, axis=0), np.std(scores, axis=0)
        clean, spoiled = np.swapaxes(scores, 0, 1)
        if clean.ndim == 1:
            return wasserstein_distance(clean, spoiled)
        batches = [slice(start, start + 128) for start in range(0, len(clean), 128)]
        return np.mean(
            [ot.emd2([], [], ot.dist(clean[batch], spoiled[batch], "euclidean")) for batch in batches]
        )


def features(shape):
    plain = Feature("", shape)
    groups = {
        "model": MODELS,
        "contamination": CONTAMINATIONS,
        "estimator": ESTIMATORS,
        "loss": LOSSES,
        "statistic": STATISTICS,
    }
    for group, kinds in groups.items():
        for kind in kinds:
            shifted = {"contamination": "shift"} if group == "statistic" else {}
            yield replace(plain, name=f"{group} {kind}, dim {shape.dim}", **{group: kind}, **shifted)
