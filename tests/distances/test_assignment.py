import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog

from covstab.distances import assign, euclidean_costs, fortet_mourier_costs
from tests.distances.references import transport_by_highs

PERTURBATIONS = {
    "scaling": lambda x, rng: x * np.linspace(0.8, 1.5, x.shape[1]),
    "shift": lambda x, rng: x + 0.5,
    "small noise": lambda x, rng: x + 0.01 * rng.normal(size=x.shape),
    "noise": lambda x, rng: x + 0.3 * rng.normal(size=x.shape),
    "large noise": lambda x, rng: x + 3 * rng.normal(size=x.shape),
    "outliers": lambda x, rng: x + 6 * (rng.random(x.shape) < 0.02),
    "independent": lambda x, rng: rng.normal(size=x.shape),
}


def standard_error_ratio(perturb, n, dim, order, seeds):
    """The root mean square of the reported standard errors, over the spread of the distances."""
    matchings = []
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(n, dim))
        matchings.append(assign(fortet_mourier_costs(x, perturb(x, rng), order)))
    spread = np.std([matching.distance for matching in matchings], ddof=1)
    return np.sqrt(np.mean([matching.variance for matching in matchings])) / spread


@given(seed=st.integers(0, 2**32), n=st.integers(1, 9), ties=st.booleans())
def test_influences_come_from_optimal_potentials(seed, n, ties):
    rng = np.random.default_rng(seed)
    costs = rng.integers(4, size=(n, n)).astype(float) if ties else rng.random((n, n))
    matching = assign(costs)
    assert matching.distance == pytest.approx(transport_by_highs(costs))
    assert matching.influence.mean() == pytest.approx(matching.distance)
    # Some f, with g = influence - f, has f[i] + g[j] <= costs[i, j].
    differences = (np.eye(n)[:, None] - np.eye(n)).reshape(-1, n)
    assert linprog(
        np.zeros(n), differences, (costs - matching.influence).ravel(), bounds=(None, None)
    ).success


def test_neither_sample_nor_any_pair_is_favoured():
    rng = np.random.default_rng(0)
    costs, order = euclidean_costs(*rng.normal(size=(2, 40, 2))), rng.permutation(40)
    influence = assign(costs).influence
    assert_allclose(assign(costs.T).influence, influence, atol=1e-12)
    assert_allclose(assign(costs[np.ix_(order, order)]).influence, influence[order], atol=1e-12)


def test_an_optimal_coupling_has_its_own_costs_as_influences():
    x = np.random.default_rng(0).normal(size=(30, 3))
    costs = euclidean_costs(x, 3 * x)
    assert_array_equal(assign(costs).influence, costs.diagonal())
    same = assign(euclidean_costs(x, x))
    assert same.distance == same.variance == 0


@pytest.mark.parametrize("name", PERTURBATIONS)
@pytest.mark.parametrize(("dim", "order"), [(2, 1), (2, 2), (40, 2)])
def test_standard_error_matches_the_spread(name, dim, order):
    if name == "shift" and order == 1:
        order = 3  # At order 1 a shift has the same distance in every sample, so there is no spread.
    assert standard_error_ratio(PERTURBATIONS[name], 50, dim, order, 400) == pytest.approx(1, abs=0.25)


def test_does_not_import_pot():
    code = (
        "import sys, numpy; from covstab.distances import assign;"
        "assert assign(numpy.eye(3)).distance == 0; assert 'ot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
