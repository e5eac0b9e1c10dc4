"""Prices for the tests of calendars and layouts, and the returns that they should give."""

import numpy as np
import pandas as pd

from covstab.data import ReadOptions, load_dataset

DAYS = pd.bdate_range("2023-01-02", periods=80, name="Date")


def prices(dates=DAYS, names=("ABC", "DEF", "NA")):
    steps = 0.01 * np.random.default_rng(0).standard_normal((len(dates), len(names)))
    return pd.DataFrame(100 * np.exp(steps.cumsum(axis=0)), dates, list(names))


def load(origin, **options):
    return load_dataset(origin, ReadOptions(values="prices", **options))


def assert_returns_between(dataset, shared):
    """The returns from each row of `shared` to the next."""
    values = shared.to_numpy()
    np.testing.assert_allclose(dataset.rows, values[1:] / values[:-1] - 1, atol=1e-12)
    assert dataset.names == tuple(shared.columns)
    assert list(dataset.labels) == list(shared.index[1:].strftime("%Y-%m-%d"))
