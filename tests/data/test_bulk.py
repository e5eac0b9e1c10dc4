"""The fast route for large files against the general one."""

from contextlib import nullcontext
from io import BytesIO

import numpy as np
import pandas as pd
import pytest

from covstab import DataError, read_table
from covstab.data import ReadOptions, describe, loading
from covstab.data._parsers import bulk, workbook
from covstab.data._parsers.batches import IrregularError
from covstab.data.notes import Notes

FRAME = pd.DataFrame(
    np.random.default_rng(0).standard_normal((300, 3)).round(4),
    pd.date_range("2020", periods=300, name="date"),
    ["a", "é", "c"],
).mask(np.random.default_rng(1).random((300, 3)) < 0.03)
CLEAN = FRAME.to_csv()
WIDE = pd.DataFrame(np.resize(FRAME, (60, 301)), FRAME.index[:60]).add_prefix("x")


def with_line(line):
    lines = CLEAN.splitlines()
    return "\n".join([*lines[:150], line, *lines[150:]])


FAST = {
    "clean": CLEAN,
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "bom without a header": FRAME.to_csv(header=False, index=False).encode("utf-8-sig"),
    "cp1252": FRAME.assign(note="é").to_csv().encode("cp1252"),
    "decimal commas": FRAME.to_csv(sep=";", decimal=",", na_rep="NA"),
    "quoted": FRAME.to_csv(quoting=1),
    "title and footer": f"Title\n\n{CLEAN}Total,1,2,3\n\nSource: us\n",
    "separator at each end": CLEAN.replace("\n", ",\n"),
    "row names of r": FRAME.reset_index(drop=True).to_csv(sep=" ", index_label=False, na_rep="NA"),
    "percentages": FRAME.assign(c="5%").to_csv(),
    "empty line": with_line(""),
    "separators only": with_line(",,,"),
    "grouped number": with_line('2019-01-01,"1,234.5",2,3'),
    "every number in percent": (100 * FRAME).map("{:.2f}%".format, na_action="ignore").to_csv(),
    "every other line empty": FRAME.to_csv(index=False, na_rep="NA").replace("\n", "\r\n\r\n"),
    "no last line end": CLEAN.strip(),
    "aligned": FRAME.to_string(index=False),
    "long labels in digits": FRAME.set_axis(pd.Index(10**12 + np.arange(300), name="id")).to_csv(),
    "labels with zeros": FRAME.set_axis(pd.Index([f"{j:04}" for j in range(300)], name="id")).to_csv(),
    "wide": WIDE.to_csv(na_rep="NA"),
    "wide, without labels": WIDE.to_csv(index=False, sep=";", decimal=","),
    "wide, with commas in labels": WIDE.set_axis([f"a, {j}" for j in range(60)]).to_csv(),
    "gct": "#1.2\n300\t2\n" + FRAME.rename(columns={"a": "Description"}).to_csv(sep="\t"),
}
GENERAL = {
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252 only in the middle": with_line("été,,,").replace("é,c", "b,c").encode("cp1252"),
    "repeated header": with_line("date,a,é,c"),
    "word": with_line("2019-01-01,1,oops,3"),
    "bad date": with_line("2019-02-30,1,2,3"),
    "short line": with_line("2019-01-01,1"),
    "wide, with a short line": WIDE[:30].to_csv() + "2019-01-01,1\n" + WIDE[30:].to_csv(header=False),
    "second table": with_line("\nMore\ndate,x,y,z"),
}


def outcome(path):
    try:
        return (
            read_table(path).to_csv(),
            describe(path),
            list(loading._examine(path, ReadOptions(), 10**9).labels),
        )
    except DataError as error:
        return str(error)


@pytest.mark.parametrize("name", FAST | GENERAL)
def test_both_routes_agree(save, monkeypatch, name):
    path = save((FAST | GENERAL)[name])
    general = outcome(path)
    monkeypatch.setattr(bulk, "END_BYTES", 500)
    monkeypatch.setattr(bulk, "BATCH_BYTES", 8000)
    with nullcontext() if name in FAST else pytest.raises(IrregularError):
        bulk.read_bulk(BytesIO(path.read_bytes()), ReadOptions(), 10**9, Notes())
    assert outcome(path) == general


def test_a_large_file_of_prices(save):
    prices = np.random.default_rng(2).integers(-3, 4, (30_000, 20)).cumsum(axis=0) + 10_000
    text = "\n".join(
        [",".join(f"x{j}" for j in range(20)), *(",".join(map(str, row)) for row in prices.tolist())]
    )
    np.testing.assert_array_equal(read_table(save(text), values="prices"), prices[1:] / prices[:-1] - 1)


def test_a_large_sheet_takes_the_same_route(save, monkeypatch):
    file = BytesIO()
    FRAME.assign(note="two\nlines").to_excel(file, startrow=2, startcol=1)
    path = save(file.getvalue())
    general = read_table(path)
    monkeypatch.setattr(bulk, "END_BYTES", 500)
    monkeypatch.delattr(workbook, "find_table")
    pd.testing.assert_frame_equal(read_table(path), general)
    np.testing.assert_array_equal(general, FRAME)


def test_a_file_too_large_to_read_cell_by_cell_is_refused_with_its_cause(save):
    half = "1.5,2.5\n" * 300_000
    with pytest.raises(DataError, match=r"line 300,001, 'oops'.*cell by cell"):
        describe(save(f"{half}1.5,oops\n{half}"), max_bytes=10**7)
