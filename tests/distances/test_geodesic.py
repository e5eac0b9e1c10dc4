import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from covstab.distances import fortet_mourier_costs
from tests.distances.references import shortest_polyline


def polar(radii, angles):
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def awkward_points(rng, count):
    """Many lie within rounding of the unit sphere, of each other, or of each other's opposite."""
    small = rng.normal(size=(2, count)) * 10 ** rng.uniform(-12, 0, (2, count))
    radii = np.where(rng.random(count) < 0.5, 1 + small[0], 10 ** rng.uniform(-1, 1, count))
    return np.vstack([polar(radii, rng.choice([0, 1, np.pi], count) + small[1]), [[0, 0], [1, 0], [-1, 0]]])


@pytest.mark.parametrize("order", [1.5, 2, 3])
@pytest.mark.parametrize(
    ("a", "b", "angle"),
    [
        (0.3, 0.9, 2),
        (0.5, 2, 0.4),
        (0.5, 2, 2.5),
        (0.99, 1.3, 0.9),
        (2, 3, 0.3),
        (2, 2, 0.8),
        (1.5, 2.5, 2.6),
    ],
)
def test_matches_direct_path_minimisation(order, a, b, angle):
    x, y = polar(a, 0.0), polar(b, angle)
    assert fortet_mourier_costs(x, y, order)[0, 0] == pytest.approx(
        shortest_polyline(x[0], y[0], order), rel=2e-4
    )


def test_the_vectorised_order_two_matches_the_general_order():
    x = awkward_points(np.random.default_rng(0), 400)
    assert_allclose(fortet_mourier_costs(x, x, 2), fortet_mourier_costs(x, x, np.nextafter(2, 3)), rtol=2e-10)


@given(seed=st.integers(0, 2**32), order=st.just(2.0) | st.floats(1, 6))
def test_is_a_metric_between_its_bounds(seed, order):
    x = awkward_points(np.random.default_rng(seed), 40)
    costs = fortet_mourier_costs(x, x, order)
    density = np.maximum(1, np.linalg.norm(x, axis=1)) ** (order - 1)
    assert_allclose(costs, costs.T, rtol=1e-10)
    assert (costs >= cdist(x, x) * (1 - 1e-10)).all()
    assert (costs <= cdist(x, x) * np.maximum.outer(density, density) * (1 + 1e-10)).all()
    assert (costs <= (costs[:, :, None] + costs).min(axis=1) * (1 + 1e-9)).all()


@pytest.mark.parametrize("order", [1.5, 2, 4])
@pytest.mark.parametrize("norm", [0.5, 1, 3, 1e6])
@pytest.mark.parametrize("dim", [2, 300])
def test_nearly_equal_points_cost_the_density_times_their_distance(order, norm, dim):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(20, dim))
    x *= norm / np.linalg.norm(x, axis=1, keepdims=True)
    y = x * (1 + 1e-12 * rng.normal(size=x.shape))
    expected = max(1, norm) ** (order - 1) * np.linalg.norm(x - y, axis=1)
    assert_allclose(fortet_mourier_costs(x, y, order).diagonal(), expected, rtol=1e-10)
    assert not fortet_mourier_costs(x, x, order).diagonal().any()
