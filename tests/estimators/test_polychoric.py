import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import minimize_scalar
from scipy.special import ndtr, ndtri

from covstab.estimators.polychoric import Latent, ordinal_columns, polychoric_scatter
from covstab.matrices import unit_diagonal


def latent_rows(seed, n, correlation):
    return np.random.default_rng(seed).multivariate_normal(np.zeros(len(correlation)), correlation, n)


def likeliest(first, second):
    """The two-step estimate, by adaptive quadrature over each cell and a search without derivatives."""
    codes = [np.unique(column, return_inverse=True)[1] for column in (first, second)]
    a, b = (np.r_[-9, ndtri(np.bincount(each).cumsum()[:-1] / len(each)), 9] for each in codes)
    cells, counts = np.unique(np.c_[codes[0], codes[1]], axis=0, return_counts=True)

    def chance(i, j, rho):
        def density(x):
            low, high = ndtr((b[j : j + 2] - rho * x) / np.sqrt(1 - rho**2))
            return np.exp(-x * x / 2) * (high - low)

        return quad(density, a[i], a[i + 1])[0]

    def loss(rho):
        return -counts @ np.log([chance(i, j, rho) + 1e-300 for i, j in cells])

    return minimize_scalar(loss, bounds=(-0.995, 0.995), options={"xatol": 1e-8}).x


@pytest.mark.parametrize("seed", range(8))
def test_a_polychoric_correlation_has_the_greatest_likelihood(seed):
    generator = np.random.default_rng(seed)
    rho = [-0.97, -0.6, -0.1, 0, 0.3, 0.7, 0.9, 0.98][seed]
    latent = latent_rows(seed, 600, [[1, rho], [rho, 1]])
    cuts = [np.sort(generator.uniform(-1.3, 1.3, generator.integers(2, 7))) for _ in range(2)]
    rows = np.column_stack([10.0 * np.digitize(latent[:, at], cuts[at]) for at in range(2)])
    assert Latent(rows).correlation[0, 1] == pytest.approx(likeliest(*rows.T), abs=2e-6)


def test_items_split_at_their_medians_follow_sheppards_formula():
    rows = np.repeat([[0.0, 0], [0, 1], [1, 0], [1, 1]], [40, 10, 10, 40], axis=0)
    assert Latent(rows).correlation[0, 1] == pytest.approx(np.cos(np.pi * 20 / 100), abs=1e-7)


def test_an_empty_cell_of_two_binary_items_gets_half_a_row_but_never_turns_the_sign():
    same = np.repeat([[0.0, 0], [1, 1]], 20, axis=0)
    assert Latent(same).correlation[0, 1] == pytest.approx(np.cos(np.pi / 40), abs=1e-6)
    rare = np.repeat([[0.0, 0], [0, 1], [1, 0]], [296, 2, 2], axis=0)
    assert Latent(rare).correlation[0, 1] == pytest.approx(0, abs=1e-6)


def test_mixed_columns_recover_the_latent_correlations():
    truth = 0.7 ** np.abs(np.subtract.outer(range(5), range(5)))
    rows = latent_rows(0, 100_000, truth) * [1, 1, 50, 1, 1]
    for column, cuts in {0: [0.8], 1: [-1, 0, 0.3, 1.5], 4: [0.5, 1]}.items():
        rows[:, column] = np.digitize(rows[:, column], cuts)
    scatter = polychoric_scatter(rows[None])[0]
    assert unit_diagonal(scatter) == pytest.approx(truth, abs=0.01)
    assert scatter.diagonal() == pytest.approx(rows.var(axis=0))
    assert scatter[2, 3] == pytest.approx(np.cov(rows[:, 2:4].T, bias=True)[0, 1])


def test_a_weight_counts_as_repeating_the_row():
    rows = latent_rows(1, 200, 0.5 + 0.5 * np.eye(3))
    rows[:, :2] = rows[:, :2].round()
    repeats = np.random.default_rng(1).integers(1, 5, 200)
    repeated = polychoric_scatter(np.repeat(rows, repeats, axis=0)[None])
    assert polychoric_scatter(rows[None], repeats / repeats.sum()) == pytest.approx(repeated, abs=1e-9)


def test_batches_of_tables_change_no_pair():
    rows = latent_rows(2, 300, 0.3 + 0.7 * np.eye(70)).round()
    assert Latent(rows).correlation[-3:, -3:] == pytest.approx(Latent(rows[:, -3:]).correlation, abs=1e-9)


@pytest.mark.parametrize("n", [1, 2, 5, 12])
def test_any_small_sample_gives_a_semidefinite_matrix(n):
    rows = np.random.default_rng(n).integers(0, [1, 2, 2, 3, 5, 7, 7, 1000], (50, n, 8)).astype(float)
    scatters = polychoric_scatter(rows)
    assert np.linalg.eigvalsh(unit_diagonal(scatters)).min() > -1e-12
    assert not scatters[:, 0].any()
    assert np.array_equal(scatters[7], polychoric_scatter(rows[7:8])[0])


def test_ordinal_columns_hold_a_few_whole_numbers():
    steps = np.arange(24.0)
    rows = np.column_stack([steps % 2, steps % 11 * 10, steps % 12, steps % 3 / 2, steps * 0])
    assert ordinal_columns(rows).tolist() == [True, True, False, False, False]
