"""Seconds for one fit by each tool. A peer runs at the loosest tolerance that reaches the accuracy."""

import math
import subprocess
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from timeit import timeit

import numpy as np
from sklearn.covariance import graphical_lasso

from benchmarks.solvers.cases import Case
from covstab.arrays import Array
from covstab.solvers import Fit, glasso, mtp2

ACCURACY = 1e-6


def fit(case: Case, **options: float) -> Fit:
    return mtp2(case.S, **options) if case.lam is None else glasso(case.S, case.lam, **options)


def best_time(function: Callable[[], object]) -> float:
    """The least of a few rounds, by the same rule as in glassofast.R."""
    once = timeit(function, number=1)
    rounds, repeats = 0 if once > 1 else 2 if once > 0.1 else 7, math.ceil(0.02 / once)
    return min([once, *(timeit(function, number=repeats) / repeats for _ in range(rounds))])


def is_accurate(precision: Array, optimum: Array) -> bool:
    return bool(np.linalg.norm(precision - optimum) <= ACCURACY * np.linalg.norm(optimum))


def time_covstab(case: Case, optimum: Array) -> float:
    return best_time(partial(fit, case)) if is_accurate(fit(case).precision, optimum) else math.nan


def time_glassofast(case: Case, optimum: Array, rscript: str, patience: float) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "case"
        np.stack([case.S, optimum]).tofile(path)
        script = Path(__file__).with_name("glassofast.R")
        arguments = [script, path, len(case.S), "mtp2" if case.lam is None else case.lam, ACCURACY]
        try:
            return float(subprocess.check_output([rscript, *map(str, arguments)], timeout=patience))
        except subprocess.TimeoutExpired:
            return math.nan


def time_sklearn(case: Case, optimum: Array, patience: float) -> float:
    if case.lam is None:
        return math.nan
    # scikit-learn leaves the diagonal free of penalty, so the penalty goes into the matrix.
    shifted = case.S + case.lam * np.eye(len(case.S))
    precisions = []

    def solve(tol: float) -> None:
        precisions[:] = graphical_lasso(shifted, case.lam, tol=tol, enet_tol=tol * 1e-3, max_iter=200)[1:]

    with warnings.catch_warnings(action="ignore"):
        for tol in np.logspace(-3, -10, 8):
            try:
                patience -= timeit(partial(solve, tol), number=1)
            except FloatingPointError:
                continue
            if is_accurate(precisions[0], optimum):
                return best_time(partial(solve, tol))
            if patience < 0:
                break
    return math.nan
