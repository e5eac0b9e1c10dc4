"""The same prices in long form, side by side, and under a header of fields."""

import numpy as np
import pandas as pd
import pytest

from covstab import DataError, read_table
from covstab.data import ReadOptions, load_dataset
from tests.data.markets import DAYS, assert_returns_between, load, prices

WIDE = prices()
LONG = WIDE.melt(var_name="ticker", value_name="close", ignore_index=False).reset_index()
VOLUMES = np.random.default_rng(1).integers(10**6, size=len(LONG))

LONG_FORMS = {
    "by asset": LONG,
    "by date": LONG.sort_values("Date", kind="stable"),
    "unknown names": LONG.set_axis(["when", "what", "level"], axis="columns"),
    "all fields": LONG.assign(sector="x", open=LONG["close"] + 1, volume=VOLUMES),
    "adjusted": LONG.assign(adj_close=LONG["close"], close=LONG["close"] + 5),
    "dates in digits": LONG.assign(Date=LONG["Date"].dt.strftime("%Y%m%d")),
    "overlapping downloads": pd.concat([LONG, LONG[70:90]]),
    "a time for each market": LONG.assign(Date=LONG["Date"] + pd.to_timedelta(LONG.index // 80, "h")),
}


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("name", LONG_FORMS)
def test_long_form(save, name, index):
    assert_returns_between(load(save(LONG_FORMS[name].to_csv(index=index))), WIDE)


def test_long_form_with_numbered_assets_and_months(save):
    months = pd.period_range("2001-01", periods=80, freq="M").strftime("%Y%m")
    returns = (WIDE / 100 - 1).sample(frac=1, random_state=0).to_numpy()
    table = pd.DataFrame({"PERMNO": np.repeat([10107, 14593, 11], 80), "month": np.tile(months, 3)})
    path = save(table.assign(PRC=LONG["close"], RET=returns.T.ravel()).to_csv(index=False))
    dataset = load_dataset(path, ReadOptions(values="returns"))
    np.testing.assert_array_equal(dataset.rows, returns)
    assert (dataset.names, dataset.periods_per_year) == (("10107", "14593", "11"), 12)


def test_options_name_the_assets_and_the_field_of_a_long_table():
    table = LONG.rename(columns={"close": "mid"}).assign(size=VOLUMES)
    with pytest.raises(DataError, match="Set `columns` to the one that holds the prices: mid, size"):
        load(table)
    assert_returns_between(load(table, columns=["mid", "NA", "abc"]), WIDE[["NA", "ABC"]])
    assert_returns_between(load(table, exclude=["size", "DEF"]), WIDE[["ABC", "NA"]])


def test_long_tables_that_cannot_be_pivoted():
    clashing = pd.concat([LONG, LONG[85:86].assign(close=1.0)], ignore_index=True)
    with pytest.raises(DataError, match="'DEF' has a second value for 2023-01-09"):
        load(clashing)
    assert_returns_between(load(clashing, exclude=["DEF"]), WIDE[["ABC", "NA"]])
    undated = LONG.assign(Date=LONG.index % 80).rename(columns={"Date": "step"})
    with pytest.raises(DataError, match="Set `index`"):
        load(undated)
    np.testing.assert_allclose(load(undated, index="step").rows, WIDE.pct_change()[1:])


def test_observations_at_several_sites_stay_rows():
    table = LONG.rename(columns={"ticker": "site", "close": "rain"})
    assert read_table(table.assign(wind=VOLUMES)).shape == (240, 2)
    np.testing.assert_array_equal(read_table(table), WIDE)


def test_a_wide_table_is_not_pivoted_by_a_column_that_repeats():
    wide = (WIDE / 3).round().set_axis(["asset", "stock code", "bond"], axis=1)
    assert_returns_between(load(wide.assign(weekday=DAYS.day_name())), wide)


def side_by_side(head, write=lambda dates: dates.strftime("%d/%m/%Y"), spacer=False):
    """Each series lacks other days, so the rows drift apart."""
    holed, parts = WIDE.copy(), []
    for column, name in enumerate(WIDE):
        holed.iloc[10 + column :: 15 + 9 * column, column] = np.nan
        series = holed[name].dropna()
        parts += [pd.Series(write(series.index), dtype=object), pd.Series(series.to_numpy())]
        parts += [pd.Series(dtype=float)] * spacer
    return head + "\n" + pd.concat(parts, axis="columns").to_csv(index=False, header=False), holed.dropna()


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        side_by_side("Date,ABC,Date.1,DEF,Date.2,NA"),
        side_by_side("Date,ABC,Date.1,DEF,Date.2,NA", lambda dates: dates.strftime("%Y%m%d")),
        side_by_side("Date,ABC,Date,DEF,Date,NA", lambda dates: (dates - pd.Timestamp("1899-12-30")).days),
        side_by_side("ABC date,ABC close,DEF date,DEF close,NA date,NA close"),
        side_by_side("ABC,,,DEF,,,NA,,\nDate,Close,,Date,Close,,Date,Close,", spacer=True),
        side_by_side(",ABC,,DEF,,NA\nDate,PX_LAST,Date,PX_LAST,Date,PX_LAST"),
    ],
    ids=range(6),
)
def test_series_with_their_own_dates(save, text, shared):
    assert_returns_between(load(save(text)), shared)


def test_dates_after_their_series_and_a_series_without_dates(save):
    text, shared = side_by_side("ABC,,DEF,,NA,\nDate,Close,Date,Close,Date,Close")
    cells = [line.split(",") for line in text.splitlines()]
    mirrored = "\n".join(",".join(row[::-1]) for row in cells)
    assert_returns_between(load(save(mirrored)), shared.iloc[:, ::-1])
    with pytest.raises(DataError, match="own dates, but 'Close' has none"):
        load(save("\n".join(",".join(row[1:]) for row in cells)))


def test_a_counter_before_the_series_is_no_variable(save):
    text, shared = side_by_side("Date,ABC,Date,DEF,Date,GHI")
    assert_returns_between(load(save(pd.read_csv(save(text)).to_csv())), shared.rename(columns={"NA": "GHI"}))


def test_a_word_in_the_first_or_last_row_of_a_long_table_is_named(save):
    for row, line in (0, 2), (239, 241):
        table = LONG.astype({"close": object})
        table.loc[row, "close"] = "about 7"
        with pytest.raises(DataError, match=f"line {line}, column 'close', 'about 7'"):
            load(save(table.to_csv(index=False)))


def test_observations_with_their_own_dates_are_joined_too(save):
    text, shared = side_by_side("Date,ABC,Date,DEF,Date,NA")
    np.testing.assert_array_equal(read_table(save(text)).dropna(), shared)


def test_the_dates_of_visits_do_not_move_a_patients_values():
    first, second = WIDE["ABC"].to_numpy(), WIDE["DEF"].to_numpy()
    table = pd.DataFrame({"date": DAYS, "before": first, "next date": DAYS.shift(20), "after": second})
    np.testing.assert_array_equal(read_table(table), WIDE[["ABC", "DEF"]])


FIELDS = pd.concat({"Open": WIDE + 1, "Close": WIDE + 2, "Adj Close": WIDE, "Dividends": 0 * WIDE}, axis=1)


@pytest.mark.parametrize(
    "text",
    [
        FIELDS.to_csv(),
        FIELDS.swaplevel(axis=1).sort_index(axis=1).to_csv(),
        FIELDS.set_axis([f"{asset}.{field}" for field, asset in FIELDS.columns], axis=1).to_csv(),
        FIELDS.set_axis([f"{field.lower()}_{asset}" for field, asset in FIELDS.columns], axis=1).to_csv(),
    ],
    ids=range(4),
)
def test_each_assets_adjusted_close_is_used(save, text):
    assert_returns_between(load(save(text)), WIDE)


def test_options_name_an_asset_or_one_of_its_fields():
    assert_returns_between(load(FIELDS, columns=["NA", "ABC"]), WIDE[["NA", "ABC"]])
    assert_returns_between(load(FIELDS, exclude=["DEF"]), WIDE[["ABC", "NA"]])
    assert load(FIELDS, columns=["Open ABC", "Open DEF"]).names == ("Open ABC", "Open DEF")
