import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kstest

from covstab.models.draws import TAIL
from covstab.models.streams import Streams


@given(st.text(st.characters(codec="utf-8")), st.integers(0, 10**7), st.integers(1, 300), st.integers(1, 5))
def test_compiled_draws_are_those_of_numpy(name, first, n, dim):
    streams = Streams(name, range(first, first + 3))
    normal = [generator.standard_normal((dim, n)).T for generator in streams]
    np.testing.assert_allclose(streams.normal(n, dim), normal, rtol=1e-12)
    assert np.array_equal(streams.uniform(n, dim), [generator.random((dim, n)).T for generator in streams])


def test_a_long_stream_keeps_step_with_numpy_through_the_tails():
    streams = Streams("long")
    draws = streams.normal(2_000_000, 1).ravel()
    np.testing.assert_allclose(draws, next(iter(streams)).standard_normal(len(draws)), rtol=1e-12)
    assert min((draws > TAIL).sum(), (draws < -TAIL).sum()) > 200
    assert kstest(draws, "norm").pvalue > 0.01
