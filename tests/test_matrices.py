import numpy as np
import pytest

from covstab.matrices import packed


def test_packing_keeps_the_frobenius_norm():
    matrix = np.cov(np.random.default_rng(0).standard_normal((5, 9)))
    assert np.linalg.norm(packed(matrix)) == pytest.approx(np.linalg.norm(matrix))
