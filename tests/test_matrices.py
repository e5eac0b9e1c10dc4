import numpy as np
import pytest

from covstab.matrices import apply_factor, congruence, nearest_square_root, packed, square_root


def covariance(dim, rank, seed=0):
    root = np.random.default_rng(seed).standard_normal((dim, rank)) * np.geomspace(1e-3, 1e3, dim)[:, None]
    return root @ root.T


@pytest.mark.parametrize("dim", [3, 200])
@pytest.mark.parametrize("rank", [2, 400])
def test_a_factor_maps_rows_and_matrices_as_a_plain_product_does(dim, rank):
    matrix, rows = covariance(dim, rank), np.random.default_rng(1).standard_normal((2, 5, dim))
    factor, units = square_root(matrix), np.sqrt(np.outer(np.diag(matrix), np.diag(matrix)))
    assert np.allclose(apply_factor(factor, rows), rows @ factor.T)
    assert np.allclose(congruence(factor, np.eye(dim)[None])[0] / units, matrix / units)
    assert np.allclose(congruence(factor, rows.mT @ rows) / units, factor @ rows.mT @ rows @ factor.T / units)


def test_the_nearest_factor_attains_the_wasserstein_distance_of_two_gaussians():
    first, second = np.array([[2.0, 1], [1, 1]]), np.array([[1.0, -0.5], [-0.5, 3]])
    reference = square_root(first)
    factor = nearest_square_root(second, reference)
    squared_distance = np.trace(first + second) - 2 * np.sqrt(np.linalg.eigvals(first @ second)).sum()
    assert np.allclose(factor @ factor.T, second)
    assert np.square(factor - reference).sum() == pytest.approx(squared_distance)


def test_packing_keeps_the_frobenius_norm():
    matrix = covariance(5, 5)
    assert np.linalg.norm(packed(matrix)) == pytest.approx(np.linalg.norm(matrix))
