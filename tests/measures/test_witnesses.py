"""The lower end of the input distance: that it is one, and how near it comes."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from covstab.distances import fortet_mourier_costs
from covstab.measures.input_distance import input_distance
from covstab.measures.witnesses import Witnesses
from covstab.models.streams import Streams
from tests.models.helpers import coupling_of, population_of

BATCHES = Streams("test", range(16))


@given(st.integers(0, 10**6), st.integers(1, 9), st.sampled_from([0.1, 1, 10]), st.sampled_from([1e-3, 1]))
def test_no_witness_changes_by_more_than_the_cost_of_the_path(seed, dim, size, step):
    generator = np.random.default_rng(seed)
    x = size * generator.standard_normal((40, dim))
    y = x + step * size * generator.standard_normal(x.shape)
    features = Witnesses((y - x).mean(axis=0), x.T @ x, y.T @ y)._features
    changes = np.abs(features(x)[:, None] - features(y)).max(axis=-1)
    assert (changes <= fortet_mourier_costs(x, y, 2.0) + 1e-7 * size * max(size, 1)).all()


@pytest.mark.parametrize("known_moments", [True, False])
def test_a_small_shift_of_the_mean_is_bracketed_closely_in_many_dimensions(known_moments):
    population = population_of({"kind": "normal"}, 30)
    coupling = coupling_of({"kind": "shift", "mean": 30**-0.5}, population)
    found = input_distance(
        population, coupling if known_moments else replace(coupling, moments=None), 0.01, BATCHES
    )
    moving_every_row = 0.01 * stats.chi(30).mean()
    assert 0.93 * moving_every_row < found.lower < moving_every_row
    assert found.distance == pytest.approx(moving_every_row, abs=4 * found.se)


def test_small_noise_on_a_file_is_bracketed_closely():
    population = population_of({"kind": "bootstrap", "data": {"id": "rows"}})
    found = input_distance(population, coupling_of({"kind": "noise"}, population), 1e-3, BATCHES)
    assert 0.85 * found.distance < found.lower < found.distance
