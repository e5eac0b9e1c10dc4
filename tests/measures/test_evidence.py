import numpy as np
import pytest
from scipy.stats import pearsonr

from covstab.measures.evidence import edge_p_values


def test_a_lone_edge_has_the_p_value_of_its_correlation():
    rows = np.random.default_rng(0).standard_normal((30, 3)) * [1, 10, 100]
    p_values = edge_p_values(np.cov(rows.T), np.array([False, True, False]), 30)
    assert p_values == pytest.approx([1, pearsonr(rows[:, 0], rows[:, 2]).pvalue, 1])
