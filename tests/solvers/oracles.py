"""Samples, and checks that share no code with the solver."""

import numpy as np


def scatter(n, dim, seed=0, common=0.0):
    """X'X / n for Gaussian rows, to which a common factor of the given size is added."""
    rng = np.random.default_rng(seed)
    rows = rng.standard_normal((n, dim)) + common * rng.standard_normal((n, 1))
    return rows.T @ rows / n


def penalties(lam, dim, penalize_diagonal):
    matrix = lam * np.ones((dim, dim))
    return matrix if penalize_diagonal else matrix - np.diag(matrix.diagonal())


def objective(K, S, penalty):
    return (S * K).sum() - np.linalg.slogdet(K)[1] + (np.where(K == 0, 0, penalty) * np.abs(K)).sum()


def relative_error(matrix, truth):
    return np.linalg.norm(matrix - truth) / np.linalg.norm(truth)


def assert_optimal(fit, S, lam, penalize_diagonal=False, attractive=False):
    """The Karush-Kuhn-Tucker conditions, in units of the fitted standard deviations."""
    penalty = penalties(lam, len(S), penalize_diagonal)
    deviations = np.sqrt(S.diagonal() + penalty.diagonal())
    units = np.outer(deviations, deviations)
    K = fit.precision * units
    eigenvalues = np.linalg.eigvalsh(K)
    rounding = 20 * np.finfo(float).eps * eigenvalues[-1] / eigenvalues[0] + 1e-13
    assert eigenvalues[0] > 0
    assert np.array_equal(fit.precision, fit.precision.T)
    assert np.array_equal(fit.covariance, fit.covariance.T)
    assert relative_error(fit.covariance / units, np.linalg.inv(K)) <= rounding
    assert abs(fit.log_det - np.log(eigenvalues).sum() + 2 * np.log(deviations).sum()) <= len(S) * rounding
    assert fit.residual <= max(1e-6, rounding)

    slack, radius, allowed = (fit.covariance - S) / units, penalty / units, 1e-6 + rounding
    edges = K != 0
    assert np.abs(slack[edges] - radius[edges] * np.sign(K[edges])).max() <= allowed
    assert (slack >= -radius - allowed).all()
    if attractive:
        assert (np.triu(K, 1) <= 0).all()
    else:
        assert (slack <= radius + allowed).all()
