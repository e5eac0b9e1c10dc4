"""DataFrames and arrays go wherever a path does."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from covstab import DataError, read_table
from covstab.data import ReadOptions, load_dataset, read_matrix, to_bytes
from covstab.data.source import DataSource

VALUES = np.random.default_rng(0).standard_normal((30, 3))
PLAIN = pd.DataFrame(VALUES, columns=list("abc"))
MONTHS = pd.period_range("2020-01", periods=30, freq="M")
FIRSTS = [str(month.start_time.date()) for month in MONTHS]
COUNTED = [str(row) for row in range(30)]
NAMES = [f"s{row}" for row in range(30)]

FRAMES = {
    "plain": (PLAIN, COUNTED),
    "sliced": (PLAIN.set_axis(range(5, 65, 2)), [str(row) for row in range(5, 65, 2)]),
    "filtered": (PLAIN.set_axis(np.arange(30) ** 2), [str(row**2) for row in range(30)]),
    "named measurements as the index": (PLAIN.set_axis(pd.Index(np.arange(30) + 0.5, name="depth")), None),
    "row names": (PLAIN.set_axis(NAMES), NAMES),
    "two levels of rows": (PLAIN.set_axis(pd.MultiIndex.from_product([range(10), range(3)])), None),
    "intervals": (PLAIN.set_axis(pd.interval_range(0, 30)), None),
    "durations": (PLAIN.set_axis(pd.to_timedelta(range(30), "s")), None),
    "periods": (PLAIN.set_axis(MONTHS), FIRSTS),
    "periods in a column": (PLAIN.assign(month=MONTHS), FIRSTS),
    "dates, newest first": (PLAIN.set_axis(MONTHS.start_time)[::-1], FIRSTS),
    "dates in a zone": (PLAIN.set_axis(MONTHS.start_time.tz_localize("Asia/Tokyo")), FIRSTS),
    "date objects": (PLAIN.set_axis(MONTHS.start_time.date), FIRSTS),
    "objects": (PLAIN.astype(object).assign(note=[1, "x", "y"] * 10), COUNTED),
    "nullable": (PLAIN.astype("Float64"), COUNTED),
}


@pytest.mark.parametrize(("frame", "labels"), FRAMES.values(), ids=FRAMES)
def test_an_index_is_never_a_variable(save, frame, labels):
    for origin in (frame, save(to_bytes(frame))):
        dataset = load_dataset(origin)
        np.testing.assert_array_equal(dataset.rows, VALUES)
        assert dataset.names == ("a", "b", "c") and dataset.named
        assert labels is None or list(dataset.labels) == labels == [dataset.label(row) for row in range(30)]


@pytest.mark.parametrize("name", ["periods", "named measurements as the index", "two levels of rows"])
def test_nor_is_the_index_of_a_parquet_file(save, name):
    dataset = load_dataset(save(FRAMES[name][0].rename_axis(columns="x").to_parquet()))
    np.testing.assert_array_equal(dataset.rows, VALUES)
    assert dataset.periods_per_year == (12 if name == "periods" else None)


@pytest.mark.parametrize("make", [np.array, pd.DataFrame, np.asfortranarray, np.ma.masked_invalid])
def test_options_apply_and_the_callers_numbers_stay(save, make):
    given = make(np.where(np.arange(30)[:, None] == 4, -99.0, VALUES))
    with pytest.raises(DataError, match="Add -99 to `missing`"):
        load_dataset(given)
    for origin in (given, save(to_bytes(given))):
        dataset = load_dataset(origin, ReadOptions(missing=[-99]))
        np.testing.assert_array_equal(dataset.rows, np.delete(VALUES, 4, axis=0))
        assert not dataset.named
    assert np.asarray(given)[4, 0] == -99
    assert not np.shares_memory(read_table(given).to_numpy(), np.asarray(given))


def test_rows_without_labels_go_by_their_line(save):
    assert list(load_dataset(save("Title\n\na,b\n1,2.5\nNA,1\n\n3,4\n")).labels) == ["4", "7"]


def test_whether_a_matrix_has_names(save):
    matrix = np.array([[2.0, 1], [1, 3]])
    assert not read_matrix(matrix).named and not read_matrix(pd.DataFrame(matrix)).named
    assert not read_matrix(save(",0,1\n0,2.0,1.0\n1,1.0,3.0\n")).named
    assert read_matrix(save("v2,v1\n2,1\n1,3\n")).named and read_matrix(save("x,2,1\ny,1,3\n")).named
    shuffled = read_matrix(pd.DataFrame(matrix, ["x", "y"], ["x", "y"])[::-1])
    assert (shuffled.values.tolist(), shuffled.names, shuffled.named) == (matrix.tolist(), ("x", "y"), True)


@pytest.mark.parametrize("given", [[[1, 2], [3, 4]], np.zeros((2, 2, 2)), np.array([["a"]]), pd.DataFrame()])
def test_what_is_no_table_is_refused(given):
    with pytest.raises(DataError):
        load_dataset(given)


def test_a_source_holds_a_frame():
    source = DataSource.model_validate({"frame": PLAIN, "values": "returns"})
    assert source.origin is PLAIN and source.options() == {"values": "returns"}
    assert {source} == {DataSource.model_validate(source.model_dump())}
    assert DataSource.model_validate(VALUES) == DataSource(frame=VALUES) != DataSource(frame=VALUES + 1)
    assert source.model_dump(mode="json", exclude_defaults=True) == {"values": "returns", "id": "in-memory"}
    assert pickle.loads(pickle.dumps(source)).origin.equals(PLAIN)


def test_json_cannot_name_a_frame():
    for mode in ("validation", "serialization"):
        assert {"path", "frame"} & set(DataSource.model_json_schema(mode=mode)["properties"]) == {"path"}
    assert "frame" not in DataSource(path="a.csv").model_dump()
    for document in ('{"frame": [[1, 2]]}', '{"frame": {"table": [[1, 2]]}}', '{"frame": null}'):
        with pytest.raises(ValidationError):
            DataSource.model_validate_json(document)
