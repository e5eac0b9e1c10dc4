import numpy as np
import pytest

from covstab.models.streams import Streams
from tests.examples import kind_of
from tests.models.helpers import MODELS, assert_moments, population_of


@pytest.mark.parametrize("model", MODELS, ids=kind_of)
def test_the_truth_is_the_covariance_of_the_draws(model):
    population = population_of(model)
    rows = population.draw_independent(Streams("test"), 100_000).rows[0]
    assert_moments(rows, population.mean, population.covariance)


@pytest.mark.parametrize("model", MODELS, ids=kind_of)
@pytest.mark.parametrize("n", [3, 30])
def test_moments_agree_with_numpy_and_do_not_depend_on_the_stack(model, n):
    population = population_of(model)
    sample = population.draw(Streams("test", range(5)), n)
    mean, covariance = sample.mean, sample.covariance
    assert np.allclose(mean, sample.rows.mean(axis=1))
    assert np.allclose(covariance[3], np.cov(sample.rows[3].T, bias=True))
    assert np.array_equal(population.draw(Streams("test", range(3, 4)), n).covariance[0], covariance[3])
    assert np.allclose(sample.variances, sample.rows.var(axis=1))
