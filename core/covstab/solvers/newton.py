"""Proximal Newton steps, for the ill-conditioned problems on which sweeps crawl.

The precision is written as a sum of terms x v v'. The diagonal has v = e_i and any x. An edge has
v = e_i - s e_j and x >= 0, with s = 1 at the dual's lower bound and s = -1 at its upper bound. Two nearly
equal columns then give one huge term whose v has a tiny variance, in place of huge entries that cancel.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import LinAlgError, cho_solve, cholesky, solve_triangular
from scipy.optimize import nnls

from covstab.arrays import Array, Indices
from covstab.solvers.fits import Fit
from covstab.solvers.kernels.check import EPSILON, WORST_ERROR

MAX_STEPS = 100
MAX_TERMS = 6000  # The Hessian is dense: 290 MB at this size.
# After this many steps, the search ends once the cubes of its Hessians' sizes sum to MAX_WORK: a few seconds.
FREE_STEPS = 10
MAX_WORK = 1.5e11


class Edges(NamedTuple):
    first: Indices
    second: Indices
    sign: Array

    def terms(self, root: Array) -> Array:
        """The vectors `root @ v`, as columns: the diagonal's, then the edges'."""
        return np.hstack([root, root[:, self.first] - self.sign * root[:, self.second]])

    def assemble(self, weights: Array) -> Array:
        """The sum of the terms."""
        dim = len(weights) - len(self.sign)
        diagonal, edges = weights[:dim], weights[dim:]
        matrix = np.diag(
            diagonal + np.bincount(self.first, edges, dim) + np.bincount(self.second, edges, dim)
        )
        matrix[self.first, self.second] = matrix[self.second, self.first] = 0.0 - self.sign * edges
        return matrix


def rounding_error(K: Array) -> float:
    """The relative error that float64 leaves in a precision whose inverse has a unit diagonal."""
    return 16 * EPSILON * float(np.linalg.norm(K))


def finish(K: Array, lower: Array, upper: Array, tol: float) -> Fit | None:
    """The optimum for bounds at a unit diagonal, from a guess K whose signs they allow; None on failure.

    The residual is the one of `certify`: a step D implies the dual point W = C - C D C, for C the
    inverse of K, and the distance from C to W is the Newton decrement.
    """
    dim, identity, previous = len(K), np.eye(len(K)), math.inf
    work = 0
    try:
        K = _make_definite(K)
        for steps in range(1, MAX_STEPS + 1):
            rounding = rounding_error(K)
            if rounding > WORST_ERROR or (steps > FREE_STEPS and work > MAX_WORK):
                return None
            factor = cholesky(K, lower=True)
            root = solve_triangular(factor, identity, lower=True)
            covariance = root.T @ root
            # Far from the optimum on the present edges, most of the pairs that seem to want one do not.
            far = previous >= 0.5
            edges = _working_set(K, covariance, lower, upper, newcomers=1 if far else dim)
            if dim + len(edges.sign) > MAX_TERMS:
                return None
            pairs = edges.first, edges.second
            targets = np.where(edges.sign > 0, lower[pairs], upper[pairs])
            costs = np.concatenate([np.ones(dim), 2 * (1 - edges.sign * targets)])
            terms = edges.terms(root)
            # There, a step that would remove edges by the hundred is rounding noise, and takes minutes.
            step = _newton_step(terms, costs, np.abs(K[pairs]), 2 * dim + 200 if far else len(costs))
            work += len(costs) ** 3

            # The step as K's own norm sees it. Its eigenvalues give the objective all along the line.
            whitened = (terms * step) @ terms.T
            decrement = float(np.linalg.norm(whitened))
            if decrement <= tol / 2 or previous / 2 < decrement <= rounding:
                outside = np.triu(_excess(covariance - root.T @ whitened @ root, lower, upper), 1)
                outside[pairs] = 0
                distance = decrement
                if np.abs(outside).max() > 64 * EPSILON:  # Then W must also move back within its bounds.
                    distance += float(np.linalg.norm(factor.T @ (outside + outside.T) @ factor))
                if distance <= max(decrement, tol / 2):
                    log_det = 2 * float(np.log(factor.diagonal()).sum())
                    return Fit(K, covariance, distance / (1 - 2 * distance) + rounding / 16, steps, log_det)
            previous = decrement
            length = (
                1.0 if decrement < 0.25 else _step_length(np.linalg.eigvalsh(whitened), float(costs @ step))
            )
            K = K + edges.assemble(length * step)
    except (LinAlgError, RuntimeError):  # nnls raises the second when it runs out of iterations.
        pass
    return None


def _make_definite(K: Array) -> Array:
    scale = 1 / np.sqrt(K.diagonal())
    smallest = np.linalg.eigvalsh(K * np.outer(scale, scale))[0]
    return K + np.diag(max(0.0, 1e-13 - 2 * smallest) * K.diagonal())


def _excess(W: Array, lower: Array, upper: Array) -> Array:
    return np.clip(W, lower, upper) - W


def _working_set(K: Array, covariance: Array, lower: Array, upper: Array, newcomers: int) -> Edges:
    """The edges of K, and the pairs that most want one."""
    # Compare correlations, since far from the optimum an error in the variances makes every pair a violator.
    deviations = np.sqrt(covariance.diagonal())
    correlation = covariance / np.outer(deviations, deviations)
    excess = np.triu(_excess(correlation, lower, upper) * (K == 0), 1)
    urgency = np.abs(excess) / np.maximum(1 - np.abs(correlation + excess), EPSILON)
    signs = np.triu(-np.sign(K), 1)
    chosen = np.argpartition(urgency, -newcomers, axis=None)[-newcomers:]
    signs.flat[chosen] += np.sign(excess.flat[chosen])
    first, second = np.nonzero(signs)
    return Edges(first, second, signs[first, second])


def _newton_step(terms: Array, costs: Array, edge_weights: Array, most_bounds: int) -> Array:
    """Minimise the objective's quadratic model, keeping each edge's weight at or above zero."""
    variances = np.einsum("ij,ij->j", terms, terms)
    directions = terms / np.sqrt(variances)
    hessian = directions.T @ directions  # Scaled to a unit diagonal.
    hessian *= hessian
    np.fill_diagonal(hessian, 1 + 16 * EPSILON)
    factor = cholesky(hessian.T, lower=True, overwrite_a=True, check_finite=False)
    step = free = cho_solve((factor, True), 1 - costs / variances, check_finite=False)

    # Few bounds bind, so their multipliers come from a small problem, and the Hessian is factored once.
    least = np.concatenate([np.full(len(terms), -np.inf), -edge_weights])
    floor, watched = least * variances, np.zeros(len(costs), dtype=bool)
    binding = np.empty(0, dtype=np.intp)
    while (~watched & (step < floor)).any():
        watched |= step < floor
        bounds = np.flatnonzero(watched)
        if len(bounds) > most_bounds:
            raise LinAlgError("too many bounds bind")
        units = np.equal.outer(np.arange(len(costs)), bounds).astype(float)
        normals = solve_triangular(factor, units, lower=True, check_finite=False)
        triangle = np.linalg.qr(normals, mode="r")
        multipliers = nnls(triangle, solve_triangular(triangle, (floor - free)[bounds], trans="T"))[0]
        step = free + solve_triangular(
            factor, normals @ multipliers, lower=True, trans="T", check_finite=False
        )
        binding = bounds[multipliers > 0]
    step = np.maximum(step / variances, least)
    step[binding] = least[binding]
    return step


def _step_length(eigenvalues: Array, slope: float) -> float:
    """The length t in (0, 1] that minimises t * slope - sum(log(1 + t * eigenvalues)), to within a fifth."""
    lengths = 0.8 ** np.arange(100)
    lengths = lengths[lengths * eigenvalues[0] > -1]
    values = lengths * slope - np.log1p(np.outer(lengths, eigenvalues)).sum(axis=1)
    return float(lengths[values.argmin()]) if len(lengths) else 0.0
