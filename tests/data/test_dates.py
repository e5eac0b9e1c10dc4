import numpy as np
import pandas as pd
import pytest

from covstab import DataError, read_table
from covstab.data import ReadOptions, load_dataset

DAYS = pd.bdate_range("2023-12-27", periods=16)
MONTHS = pd.date_range("2022-03-01", periods=16, freq="MS")
HOURS = pd.date_range("2024-01-13 09:30", periods=16, freq="h")


def dated(labels, name="Date"):
    return f"{name};a;b\n" + "".join(f"{label};{row};0.5\n" for row, label in enumerate(labels))


@pytest.mark.parametrize(
    ("dates", "layout"),
    [
        *(
            (DAYS, layout)
            for layout in ("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y")
        ),
        *((DAYS, layout) for layout in ("%d-%b-%y", "%b %d, %Y", "%d %B %Y", "%d%b%Y")),
        *((DAYS, "%Y-%m-%d 00:00:00" + offset) for offset in ("", "+09:00", "-05:00", "Z")),
        *((MONTHS, layout) for layout in ("%Y%m", "%Y-%m", "%YM%m", "%b %Y", "%B %Y", "%b-%y", "%m/%Y")),
        *((HOURS, layout) for layout in ("%Y-%m-%dT%H:%M:%S", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p")),
    ],
)
def test_spellings_newest_first(save, dates, layout):
    frame = read_table(save(dated(dates[::-1].strftime(layout))))
    assert list(frame.index) == list(dates)
    assert list(frame["a"]) == list(range(15, -1, -1))


@pytest.mark.parametrize(
    ("name", "labels", "dates"),
    [
        ("date", [45292, 45293], ["2024-01-01", "2024-01-02"]),
        ("timestamp", [1704067200, 1704153600], ["2024-01-01", "2024-01-02"]),
        ("", [1927, 1928], ["1927-01-01", "1928-01-01"]),
        ("quarter", ["2023Q4", "2024Q1"], ["2023-10-01", "2024-01-01"]),
        # Clocks go back, so local times repeat.
        ("t", ["2024-11-03 01:00-04:00", "2024-11-03 01:00-05:00"], ["2024-11-03 05:00", "2024-11-03 06:00"]),
    ],
)
def test_other_calendars(save, name, labels, dates):
    assert list(read_table(save(dated(labels, name))).index) == list(pd.to_datetime(dates))


def test_measurements_are_not_taken_for_dates(save):
    frame = read_table(save("year,time,data\n1999,45292,3\n1970,45293,5\n1985,45294,4\n"))
    assert list(frame.columns) == ["year", "time", "data"]


def test_day_or_month_first_is_asked_about(save):
    path = save(dated(["01/02/2024", "01/03/2024", "01/04/2024"]))
    with pytest.raises(DataError, match=r"line 2, '01/02/2024'.*`date_order`"):
        read_table(path)
    assert list(read_table(path, date_order="day_first").index.month) == [2, 3, 4]
    assert list(read_table(path, date_order="month_first").index.day) == [2, 3, 4]


@pytest.mark.parametrize("odd", ["2024-02-30", "", "5 Jan 2024"])
def test_a_bad_date_is_named(save, odd):
    with pytest.raises(DataError, match=f"line 4, '{odd}' is not a date"):
        read_table(save(dated(["2024-01-02", "2024-01-03", odd, "2024-01-08"])))


def test_a_bad_date_in_digits_does_not_become_a_variable(save):
    with pytest.raises(DataError, match="line 3, 20240230 is not a date"):
        read_table(save(dated([20240228, 20240230, 20240301])))


def test_prices_under_unreadable_dates_are_not_put_in_an_order(save):
    path = save(dated(["4. Mär 2024", "1. Mär 2024"]).replace(";0;", ";2;"))
    with pytest.raises(DataError, match=r"'4\. Mär 2024' is not a date"):
        read_table(path, values="prices")
    assert read_table(path, values="prices", exclude=["Date"]).to_numpy().tolist() == [[-0.5, 0]]


def test_two_digit_years_that_wrap_are_refused(save):
    with pytest.raises(DataError, match="four digits"):
        read_table(save(dated(["31/12/67", "31/12/68", "31/12/69"])))


def test_start_and_end_include_their_periods(save):
    path = save(dated(MONTHS + pd.Timedelta(days=14)))
    assert list(read_table(path, start="2022-11", end=2022).index.month) == [11, 12]
    with pytest.raises(DataError, match="from 2022-03-15 to 2023-06-15"):
        read_table(path, start=2030)
    with pytest.raises(DataError, match="need dates"):
        read_table(save("a,b\n1,2.5\n"), start=2022)


def test_prices_become_returns_oldest_first(save):
    path = save("a,b,day\n121,40,2024-01-04\n110,50,2024-01-03\n100,100,2024-01-02\n")
    dataset = load_dataset(path, ReadOptions(values="prices"))
    np.testing.assert_allclose(dataset.rows, [[0.1, -0.5], [0.1, -0.2]])
    assert dataset.ordered
    assert (dataset.summary.first_date, dataset.summary.last_date) == ("2024-01-03", "2024-01-04")
    np.testing.assert_allclose(read_table(path, values="prices", transform="log"), np.log1p(dataset.rows))
