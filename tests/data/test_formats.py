import gzip
import io
import pickle
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from covstab import DataError, read_table
from covstab.data import ReadOptions, describe, load_dataset
from covstab.data._parsers import limits

FRAME = pd.DataFrame(
    {"Nestlé": [0.1, np.nan, 1 / 3, 1e-9], "€ b": [4.0, 2.0, 7.0, -1.0]},
    pd.date_range("2024-01-01", periods=4, name="Date", unit="us"),
)


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return written(book.save)


FILES = {
    "text": FRAME.to_csv().encode(),
    "text+gzip": gzip.compress(FRAME.to_csv(sep="\t").encode()),
    "xlsx": written(lambda file: FRAME.to_excel(file, startrow=2, startcol=1)),
    "parquet": written(FRAME.to_parquet),
    "npy": written(lambda file: np.save(file, FRAME.to_numpy())),
}


@pytest.mark.parametrize("kind", FILES)
def test_the_content_tells_the_format(save, kind):
    path = save(FILES[kind])
    assert describe(path).format == kind
    np.testing.assert_array_equal(read_table(path), FRAME)
    if kind != "npy":
        pd.testing.assert_frame_equal(read_table(path), FRAME, check_freq=False, check_index_type=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_what_spreadsheets_write(save, encoding):
    assert list(read_table(save(FRAME.to_csv().encode(encoding))).columns) == ["Nestlé", "€ b"]


@pytest.mark.parametrize(
    ("name", "encoding"), [("Цена", "cp1251"), ("価格", "shift_jis"), ("é", "utf-16-le")]
)
def test_other_encodings(save, name, encoding):
    text = f"{name},b\n1,2\n3,5\n"
    assert read_table(save(text)).columns[0] == name
    assert read_table(save(text.encode(encoding)), encoding=encoding).columns[0] == name


def test_a_guess_at_the_encoding_is_reported(save):
    assert describe(save("Цена,b\n1,2\n3,5\n".encode("cp1251"))).findings[0].kind == "encoding"


def test_parquet_of_other_types(save):
    frame = pd.DataFrame(
        {
            "day": pd.date_range("2024-01-01", periods=2, tz="Asia/Tokyo"),
            "kind": pd.Categorical(["x", "y"]),
            "a": pd.array([1, None], dtype="Int32"),
            "b": np.float32([0.5, 2]),
            "flag": [True, False],
        }
    )
    read = read_table(save(written(frame.to_parquet)))
    assert list(read.index.day) == [1, 2]
    np.testing.assert_array_equal(read, [[1, 0.5], [np.nan, 2]])


def test_parquet_with_delta_encoded_labels(save):
    table, encodings = pa.table({"name": ["p", "q"], "x": [1.0, 2.0]}), {"name": "DELTA_BYTE_ARRAY"}
    content = written(
        lambda file: pq.write_table(table, file, use_dictionary=False, column_encoding=encodings)
    )
    assert read_table(save(content)).to_dict() == {"x": {"p": 1, "q": 2}}


def test_npy_keeps_a_column_that_counts(save):
    values = np.column_stack([np.arange(10), np.arange(10) ** 2]).astype(">i4")
    np.testing.assert_array_equal(read_table(save(written(lambda file: np.save(file, values)))), values)


def test_sheets(save):
    cover, table = [["Survey", 2024]], [["a", "b"], [1, 2.5], [3, "4"], ["#N/A", 5]]
    np.testing.assert_array_equal(
        read_table(save(workbook(cover=cover, data=table))), [[1, 2.5], [3, 4], [np.nan, 5]]
    )
    path = save(workbook(old=table, new=[["c", "d"], [1, 2], [3, 4]]))
    with pytest.raises(DataError, match="Set `sheet` to one of: old, new"):
        read_table(path)
    assert (
        list(read_table(path, sheet="NEW").columns) == list(read_table(path, sheet=2).columns) == ["c", "d"]
    )


def test_numbers_in_a_sheet_are_not_read_as_thousands(save):
    path = save(workbook(data=[["a", "b"], [1.234, "1,5"], [2.345, "2,5"]]))
    with pytest.raises(DataError, match=r"'1,5'.*`decimal`"):
        read_table(path)
    np.testing.assert_array_equal(read_table(path, decimal="comma"), [[1.234, 1.5], [2.345, 2.5]])


def zipped(name, content):
    def write(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(name, content)

    return written(write)


def npy_header(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    return written(lambda file: np.lib.format.write_array_header_1_0(file, header))


def parquet(column):
    return written(lambda file: pq.write_table(pa.table({"a": column}), file, store_schema=False))


TOO_LARGE = {
    "text": lambda: b"1,2\n" * 300_000,
    "gzip": lambda: gzip.compress(b"1,2\n" * 10**6),
    "gzip with a small last member": lambda: gzip.compress(b"1,2\n" * 10**6) + gzip.compress(b"1,2\n"),
    "short lines": lambda: gzip.compress(b"1,2\n" * 240_000),
    "empty lines": lambda: (b"1," * 5000 + b"1\n") * 3 + b"\n" * 5000,
    "xlsx": lambda: zipped("xl/workbook.xml", b" " * 2 * 10**6),
    "sparse sheet": lambda: workbook(data=[{1: 1, 16_000: 2}] * 100),
    "npy": lambda: npy_header((10**9, 10**3)),
    "parquet": lambda: parquet(np.zeros(10**6)),
    "parquet of repeated text": lambda: parquet(pa.DictionaryArray.from_arrays([0] * 1000, ["x" * 10**4])),
}


@pytest.mark.parametrize("make", TOO_LARGE.values(), ids=TOO_LARGE)
def test_the_limit_holds_after_unpacking(save, make):
    with pytest.raises(DataError, match="limit of 1,000,000 bytes"):
        describe(save(make()), max_bytes=10**6)


@pytest.mark.parametrize(
    "make",
    [
        lambda: gzip.compress(b"1,2\n" * 5 * 10**6, 1),
        lambda: gzip.compress(b"1,2\r" * 5 * 10**6, 1),
        lambda: npy_header((10**7, 2)),
        lambda: parquet(np.zeros(10**7, np.int8)),
        lambda: parquet(pa.DictionaryArray.from_arrays([0] * 10**4, ["x" * 10**4])),
    ],
    ids=["lines", "lines read cell by cell", "npy", "parquet", "parquet of repeated text"],
)
def test_what_would_not_fit_in_memory_is_refused(save, monkeypatch, make):
    monkeypatch.setattr(limits, "available_memory", lambda: 10**8)
    with pytest.raises(DataError, match="MB of memory"):
        describe(save(make()))


def test_a_strict_workbook_is_named(save):
    def write(file):
        with zipfile.ZipFile(io.BytesIO(FILES["xlsx"])) as source, zipfile.ZipFile(file, "w") as strict:
            for name in source.namelist():
                content = source.read(name)
                for part in (b"spreadsheetml/%smain", b"officeDocument/%srelationships"):
                    usual = b"schemas.openxmlformats.org/" + part % b"2006/"
                    content = content.replace(usual, b"purl.oclc.org/ooxml/" + part % b"")
                strict.writestr(name, content)

    with pytest.raises(DataError, match=r"Strict Open XML\. Save it as an ordinary Excel workbook"):
        read_table(save(written(write)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (written(lambda file: np.save(file, np.array([{}, {}]))), "type object"),
        (written(lambda file: np.save(file, np.zeros((2, 2, 2)))), r"shape \(2, 2, 2\)"),
        (npy_header((1000, 10)), "cut short"),
        (pickle.dumps(FRAME), "a pickle"),
        (zipped("table.csv", "a,b\n1,2\n"), "Unpack it"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "xls workbook"),
        (FILES["text+gzip"][:-10], "gzip"),
        (bytes(range(256)), "`encoding`"),
        (b"1," * 200_001, "limit is 200,000"),
    ],
    ids=range(9),
)
def test_unreadable_files(save, content, message):
    with pytest.raises(DataError, match=message):
        describe(save(content))


def test_messages_do_not_show_the_path(tmp_path):
    for path in (tmp_path / "absent", tmp_path):
        with pytest.raises(DataError, match="cannot be opened") as caught:
            describe(path)
        assert tmp_path.name not in str(caught.value)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kind", FILES)
def test_damaged_files_load_or_raise_data_errors(save, kind):
    random, refused = np.random.default_rng(0), 0
    for trial in range(60):
        content = np.frombuffer(FILES[kind], np.uint8).copy()
        content[random.integers(len(content), size=2)] = random.choice(list(b'\0\n",.-e9\xff'), 2)
        path = save(content[: random.integers(len(content)) if trial % 4 == 0 else None].tobytes())
        try:
            assert np.isfinite(load_dataset(path, ReadOptions(transpose=trial % 3 == 0)).rows).all()
        except DataError as error:
            assert path.parent.name not in str(error)
            refused += 1
    assert refused
