from itertools import product

import numpy as np
import pytest

from covstab.measures import selection

GRAPHS = np.random.default_rng(0).random((7, 10)) < np.linspace(0, 1, 10)


def test_instability_is_how_often_two_graphs_disagree():
    disagreements = [np.mean(one != other) for one, other in product(GRAPHS, repeat=2)]
    assert selection.instability(GRAPHS.mean(axis=0)) == pytest.approx(np.mean(disagreements))


def test_overlap_is_the_total_intersection_over_the_total_union():
    whole, sets = {2, 5, 8, 9}, [set(np.flatnonzero(graph)) for graph in GRAPHS]
    expected = sum(len(each & whole) for each in sets) / sum(len(each | whole) for each in sets)
    assert selection.overlap(GRAPHS.mean(axis=0), np.isin(range(10), list(whole))) == pytest.approx(expected)


def test_stars_stops_before_the_first_unstable_graph():
    assert selection.stars(np.array([0.0, 0.04, 0.06, 0.03])) == 1
    assert selection.stars(np.array([0.2, 0.3])) == 0
