"""What is not a measurement is left out and reported, or refused with the option that settles it."""

import numpy as np
import pandas as pd
import pytest

from covstab import DataError
from covstab.data import ReadOptions, describe, load_dataset
from tests.data.markets import load, prices


def items(rows=200, columns=8, low=1, high=5):
    answers = np.random.default_rng(0).integers(low, high + 1, (rows, columns))
    return pd.DataFrame(answers).add_prefix("Q")


def counts():
    values = np.random.default_rng(0).lognormal(4, 1, (30, 12)).astype(int)
    return pd.DataFrame(values, pd.Index([f"G{j}" for j in range(30)], name="gene")).add_prefix("s")


def left_out(dataset):
    return {column for finding in dataset.summary.warnings for column in finding.columns}


@pytest.mark.parametrize(
    ("low", "high", "codes"),
    [
        (1, 5, [9]),
        (1, 7, [9]),
        (1, 4, [7, 8, 9]),
        (1, 2, [8, 9]),
        (0, 10, [77, 88, 99]),
        (1, 5, [-9, -8]),
        (1, 5, [-2, -1]),
        (1, 6, [-77, 97]),
        (18, 70, [99]),
        (0, 100, [997, 998, 999]),
    ],
)
def test_several_codes_are_named_at_once(low, high, codes):
    clean, random = items(low=low, high=high), np.random.default_rng(1)
    lost = random.random(clean.shape) < 0.03
    coded = clean.mask(lost, random.choice(codes, clean.shape))
    (error,) = describe(coded).errors
    named = error.message.split("Add ")[1].split(" to `missing`")[0].replace(" and", ",").split(", ")
    assert named == [str(code) for code in codes]
    np.testing.assert_array_equal(
        load_dataset(coded, ReadOptions(missing=named)).rows, clean[~lost.any(axis=1)]
    )


TOTALS = {
    "sum": lambda table: table.assign(score=table.sum(axis=1)),
    "first": lambda table: table.assign(score=table.sum(axis=1))[["score", *table]],
    "rounded mean": lambda table: table.assign(score=table.mean(axis=1).round(2)),
    "rounded mean first": lambda table: table.assign(score=table.mean(axis=1).round(2))[["score", *table]],
    "of two": lambda table: table.assign(score=table["Q2"] + table["Q5"]),
    "reversed items": lambda table: table.assign(score=table.eval("Q0 + Q1 + (6 - Q2) + (6 - Q3)")),
    "subscales": lambda table: table.assign(
        score=table.iloc[:, :4].sum(axis=1), score2=table.iloc[:, 4:].sum(axis=1), score3=table.sum(axis=1)
    ),
}


@pytest.mark.parametrize("add", TOTALS.values(), ids=TOTALS)
def test_a_total_beside_its_items(add):
    table = add(items())
    (error,) = describe(table).errors
    assert set(error.columns) == set(table.filter(like="score")) and "`exclude`" in error.message
    np.testing.assert_array_equal(load_dataset(table, ReadOptions(exclude=error.columns)).rows, items())


def test_a_total_of_more_items_than_there_are_rows():
    with pytest.raises(DataError, match="Add score to `exclude`"):
        load_dataset(TOTALS["sum"](items(20, 50)))


def test_an_empty_column():
    dataset = load_dataset(items().assign(comment=np.nan))
    assert dataset.rows.shape == (200, 8) and left_out(dataset) == {"comment"}


@pytest.mark.parametrize(
    "names",
    [
        ["Status", "Progress", "Duration..in.seconds.", "Finished"],
        ["lastpage", "seed", "interviewtime"],
        ["Q9_First Click", "Q9_Last Click", "Q9_Page Submit", "Q9_Click Count"],
        ["redcap_repeat_instance", "mood_complete"],
    ],
)
def test_survey_bookkeeping(names):
    table = items().join(items(columns=len(names), high=900).set_axis(names, axis=1))
    dataset = load_dataset(table)
    assert dataset.names == tuple(items()) and left_out(dataset) == set(names)
    assert load_dataset(table, ReadOptions(columns=["Q0", names[0]])).names == ("Q0", names[0])


def test_one_name_that_surveys_also_use_is_a_measurement():
    assert "progress" in load_dataset(items().rename(columns={"Q0": "progress", "Q1": "seed"})).names


def test_the_rows_of_a_counter_and_the_columns_of_a_test(save):
    table = counts().assign(logFC=0.5, logCPM=3.5, F=2.5, PValue=0.01, FDR=0.1)
    table.loc["__no_feature"] = table.loc["__ambiguous"] = 10**6
    dataset = load_dataset(save(table.to_csv()), ReadOptions(transpose=True))
    np.testing.assert_array_equal(dataset.rows, counts().T)
    assert {"F", "FDR", "__ambiguous"} < left_out(dataset)


def test_statistics_under_unknown_names():
    table = counts().assign(wald=np.linspace(0.1, 0.9, 30))
    with pytest.raises(DataError, match="Add wald to `exclude`"):
        load_dataset(table, ReadOptions(transpose=True))
    assert len(load_dataset(table, ReadOptions(transpose=True, exclude=["wald"])).rows) == 12


@pytest.mark.parametrize(
    ("rows", "factor"), [(slice(40, None), 0.01), (slice(40, 41), 100), (slice(9), 1000)]
)
def test_a_price_in_another_unit(rows, factor):
    frame = prices()
    frame.iloc[rows, 1] *= factor
    with pytest.raises(DataError, match=f"{max(factor, 100)}-fold in DEF"):
        load(frame)
    assert len(load(frame, accept=["jumps"]).rows) == 79
