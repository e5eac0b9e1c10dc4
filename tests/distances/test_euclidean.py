import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from covstab.distances import euclidean_costs


@given(
    seed=st.integers(0, 2**32),
    dim=st.sampled_from([1, 8, 9, 256, 700]),
    offset=st.sampled_from([0, 1e3, 1e9]),
    gap=st.sampled_from([0, 1e-12, 1e-6, 0.02, 1]),
    clusters=st.sampled_from([1, 2, 10]),
)
def test_every_pair_is_accurate(seed, dim, offset, gap, clusters):
    rng = np.random.default_rng(seed)
    x = (
        rng.normal(size=(60, dim))
        + offset * rng.normal(size=(clusters, dim))[rng.integers(clusters, size=60)]
    )
    y = (x + gap * rng.normal(size=x.shape))[:50]
    assert_allclose(euclidean_costs(x, y), cdist(x, y), rtol=1e-10, atol=0)


@pytest.mark.parametrize("dim", [2, 40])
@pytest.mark.parametrize("scale", [2.0**-900, 2.0**-520, 2.0**510, 2.0**900])
def test_squares_may_be_out_of_range(dim, scale):
    x, y = np.random.default_rng(0).normal(size=(2, 30, dim))
    assert_allclose(euclidean_costs(x * scale, y * scale), cdist(x, y) * scale, rtol=1e-12)


def test_long_rows_are_not_copied():
    x = np.random.default_rng(0).normal(size=(20, 100_000)) + 50
    y = x + 1e-7
    x.flags.writeable = False
    euclidean_costs(x[:2], y[:2])
    tracemalloc.start()
    costs = euclidean_costs(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 20
    assert_allclose(costs, cdist(x, y), rtol=1e-10)
