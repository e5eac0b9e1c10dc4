"""Tables that hold returns already."""

import numpy as np
import pandas as pd
import pytest

from covstab import DataError
from covstab.data import ReadOptions, load_dataset


def returns(frequency, periods, volatility=0.2):
    values = volatility / np.sqrt(periods) * np.random.default_rng(0).standard_normal((120, 3))
    return pd.DataFrame(values, pd.date_range("1900-01-01", periods=120, freq=frequency), list("abc"))


@pytest.mark.parametrize("scale", [1, 100])
@pytest.mark.parametrize(
    ("frequency", "periods"),
    [("B", 252), ("D", 365), ("W", 52), ("BME", 12), ("QE", 4), ("YE", 1), ("h", 6048)],
)
def test_the_period_and_the_unit_are_told(frequency, periods, scale):
    frame = scale * returns(frequency, periods)
    dataset = load_dataset(frame[::-1], ReadOptions(values="returns"))
    np.testing.assert_array_equal(dataset.rows, frame)
    np.testing.assert_array_equal(dataset.dates, frame.index)
    assert (dataset.values, dataset.periods_per_year, dataset.scale) == ("simple_returns", periods, scale)
    assert not dataset.summary.findings


def test_an_unclear_unit_is_asked_about():
    frame = 100 * returns("B", 252, volatility=0.03)
    with pytest.raises(DataError, match="Set `unit`"):
        load_dataset(frame, ReadOptions(values="returns"))
    assert load_dataset(frame, ReadOptions(values="returns", unit="percent")).scale == 100


def test_log_returns_keep_their_unit():
    frame = returns("ME", 12)
    dataset = load_dataset(100 * frame, ReadOptions(values="returns", transform="log"))
    np.testing.assert_allclose(dataset.rows, 100 * np.log(1 + frame))
    assert (dataset.values, dataset.scale) == ("log_returns", 100)


def test_undated_returns_are_in_time_order():
    dataset = load_dataset(returns("B", 252).to_numpy(), ReadOptions(values="returns"))
    assert dataset.ordered and dataset.dates is None and dataset.periods_per_year is None
