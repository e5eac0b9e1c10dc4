import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.estimators.fitting import ar1, draw, fit


def plain_qis(rows, center):
    """Ledoit and Wolf (2022), section 4.5, one eigenvalue at a time."""
    n, p = len(rows) - center, rows.shape[1]
    rows = rows - center * rows.mean(axis=0)
    values, vectors = np.linalg.eigh(rows.T @ rows / n)
    c, inverses = p / n, 1 / values[-min(n, p) :]
    h = min(c**2, c**-2) ** 0.35 * p**-0.35
    shrunk = [1 / ((c - 1) * inverses.mean()) for _ in range(p - n)]
    for x in inverses:
        theta = np.mean([y * (y - x) / ((y - x) ** 2 + (h * y) ** 2) for y in inverses])
        conjugate = np.mean([h * y * y / ((y - x) ** 2 + (h * y) ** 2) for y in inverses])
        amplitude = theta**2 + conjugate**2
        factor = (1 - c) ** 2 + 2 * c * (1 - c) * theta + c**2 * amplitude if p <= n else amplitude
        shrunk.append(1 / (x * factor))
    return vectors * shrunk @ vectors.T * values.sum() / sum(shrunk)


def plain_poet(rows, factors, constant):
    """Fan, Liao and Mincheva (2013), from the least-squares factors and their residuals."""
    n, p = rows.shape
    rows = rows - rows.mean(axis=0)
    scores = np.linalg.eigh(rows @ rows.T)[1][:, ::-1][:, :factors] * n**0.5
    loadings = rows.T @ scores / n
    residuals = rows - scores @ loadings.T
    noise = residuals.T @ residuals / n
    rate = (np.log(p) / n) ** 0.5 + (p**-0.5 if factors else 0)
    bound = constant * rate * np.sqrt(np.outer(noise.diagonal(), noise.diagonal())) * (1 - np.eye(p))
    return loadings @ loadings.T + np.sign(noise) * np.maximum(np.abs(noise) - bound, 0)


def factor_rows(n, dim, factors):
    loadings = np.random.default_rng(1).standard_normal((dim, factors))
    return draw(loadings @ loadings.T + ar1(dim, 0.3), n) + 0.2


@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize(("n", "dim"), [(100, 8), (21, 20), (20, 21), (15, 25), (10, 60)])
def test_nonlinear_shrinkage_is_the_formula_of_the_paper(n, dim, center):
    rows = factor_rows(n, dim, 2)
    estimate = fit("nonlinear_shrinkage", rows, center)
    assert np.allclose(estimate.covariance[0], plain_qis(rows, center))
    assert np.allclose(estimate.covariance[0] @ estimate.precision[0], np.eye(dim))
    assert estimate.log_det[0] == pytest.approx(-np.linalg.slogdet(estimate.covariance[0])[1])


@pytest.mark.parametrize(("n", "dim", "factors"), [(200, 12, 0), (200, 30, 3), (40, 60, 2), (30, 100, 2)])
def test_factor_is_the_formula_of_the_paper(n, dim, factors):
    rows = factor_rows(n, dim, factors)
    estimate = fit({"kind": "factor", "factors": factors, "threshold": 0.8}, rows)
    assert np.allclose(estimate.covariance[0], plain_poet(rows, factors, 0.8))


@pytest.mark.parametrize("factors", [0, 1, 4])
@pytest.mark.parametrize(("n", "dim"), [(300, 50), (60, 200)])
def test_factor_finds_the_number_of_factors(n, dim, factors):
    assert fit("factor", factor_rows(n, dim, factors)).details["factors"] == [factors]


def test_a_threshold_that_would_be_indefinite_is_raised():
    rows = factor_rows(10, 80, 2)
    assert np.linalg.eigvalsh(plain_poet(rows, 2, 0.02))[0] < 0
    estimate = fit({"kind": "factor", "factors": 2, "threshold": 0.02}, rows)
    assert not estimate.precision_failures
    assert np.allclose(estimate.covariance[0].diagonal(), rows.var(axis=0))


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    st.sampled_from(
        [
            {"kind": "nonlinear_shrinkage"},
            {"kind": "factor"},
            {"kind": "factor", "factors": 50},
            {"kind": "factor", "factors": 1, "threshold": 0},
        ]
    ),
    st.sampled_from([{}, {"scatter": "rank"}, {"half_life": 4}]),
    st.integers(3, 40),
    st.integers(1, 40),
    st.sampled_from(["nothing", "rows", "a column"]),
    st.sampled_from([1e-30, 1, 1e30]),
)
def test_both_are_definite_at_any_shape_and_scale(entry, options, n, dim, repeated, unit):
    rows = factor_rows(n, dim, 1)
    if repeated == "rows":
        rows = rows.repeat(2, axis=0)
    elif repeated == "a column":
        rows = np.hstack([rows, rows[:, :1]])
    estimate = fit(entry | options, rows * unit)
    assert not estimate.precision_failures
    assert np.linalg.eigvalsh(estimate.covariance)[0, 0] > 0
    assert np.allclose(estimate.covariance / unit**2, fit(entry | options, rows).covariance)


def test_nonlinear_shrinkage_takes_rows_that_nearly_repeat_for_repeats():
    rows = draw(ar1(80), 30)[np.r_[:30, :10]]
    exact, near = (
        fit("nonlinear_shrinkage", rows + noise * draw(np.eye(80), 40, seed=1)) for noise in (0, 1e-3)
    )
    assert np.allclose(near.eigenvalues, exact.eigenvalues, rtol=0.01)


def test_factor_with_no_threshold_is_the_sample_covariance():
    rows = factor_rows(50, 6, 2)
    assert np.allclose(fit({"kind": "factor", "threshold": 0}, rows).covariance[0], np.cov(rows.T, bias=True))
