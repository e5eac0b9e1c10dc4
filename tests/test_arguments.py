import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covstab.arguments import order_by_name
from covstab.errors import InputError


@given(st.permutations("abcde"), st.permutations("abcde"))
def test_the_order_puts_any_arrangement_right(given, wanted):
    assert np.array(given)[order_by_name(given, wanted, "x", "y")].tolist() == wanted


@pytest.mark.parametrize(("given", "wanted"), [(None, "ab"), ("ab", None), ([0, 1], "ab"), ("aa", "aa")])
def test_things_with_no_names_or_the_same_list_stay_in_place(given, wanted):
    assert order_by_name(given, wanted, "x", "y") == slice(None)


@pytest.mark.parametrize(
    ("given", "wanted", "message"),
    [
        ("caz", "abc", "only x has z; only y has b"),
        ("a", "ab", "but only y has b"),
        ("aab", "aba", "x repeats a"),
    ],
)
def test_names_that_do_not_match_are_refused(given, wanted, message):
    with pytest.raises(InputError, match=message):
        order_by_name(given, wanted, "x", "y")
