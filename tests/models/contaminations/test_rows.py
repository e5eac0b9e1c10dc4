import numpy as np
import pytest
from scipy import stats

from covstab.models.contaminations.rows import replace_rows
from covstab.models.populations import Empirical
from covstab.models.streams import Streams
from tests.models.helpers import MODELS, assert_moments, coupling_of, population_of


def test_careless_answers_are_uniform_on_each_columns_own_scale():
    table = np.array([[1, 0, -3, 7, 0.25], [2, 25, -1, 7, 0.5], [6, 100, 3, 7, 2.0]])
    population = Empirical(table, "abcde")
    coupling = coupling_of({"kind": "careless_rows"}, population)
    rows = coupling.spoil(population.draw(Streams("clean"), 20_000), Streams("spoil"))(1).rows[0]
    scales = [1, 2, 3, 4, 5, 6], [0, 25, 50, 75, 100], [-3, -1, 1, 3], [7]
    for column, scale in zip(rows.T, scales, strict=False):
        values, counts = np.unique(column, return_counts=True)
        assert values.tolist() == scale
        assert np.allclose(counts / len(rows), 1 / len(scale), atol=0.012)
    assert stats.kstest(rows[:, -1], stats.uniform(0.25, 1.75).cdf).pvalue > 0.001
    assert_moments(rows, *coupling.moments(1))


def test_rows_can_be_replaced_by_a_law_whose_moments_are_unknown():
    population = population_of(MODELS[0])
    coupling = replace_rows(population, lambda clean, streams: np.full(clean.shape, 9.0))
    rows = coupling.spoil(population.draw(Streams("clean"), 10_000), Streams("spoil"))(0.1).rows
    assert coupling.moments is None
    assert np.mean(rows == 9) == pytest.approx(0.1, abs=0.01)
    assert coupling.chance(0.1, 3) == pytest.approx(1 - 0.9**3)
