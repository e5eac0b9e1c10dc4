import numpy as np
import pandas as pd
import pytest

import covstab
from covstab.errors import SpecError
from covstab.models.inputs import Returns
from covstab.models.populations import Empirical
from covstab.models.sample import Sample
from covstab.models.streams import Streams
from tests.examples import spec
from tests.models.helpers import assert_moments, coupling_of

LOG_RETURNS = np.random.default_rng(0).normal(0, 0.01, (3000, 3))
DAYS = pd.bdate_range("2010-01-04", periods=len(LOG_RETURNS), name="date")


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("scale", [1, 100])
def test_the_returns_are_those_of_prices_of_which_a_share_is_wrong(log, scale):
    rows = scale * (LOG_RETURNS if log else np.expm1(LOG_RETURNS))
    population = Empirical(rows, "abc", Returns(log, scale))
    coupling = coupling_of({"kind": "bad_prices", "factor": 4}, population)
    spoiled = coupling.spoil(Sample(rows[None]), Streams("test"))(0.05).rows[0]
    prices = np.cumprod(np.exp(spoiled / scale) if log else 1 + spoiled / scale, axis=0)
    ratios = prices / np.exp(LOG_RETURNS.cumsum(axis=0))
    wrong = np.isclose(ratios, 4)
    assert (wrong | np.isclose(ratios, 1)).all()
    assert wrong.mean() == pytest.approx(0.05, abs=0.01)
    assert not wrong[-1].any()
    assert_moments(spoiled, *coupling.moments(0.05))


def study_of(table, kind, tmp_path, **options):
    pd.DataFrame(table, DAYS, ["a", "b", "c"]).to_csv(tmp_path / "file.csv")
    model = {"kind": kind, "data": {"path": str(tmp_path / "file.csv"), **options}}
    contaminations = [{"kind": "bad_prices", "levels": 1e-6}]
    return spec(models=[model], contaminations=contaminations, center=False, statistics=["top_eigenvalue"])


@pytest.mark.parametrize("kind", ["bootstrap", "holdout"])
@pytest.mark.parametrize(
    ("values", "options", "squares"),
    [
        (np.exp(LOG_RETURNS.cumsum(axis=0)), {"values": "prices"}, 9**2 + 0.9**2),
        (np.exp(LOG_RETURNS.cumsum(axis=0)), {"values": "prices", "transform": "log"}, 2 * np.log(10) ** 2),
        (100 * LOG_RETURNS, {"values": "returns"}, 900**2 + 90**2),
    ],
    ids=["prices", "log", "percent"],
)
def test_a_file_says_what_its_returns_are(kind, values, options, squares, tmp_path):
    row = covstab.run(study_of(values, kind, tmp_path, **options), workers=1).stability.iloc[-1]
    assert row.distance == pytest.approx(1e-6 * 29 * 3 * squares / 30, rel=0.02)


def test_a_file_of_observations_is_refused(tmp_path):
    with pytest.raises(SpecError, match=r"contaminations\[0\]: bad_prices needs returns.*`values`"):
        covstab.run(study_of(LOG_RETURNS, "bootstrap", tmp_path))


def test_a_factor_of_one_is_refused():
    with pytest.raises(SpecError, match="leaves every price as it is"):
        covstab.run(spec(contaminations=[{"kind": "bad_prices", "levels": 0.1, "factor": 1}]))
