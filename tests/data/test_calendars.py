"""Returns run between the dates on which the assets have prices."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covstab import DataError, read_table
from tests.data.markets import DAYS, assert_returns_between, load, prices


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    holidays=st.lists(st.tuples(st.integers(1, 25), st.integers(0, 2)), max_size=12), weekends=st.booleans()
)
def test_holidays_and_weekends_cost_no_return(holidays, weekends):
    frame = prices()
    for day, asset in holidays:
        frame.iloc[3 * day, asset] = np.nan
    assert_returns_between(load(frame.asfreq("D") if weekends else frame), frame.dropna())


@pytest.mark.parametrize("frequency", ["B", "W-FRI", "ME"])
def test_a_real_hole_is_a_break(frequency):
    frame = prices(pd.date_range("2019", periods=80, freq=frequency))
    holed = frame.copy()
    holed.iloc[10:18, 0] = holed.iloc[30:38] = np.nan
    dataset = load(holed.drop(frame.index[50:58]))
    lost = np.r_[0, 10:19, 30:39, 50:59]
    np.testing.assert_allclose(dataset.rows, frame.pct_change().drop(frame.index[lost]))


def test_a_late_listing_leaves_the_others_their_history():
    frame = prices()
    frame.iloc[:30, 1] = np.nan
    assert read_table(frame, values="prices").count().tolist() == [79, 49, 79]


def test_one_weekly_series_does_not_make_the_others_weekly():
    frame = prices()
    frame.loc[DAYS.day_of_week != 4, "DEF"] = np.nan
    with pytest.raises(DataError, match="add to `exclude`: DEF"):
        load(frame)
    assert_returns_between(load(frame, exclude=["DEF"]), frame.drop(columns="DEF"))
    weekly = load(frame, accept=["lost_rows"])
    assert_returns_between(weekly, frame.dropna())
    assert weekly.periods_per_year == 52


@pytest.mark.parametrize("dates", [DAYS, pd.date_range("2016", periods=80, freq="MS")])
@pytest.mark.parametrize("hour", [0, 15])
@pytest.mark.parametrize("utc", [True, False])
def test_markets_in_three_time_zones(save, dates, hour, utc):
    frame, zones = prices(dates, "ABC"), ["America/New_York", "Europe/London", "Asia/Tokyo"]
    lines = []
    for column, zone in enumerate(zones):
        stamps = (dates + pd.Timedelta(hours=hour)).tz_localize(zone)
        for stamp, price in zip(
            stamps.tz_convert("UTC") if utc else stamps, frame.iloc[:, column], strict=True
        ):
            lines.append(",".join([str(stamp), *(repr(price) if j == column else "" for j in range(3))]))
    assert_returns_between(load(save("\n".join(["Date,A,B,C", *sorted(lines)]))), frame)


def test_hourly_prices_stay_hourly():
    frame = prices(pd.date_range("2024", periods=80, freq="h"))
    frame.iloc[5, 0] = np.nan
    np.testing.assert_allclose(load(frame).rows, frame.dropna().pct_change()[1:])


def test_rows_of_one_date_must_agree():
    frame = prices()
    assert_returns_between(load(pd.concat([frame[:50], frame[45:]])), frame)
    with pytest.raises(DataError, match="2023-03-06 occurs more than once"):
        load(pd.concat([frame[:50], 1.01 * frame[45:]]))
