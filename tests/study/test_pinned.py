"""One seed's tables. A change that moves them must raise NUMERICS_VERSION and say so in the changelog.

To pin them again: python -m tests.study.test_pinned
"""

import io
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import covstab
from tests.examples import spec

PINNED = Path(__file__).with_name("pinned")
TABLES = ["risk", "stability", "ranking", "graphs"]
STUDY = spec(
    replications=40,
    models=[
        {"kind": "normal", "dim": 4, "covariance": {"kind": "ar1", "rho": 0.5}},
        {"kind": "student_t", "dim": 3, "covariance": "wishart"},
    ],
    contaminations=[
        {"kind": "outlier_cells", "levels": 0.1},
        {"kind": "shift", "levels": 0.5, "covariance": "identity"},
    ],
    estimators=["ledoit_wolf", {"kind": "glasso", "lam": 0.1}, {"kind": "mtp2", "scatter": "rank"}],
    losses=["symmetrized_stein", "portfolio_variance"],
    statistics=["precision", "top_eigenvalue"],
    edges=True,
)


@pytest.mark.parametrize("name", TABLES)
def test_a_seed_gives_the_pinned_table(name):
    pinned = pd.read_csv(PINNED / f"{name}.csv")
    found = pd.read_csv(io.BytesIO(covstab.run(STUDY).render(f"{name}.csv")))[list(pinned)]
    assert_frame_equal(found, pinned, rtol=1e-5, atol=1e-8, check_dtype=False)


if __name__ == "__main__":
    for name in TABLES:
        covstab.run(STUDY).table(name).to_csv(PINNED / f"{name}.csv", index=False, float_format="%.8g")
