import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from covstab import DataError, read_table


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,234.5", 1234.5),
        ("$1,234", 1234),
        ("-$5.50", -5.5),
        ("(12.5)", -12.5),
        ("12.5 %", 0.125),
        ("+3", 3),
        ("1E-3", 0.001),
        ("1'234.5", 1234.5),
        ("1\N{NO-BREAK SPACE}234.5", 1234.5),
        ("\N{MINUS SIGN}2", -2),
        ("\N{FULLWIDTH DIGIT SEVEN}", 7),
        *((mark, np.nan) for mark in ("", " ", "NA", "n/a", "NaN", "null", ".", "-", "#N/A", "#DIV/0!")),
    ],
)
def test_spellings(save, cell, value):
    frame = read_table(save(f"a\tb\n0.5\t1\n{cell}\t2\n0.25\t3\n"))
    np.testing.assert_array_equal(frame["a"], [0.5, value, 0.25])


def test_grouping_with_a_decimal_comma(save):
    frame = read_table(save("a;b\n1.234,5;1.000\n0,5 €;2.000\n"))
    np.testing.assert_array_equal(frame, [[1234.5, 1000], [0.5, 2000]])


@pytest.mark.parametrize(
    ("text", "point", "comma"), [("a;b\n1.234;2\n3;4\n", 1.234, 1234), ('a,b\n"1,234",2\n3,4\n', 1234, 1.234)]
)
def test_three_digits_after_the_mark_are_ambiguous(save, text, point, comma):
    with pytest.raises(DataError, match="`decimal`"):
        read_table(save(text))
    assert read_table(save(text), decimal="point").iloc[0, 0] == point
    assert read_table(save(text), decimal="comma").iloc[0, 0] == comma


def test_two_decimal_marks_are_refused(save):
    with pytest.raises(DataError, match=r"line 4, column 'a', '1,5'.*`decimal`"):
        read_table(save("a;b\n0.5;2.5\n0.25;4.5\n1,5;6.5\n"))


def test_further_marks_of_a_gap(save):
    path = save("a,b\nn.d.,1\nn.d.,-99.990\n2,3\nn.d.,4\n")
    with pytest.raises(DataError, match=r"'n\.d\.'.*`missing`"):
        read_table(path)
    assert read_table(path, missing=["N.D.", -99.99]).count().tolist() == [1, 3]


@given(
    values=arrays(float, st.tuples(st.integers(2, 6), st.integers(2, 5)), elements=st.floats(-1e300, 1e300)),
    style=st.sampled_from([(",", "."), ("\t", "."), (";", ","), ("\t", ","), (" ", "."), (",", ",")]),
    index=st.booleans(),
)
def test_what_pandas_writes_is_read_exactly(tmp_path_factory, values, style, index):
    path = tmp_path_factory.getbasetemp() / "written"
    frame = pd.DataFrame(values).add_prefix("x").rename_axis("row")
    frame.iloc[0, 0] = 0.5
    frame.to_csv(path, sep=style[0], decimal=style[1], index=index)
    np.testing.assert_array_equal(read_table(path), frame)
