from hypothesis import given
from hypothesis import strategies as st

from covstab.report.names import LONGEST_NAME, Names


def names(**components):
    return Names({"estimators": {}, "losses": {}, "statistics": {}, "contaminations": {}} | components)


def test_words_come_from_the_parameters_and_not_from_the_label():
    estimators = {
        "mtp2": {"kind": "glasso", "lam": "cv", "scatter": "rank"},
        "glasso(lam=9)": {"kind": "plugin"},
        "mine": {"kind": "mtp2", "name": "mine"},
    }
    words = names(estimators=estimators).estimators
    assert list(words.values()) == ["the graphical lasso on ranks (cross-validated)", "glasso(lam=9)", "mine"]
    assert words["not installed"] == "not installed"


def test_only_a_parameter_that_tells_two_apart_is_said():
    glasso = {"kind": "glasso", "lam": 0.1, "penalize_diagonal": True}
    words = names(estimators={"a": glasso | {"standardize": False}, "b": glasso | {"standardize": True}})
    assert words.estimators["a"] == "the graphical lasso (lam 0.1)"
    assert words.estimators["b"] == "the graphical lasso (lam 0.1) (standardize)"


def test_a_scenario_is_in_the_readers_words():
    cells = {"kind": "outlier_cells"}
    words = names(
        contaminations={"a": cells | {"size": 3.0}, "b": cells | {"size": 6.0}, "c": {"kind": "shift"}}
    )
    assert words.scenario("a", 0.02) == "2% of cells wrong (size 3)"
    assert words.scenario("c", 0.5) == "a shift of 0.5"
    assert words.scenario("b", 0) == "clean data"


@given(
    st.lists(
        st.text(min_size=1) | st.sampled_from(["a\n", "a\t", "a  #2", "x" * 200, "x" * 199]), unique=True
    )
)
def test_names_stay_distinct_short_and_printable(labels):
    words = list(names(estimators={label: {"kind": "plugin"} for label in labels}).estimators.values())
    assert len(set(words)) == len(labels)
    assert all(name.isprintable() and len(name) <= LONGEST_NAME + 4 for name in words)
