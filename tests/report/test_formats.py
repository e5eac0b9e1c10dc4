import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covstab.report.formats import bracket, exact_percent, rounded, spread, with_error
from covstab.text import listed


@pytest.mark.parametrize(
    ("value", "se", "text"),
    [
        (0.123456, 0.0041, "0.1235 ± 0.0041"),
        (-15.48141, 0.012, "-15.481 ± 0.012"),
        (0.0025834, 4.8e-5, "0.002583 ± 0.000048"),
        (8.41e-5, 9.9e-6, "8.41e-05 ± 9.9e-06"),
        (123456.7, 890.0, "123,457 ± 890"),
        (0.0, 0.0, "0"),
        (2.5, math.nan, "2.50"),
        (math.nan, math.nan, ""),
    ],
)
def test_digits_follow_the_standard_error(value, se, text):
    assert with_error(value, se) == text


def test_a_bracket_gives_both_ends_unless_they_agree():
    assert bracket(0.0034, 0.0001, 0.058, 0.0009) == "0.00340 to 0.0580"
    assert bracket(0.0575, 0.0009, 0.058, 0.0009) == "0.05800 ± 0.00090"
    assert bracket(0.5, math.nan, 0.9, math.nan) == "0.500 to 0.900"
    assert bracket(0.5, 0.1, math.nan, math.nan) == "at least 0.500"


@given(st.floats(-1e200, 1e200))
def test_a_number_reads_back_to_three_digits(value):
    assert float(rounded(value).replace(",", "")) == pytest.approx(value, rel=5.1e-3, abs=1e-300)


@given(st.floats(1e-300, 1))
def test_a_level_is_never_rounded_away(level):
    assert float(exact_percent(level).removesuffix("%")) == pytest.approx(100 * level, rel=1e-9, abs=0)


def test_lists_read_as_prose():
    expected = ["a", "a and b", "a, b and c", "a, b, c and 3 more"]
    assert [listed("abcdef"[:count]) for count in (1, 2, 3, 6)] == expected


@given(st.integers(1, 200), st.integers(0, 20))
def test_spread_keeps_order_and_the_last(count, most):
    kept = spread(range(count), most)
    assert kept == sorted(set(kept))
    assert len(kept) == min(count, most)
    assert kept[-1:] == [count - 1][:most]
