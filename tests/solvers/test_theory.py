"""The solver against what the papers prove."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covstab.solvers import glasso, mtp2
from tests.solvers.oracles import objective, scatter

seeds = st.integers(0, 2**32)


def smoothed_optimum(S, lam, epsilon, K):
    """Problem (14) of CXZ, where sqrt(x^2 + epsilon) replaces |x|, by damped Newton steps from K."""

    def cost(K):
        if np.linalg.eigvalsh(K)[0] <= 0:
            return np.inf
        return objective(K, S, 0) + lam * np.sqrt(K**2 + epsilon).sum()

    for _ in range(200):
        W, smooth = np.linalg.inv(K), np.sqrt(K**2 + epsilon)
        gradient = S - W + lam * K / smooth
        if np.abs(gradient).max() < 1e-9:
            return K
        hessian = np.kron(W, W) + np.diag(lam * epsilon / smooth.ravel() ** 3)
        step = np.linalg.solve(hessian, gradient.ravel()).reshape(K.shape)
        while cost(K - step) > cost(K) + 1e-13:
            step /= 2
        K = K - (step + step.T) / 2
    raise AssertionError("Newton's method did not converge")


@pytest.mark.parametrize("n", [3, 30])
def test_the_smoothed_problem_tends_to_the_fit(n):
    S, lam, dim = scatter(n, 6, common=0.5), 0.15, 6
    optimum, K, distances = glasso(S, lam).precision, np.eye(dim), []
    for epsilon in 10.0 ** -np.arange(2, 13, 2):
        K = smoothed_optimum(S, lam, epsilon, K)
        distances.append(np.linalg.norm(K - optimum))
        assert 0 < objective(K, S, lam) - objective(optimum, S, lam) <= lam * dim**2 * np.sqrt(epsilon)
    assert distances == sorted(distances, reverse=True)
    assert distances[-1] < 1e-4


@given(st.integers(1, 20), st.integers(1, 12), st.floats(0.01, 2), st.floats(-6, 1), seeds)
def test_the_fit_is_bounded_and_lipschitz(n, dim, lam, level, seed):
    """Proposition 4.1 and Theorem 4.2 of CXZ."""
    S, shift = scatter(n, dim, seed), 10**level * scatter(2, dim, seed + 1)
    K, moved = (glasso(matrix, lam, tol=1e-10).precision for matrix in (S, S + shift))
    assert np.linalg.norm(K) <= dim / lam
    assert np.linalg.norm(K - moved) <= (dim / lam) ** 2 * np.linalg.norm(shift) + 2e-10 * dim / lam


def test_the_bound_on_the_norm_is_attained():
    assert glasso([[0.0]], 0.25).precision.item() == 4


@given(st.integers(3, 30), st.integers(2, 25), seeds)
def test_mtp2_keeps_the_variances_and_only_raises_covariances(n, dim, seed):
    S = scatter(n, dim, seed)
    covariance = mtp2(S).covariance
    assert covariance.diagonal() == pytest.approx(S.diagonal(), rel=1e-6)
    assert (covariance >= np.maximum(S, 0) - 1e-6 * S.max()).all()
