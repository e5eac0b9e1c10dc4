"""The papers' experiments as plain scripts. They compute no error bars, lower bounds or input distances."""

import os
import subprocess
import tempfile
import warnings
from pathlib import Path

import cvxpy as cp
import numpy as np
import ot
from scipy.stats import wasserstein_distance
from sklearn.covariance import graphical_lasso

from covstab.models.parameters import Parameters


class Experiment:
    """The numbers in a preset of one model and one shift."""

    def __init__(self, spec):
        (model,), (shift,) = spec.models, spec.contaminations
        (dim,) = model.dim
        self.spec, self.levels = spec, shift.levels
        self.mean, self.covariance = Parameters(model.mean, model.covariance, {}, "model").build(dim)
        self.mean_step, self.direction = Parameters(shift.mean, shift.covariance, {}, "shift").build(dim)
        self.lams = [lam for estimator in spec.estimators for lam in getattr(estimator, "lam", [0])]

    def samples(self, n, level, replications):
        """The same seed at every level, so that the draws are shared."""
        generator = np.random.default_rng(0)
        factor = np.linalg.cholesky(self.covariance + level * self.direction)
        for _ in range(replications):
            yield self.mean + level * self.mean_step + generator.standard_normal((n, len(factor))) @ factor.T


def r_loop(experiment, replications, rscript):
    """Returns the seconds measured inside R, without its start."""
    lists = experiment.spec.sample_sizes, experiment.levels, experiment.lams
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder) / "covariance.txt", experiment.covariance)
        np.savetxt(Path(folder) / "direction.txt", experiment.direction)
        command = [rscript, Path(__file__).with_name("gene_network.R"), folder, str(replications)]
        command += [",".join(map(str, values)) for values in lists]
        return float(subprocess.check_output(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}))


def sklearn_precision(scatter, lam):
    """At scikit-learn's default tolerance, which is far looser than covstab's."""
    if lam == 0:
        return np.linalg.inv(scatter)
    with warnings.catch_warnings(action="ignore"):
        return graphical_lasso(scatter + lam * np.eye(len(scatter)), lam)[1]


def sklearn_script(experiment, replications):
    distances = {}
    for n in experiment.spec.sample_sizes:
        clean = {}
        for level in experiment.levels:
            samples = experiment.samples(n, level, replications)
            scatters = [np.cov(x.T, bias=True) if experiment.spec.center else x.T @ x / n for x in samples]
            for lam in experiment.lams:
                points = np.array([sklearn_precision(scatter, lam).ravel() for scatter in scatters])
                distances[n, level, lam] = ot.emd2(
                    [], [], ot.dist(clean.setdefault(lam, points), points, "euclidean")
                )
    return distances


def cvxpy_script(experiment, replications):
    """Each problem is compiled once, with parameters, as CVXPY's manual advises for loops."""
    dim = len(experiment.mean)
    weights, mean, factor = cp.Variable(dim, nonneg=True), cp.Parameter(dim), cp.Parameter((dim, dim))
    problems = [
        cp.Problem(
            cp.Minimize(cp.sum_squares(factor @ weights) / 2),
            [
                cp.sum(weights) == 1,
                *([] if statistic.target is None else [mean @ weights == statistic.target]),
            ],
        )
        for statistic in experiment.spec.statistics
    ]
    values = {}
    for n in experiment.spec.sample_sizes:
        for level in experiment.levels:
            for logs in experiment.samples(n, level, replications):
                rows = np.exp(logs)
                mean.value, factor.value = rows.mean(axis=0), np.linalg.cholesky(np.cov(rows.T, bias=True)).T
                for number, problem in enumerate(problems):
                    values.setdefault((n, level, number), []).append(problem.solve())
    return {key: wasserstein_distance(values[key[0], 0, key[2]], sample) for key, sample in values.items()}
