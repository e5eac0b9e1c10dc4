"""The fast route for large files against the general one."""

import numpy as np
import pandas as pd
import pytest

from covstab import DataError, read_table
from covstab.data import ReadOptions, describe
from covstab.data._parsers import bulk
from covstab.data.notes import Notes

FRAME = pd.DataFrame(
    np.random.default_rng(0).standard_normal((300, 3)).round(4),
    pd.date_range("2020", periods=300, name="date"),
    ["a", "é", "c"],
).mask(np.random.default_rng(1).random((300, 3)) < 0.03)
CLEAN = FRAME.to_csv()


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
}
GENERAL = {
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252 only in the middle": with_line("été,,,").replace("é,c", "b,c").encode("cp1252"),
    "separators only": with_line(",,,"),
    "repeated header": with_line("date,a,é,c"),
    "grouped number": with_line('2019-01-01,"1,234.5",2,3'),
    "word": with_line("2019-01-01,1,oops,3"),
    "short line": with_line("2019-01-01,1"),
    "second table": with_line("\nMore\ndate,x,y,z"),
}


def outcome(path):
    try:
        return read_table(path).to_csv(), describe(path)
    except DataError as error:
        return str(error)


@pytest.mark.parametrize("name", FAST | GENERAL)
def test_both_routes_agree(save, monkeypatch, name):
    path = save((FAST | GENERAL)[name])
    general = outcome(path)
    monkeypatch.setattr(bulk, "END_BYTES", 500)
    assert (bulk.read_bulk(path.read_bytes(), ReadOptions(), 10**9, Notes()) is not None) == (name in FAST)
    assert outcome(path) == general


def test_a_large_file_of_prices(save):
    prices = np.random.default_rng(2).integers(-3, 4, (30_000, 20)).cumsum(axis=0) + 10_000
    text = "\n".join(
        [",".join(f"x{j}" for j in range(20)), *(",".join(map(str, row)) for row in prices.tolist())]
    )
    np.testing.assert_array_equal(read_table(save(text), values="prices"), prices[1:] / prices[:-1] - 1)
