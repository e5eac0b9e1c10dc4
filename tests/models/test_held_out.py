from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covstab.models.inputs import Table
from covstab.models.kinds import AnyModel
from covstab.models.streams import Streams
from tests.examples import build


def splits(entry, total, n, requested=100):
    """The numbers of the fitted and of the scored rows of each replicate, and the sample."""
    tables = {"rows": Table(np.arange(float(total))[:, None], ("t",))}
    model = build(AnyModel, entry | {"data": {"id": "rows"}})
    count = model.replications(tables, n, requested)
    sample = model.build(1, tables).draw(Streams("test", range(count)), n)
    return sample.rows[..., 0].astype(int), sample.held_out().rows[..., 0].astype(int), sample


ENTRIES = [
    {"kind": "folds"},
    {"kind": "walk_forward", "hold": 7},
    {"kind": "holdout", "test_rows": 7, "blocks": True},
    {"kind": "holdout", "test_rows": 7, "blocks": False},
]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from(ENTRIES), st.integers(1, 60), st.integers(2, 60))
def test_held_out_rows_are_never_fitted_and_their_groups_add_up(entry, n, others):
    fitted, scored, sample = splits(entry, n + others, n, requested=12)
    assert fitted.shape[1] == n
    for own, new in zip(fitted, scored, strict=True):
        assert len({*own, *new}) == n + len(new)
        if entry["kind"] == "walk_forward" or entry.get("blocks"):
            assert (np.diff([*own, *new]) == 1).all()
    assert np.allclose(sample.shares.sum(axis=2), 1)
    assert np.allclose(sample.by_group(scored**2.0).sum(axis=1), (scored**2).mean(axis=1))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(1, 80), st.integers(2, 80))
def test_one_pass_of_folds_scores_every_row(n, others):
    _, scored, _ = splits({"kind": "folds"}, n + others, n, requested=1)
    assert set(scored.ravel()) == set(range(n + others))


def test_all_the_passes_hold_out_every_pair_of_groups_once():
    _, scored, sample = splits({"kind": "folds"}, 100, 80, requested=10_000)
    pairs = [tuple(np.flatnonzero(shares)) for shares in sample.shares[:, 0]]
    assert sorted(pairs) == list(combinations(range(10), 2))
    assert (np.bincount(scored.ravel()) == 9).all()


@pytest.mark.parametrize(("total", "windows", "held"), [(100, 5, 12), (99, 4, 12), (45, 1, 5)])
def test_a_walk_has_one_replicate_for_each_whole_period(total, windows, held):
    _, scored, _ = splits({"kind": "walk_forward", "hold": 12}, total, 40)
    assert scored.ravel().tolist() == list(range(40, 40 + windows * held))


def test_random_splits_fit_each_row_equally_often():
    fitted, _, _ = splits({"kind": "holdout"}, 47, 15, requested=3000)
    assert np.allclose(np.bincount(fitted.ravel()) / 3000, 15 / 47, atol=0.04)
