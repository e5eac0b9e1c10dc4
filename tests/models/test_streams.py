import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from covstab.models.streams import Streams

DRAWS = {
    "normal": lambda streams, n: streams.normal(n, 2),
    "uniform": lambda streams, n: streams.uniform(n, 2),
    "signs": lambda streams, n: streams.signs(n, 2),
    "radius": lambda streams, n: streams.student_radius(n, 5),
    "chi_square": lambda streams, n: streams.chi_square(np.arange(1, n + 1), n),
}


@given(st.sampled_from(list(DRAWS)), st.integers(0, 10**7), st.integers(1, 3000), st.integers(0, 11))
def test_a_replicate_draws_the_same_in_any_stack(kind, first, n, place):
    together = DRAWS[kind](Streams("test", range(first, first + 12)), n)
    alone = DRAWS[kind](Streams("test", range(first + place, first + place + 1)), n)
    assert len(together) == 12
    assert np.array_equal(together[place], alone[0])


@pytest.mark.parametrize("n", [1, 700, 5000])
def test_no_draw_is_repeated_in_another_replicate(n):
    draws = Streams("test", range(3, 3 + 50_000 // n)).normal(n, 1).ravel()
    assert len(np.unique(draws)) == len(draws)
    assert stats.kstest(draws, "norm").pvalue > 0.001


def test_normal_draws_are_independent_and_right_far_into_the_tails():
    pairs = Streams("long", range(128)).normal(8192, 2).reshape(-1, 2)  # Each row is one Box-Muller pair.
    assert stats.kstest(pairs.ravel(), "norm").pvalue > 0.001
    for beyond in 2, 3, 4:
        expected = len(pairs) * stats.norm.sf(beyond)
        counts = np.r_[(pairs > beyond).sum(axis=0), (pairs < -beyond).sum(axis=0)]
        assert (abs(counts - expected) < 4 * expected**0.5).all()
    for power in pairs, pairs**2:
        assert abs(np.corrcoef(power.T)[0, 1]) < 4 / len(pairs) ** 0.5
