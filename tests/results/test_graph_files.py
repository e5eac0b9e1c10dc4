import json

import networkx
import pandas as pd
import pytest

import covstab
from benchmarks.networks.sources import files

NAMES = ["<b>&amp;", '=A1 "é"', "007", "bell\x07", "alone"]


@pytest.fixture(scope="module")
def result():
    rows, _ = next(files("Gaussian", "chain", 5, 500, 1, seed=0))
    rows[:, 0] *= -1
    rows[:, 4] = rows[::-1, 4]
    models = [{"kind": "bootstrap", "data": pd.DataFrame(rows, columns=NAMES), "name": "file"}]
    spec = {"models": [{"kind": "normal", "dim": 3}, *models], "estimators": ["sample"], "edges": True}
    return covstab.run(spec | {"sample_sizes": [50], "replications": 2}, workers=1)


def test_the_graph_has_every_variable_and_the_trusted_edges(result):
    graph = result.to_networkx()
    assert set(graph) == set(NAMES)
    assert set(map(frozenset, graph.edges)) == {frozenset(NAMES[at : at + 2]) for at in range(3)}
    edge = graph.edges[NAMES[:2]]
    assert edge["weight"] == -edge["partial_correlation"] == pytest.approx(graph.nodes[NAMES[0]]["strength"])


def test_a_model_can_be_chosen(result):
    assert set(result.to_networkx(model="normal")) == {"v1", "v2", "v3"}
    with pytest.raises(covstab.InputError, match="no network with model='other'"):
        result.to_networkx(model="other")


def test_names_stay_text_in_the_files(result):
    graphml = networkx.parse_graphml(result.render("network.graphml"))
    assert set(graphml) == {*NAMES[:3], "bell\\u0007", "alone"}
    assert graphml.edges[NAMES[:2]] == result.to_networkx().edges[NAMES[:2]]
    elements = json.loads(result.render("network.cyjs"))["elements"]
    assert {node["data"]["id"] for node in elements["nodes"]} == set(NAMES)
    assert len(elements["edges"]) == 3
