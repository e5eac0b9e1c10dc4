import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covstab.report.names import EstimatorNames
from covstab.report.words import LONGEST_NAME, measured, number, spread
from covstab.text import listed


@pytest.mark.parametrize(
    ("value", "se", "text"),
    [
        (0.123456, 0.0041, "0.1235 ± 0.0041"),
        (-15.48141, 0.012, "-15.481 ± 0.012"),
        (8.41e-5, 9.9e-6, "8.41e-05 ± 9.9e-06"),
        (123456.7, 890.0, "123,457 ± 890"),
        (0.0, 0.0, "0"),
        (2.5, math.nan, "2.50"),
        (math.nan, math.nan, ""),
    ],
)
def test_digits_follow_the_standard_error(value, se, text):
    assert measured(value, se) == text


@given(st.floats(-1e200, 1e200))
def test_a_number_reads_back_to_three_digits(value):
    assert float(number(value).replace(",", "")) == pytest.approx(value, rel=5.1e-3, abs=1e-300)


def test_lists_read_as_prose():
    assert [listed("abcdef"[:count]) for count in (1, 2, 3, 6)] == [
        "a",
        "a and b",
        "a, b and c",
        "a, b, c and 3 more",
    ]


@given(st.integers(1, 200), st.integers(0, 20))
def test_spread_keeps_order_and_the_last(count, most):
    kept = spread(range(count), most)
    assert kept == sorted(set(kept))
    assert len(kept) == min(count, most)
    assert kept[-1:] == [count - 1][:most]


def test_switches_that_all_share_are_said_once():
    label = "glasso(lam={}, standardize=true, {}penalize_diagonal=false)".format
    names = EstimatorNames([label(lam, rank) for rank in ("", 'scatter="rank", ') for lam in (0.1, 0.2)])
    assert names.paths == {
        "glasso": ["glasso(lam=0.1)", "glasso(lam=0.2)"],
        "glasso(rank)": ["glasso(lam=0.1, rank)", "glasso(lam=0.2, rank)"],
    }
    assert "Every glasso has standardize=true and penalize_diagonal=false." in names.note
    assert names.twin("glasso(lam=0.2, rank)") == "glasso(lam=0.2)"


def test_a_switch_that_tells_two_apart_is_kept():
    labels = ["glasso(lam=0.1)", "glasso(lam=0.1, standardize=true)"]
    names = EstimatorNames(labels)
    assert list(names.short.values()) == ["glasso(lam=0.1)", "glasso(lam=0.1, std)"]
    assert names.note == '"std" is short for standardize=true.'


@given(
    st.lists(
        st.text(min_size=1) | st.sampled_from(["a\n", "a\t", "a  #2", "x" * 200, "x" * 199]), unique=True
    )
)
def test_names_stay_distinct_short_and_printable(labels):
    names = list(EstimatorNames(labels).short.values())
    assert len(set(names)) == len(labels)
    assert all(name.isprintable() and len(name) <= LONGEST_NAME + 4 for name in names)
