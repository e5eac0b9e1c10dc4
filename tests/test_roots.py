import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covstab.roots import Root, nearest_square_root, square_root


def covariance(dim, rank, seed=0, orders=3):
    units = np.logspace(-orders, orders, dim)[:, None]
    root = np.random.default_rng(seed).standard_normal((dim, rank)) * units
    return root @ root.T


@pytest.mark.parametrize("dim", [1, 7, 18, 75])
def test_the_inverse_of_a_triangular_stack(dim):
    rows = np.random.default_rng(dim).standard_normal((3, 4 * dim, dim))
    lower = np.linalg.cholesky(rows.mT @ rows)
    inverse = Root(lower, lower=True).inverse()
    assert np.allclose(inverse.values, np.linalg.inv(lower))
    assert np.allclose(inverse.times(Root(lower, lower=True)).values, np.eye(dim))


@pytest.mark.parametrize("dim", [3, 200])
@pytest.mark.parametrize("rank", [2, 400])
def test_a_factor_gives_its_matrix_and_maps_rows_as_a_plain_product_does(dim, rank):
    matrix, rows = covariance(dim, rank), np.random.default_rng(1).standard_normal((2, 5, dim))
    factor, units = square_root(matrix), np.sqrt(np.outer(np.diag(matrix), np.diag(matrix)))
    assert np.allclose(factor.squared() / units, matrix / units)
    assert np.allclose(factor.apply(rows), rows @ factor.values.T)


@given(st.integers(1, 230), st.booleans())
def test_products_that_skip_zeros_agree_with_plain_ones(dim, triangular):
    factor, *others = np.random.default_rng(dim).standard_normal((3, dim, dim))
    factor, lower = np.tril(factor) if triangular else factor, np.tril(others)
    roots = Root(factor, triangular).times(Root(lower, lower=True))
    assert np.allclose(roots.values, factor @ lower)
    products = roots.squared()
    assert np.allclose(products, factor @ lower @ lower.mT @ factor.T)
    assert np.array_equal(products, products.mT)


@pytest.mark.parametrize(("dim", "rank", "orders"), [(2, 9, 0), (80, 400, 0), (6, 30, 2), (6, 3, 0)])
def test_the_nearest_factor_attains_the_wasserstein_distance_of_two_gaussians(dim, rank, orders):
    first, second = (covariance(dim, rank, seed, orders) for seed in (0, 1))
    reference, units = square_root(first), np.sqrt(np.outer(np.diag(second), np.diag(second)))
    factor = nearest_square_root(second, reference).values
    roots = np.sqrt(np.sort(np.linalg.eigvals(first @ second).real)[-rank:].clip(0))
    assert np.abs((factor @ factor.T - second) / units).max() < 1e-11
    assert np.square(factor - reference.values).sum() == pytest.approx(
        np.trace(first + second) - 2 * roots.sum()
    )
