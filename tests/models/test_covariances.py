import numpy as np
import pytest

from covstab.models.parameters import AnyCovariance
from tests.examples import DIM, build, examples, kind_of


def matrix(entry, dim, role="model"):
    return build(AnyCovariance, entry).build(dim, {}, role)


def partial_correlations(entry, dim):
    precision = np.linalg.inv(matrix(entry, dim))
    scale = np.sqrt(np.diag(precision))
    return np.eye(dim) - precision / np.outer(scale, scale)


@pytest.mark.parametrize("entry", examples(AnyCovariance), ids=kind_of)
def test_every_kind_is_symmetric_positive_definite_and_repeatable(entry):
    for dim in [DIM] if "values" in entry else [2, 3, 17] if entry["kind"] == "bipartite" else [1, 2, 17]:
        built = matrix(entry, dim)
        assert built.shape == (dim, dim)
        assert np.array_equal(built, built.T)
        assert np.linalg.eigvalsh(built)[0] > 0
        assert np.array_equal(built, matrix(entry, dim))


@pytest.mark.parametrize(("kind", "edges"), [("chain", 24), ("grid", 40), ("scale_free", 24)])
@pytest.mark.parametrize("signs", ["positive", "mixed"])
def test_graphs_have_their_edges_and_signs(kind, edges, signs):
    partial = partial_correlations({"kind": kind, "signs": signs}, 25)
    assert np.count_nonzero(np.abs(partial) > 1e-9) == 2 * edges
    assert (partial.min() < -1e-9) == (signs == "mixed")


def test_a_random_graph_has_the_asked_degree():
    partial = partial_correlations({"kind": "random", "degree": 5}, 400)
    assert np.count_nonzero(partial > 1e-9) / 400 == pytest.approx(5, abs=0.5)


@pytest.mark.parametrize("dim", [6, 7, 21])
def test_bipartite_is_the_family_of_the_lower_bound(dim):
    partial = partial_correlations({"kind": "bipartite", "k": 3, "epsilon": 0.1}, dim)
    half = dim - dim // 2
    block = partial[:half, half:] / 0.1
    assert np.allclose(block, block.round())
    assert (block.round().sum(axis=1) == 3).all()
    assert block.round().sum(axis=0).max() <= 6
    assert np.allclose(partial[:half, :half], 0)
    assert np.allclose(partial[half:, half:], 0)


def test_wishart_has_its_moments():
    draws = np.array([matrix({"kind": "wishart", "seed": seed, "df": 5}, 3) for seed in range(3000)])
    assert np.allclose(draws.mean(axis=0), np.eye(3), atol=0.05)
    assert np.allclose(draws.var(axis=0), (1 + np.eye(3)) / 5, rtol=0.15)


def test_a_shift_draws_another_matrix_than_the_model():
    assert not np.allclose(matrix("wishart", 3), matrix("wishart", 3, "shift"))


def test_a_precision_is_inverted():
    assert np.allclose(
        matrix({"kind": "precision", "values": [[2, -1], [-1, 2]]}, 2), np.array([[2, 1], [1, 2]]) / 3
    )
