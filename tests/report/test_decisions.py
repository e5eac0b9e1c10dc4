import html
import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import covstab
from covstab.report.layout import arrange
from tests.report.studies import chain_rows, edited, findings

GENES = [f"gene{number}" for number in range(8)]


@pytest.fixture(scope="module")
def genes(tmp_path_factory):
    path = tmp_path_factory.mktemp("genes") / "genes.csv"
    rows = chain_rows(GENES, 603)
    rows.iloc[:3, 0] = np.nan
    rows.to_csv(path, index=False)
    return covstab.assess(path, replications=30)


@pytest.fixture(scope="module")
def prices(tmp_path_factory):
    path = tmp_path_factory.mktemp("prices") / "prices.csv"
    returns = chain_rows(list("ABCDE"), 900) * np.geomspace(0.004, 0.03, 5)
    (100 * (1 + returns).cumprod()).set_axis(pd.bdate_range("2020-01-01", periods=900)).to_csv(path)
    return covstab.assess(path, values="prices", replications=30)


def table_after(result, heading):
    page = result.render("report.html").decode()
    body = re.search(rf"<h3>{heading}.*?<tbody>(.*?)</tbody>", page, re.DOTALL)[1]
    return [
        [html.unescape(cell) for cell in re.findall(r"<td.*?>(.*?)</td>", row)]
        for row in body.split("</tr>")[:-1]
    ]


def test_the_trusted_edges_are_those_of_the_true_chain(genes):
    listed = {tuple(row[:2]) for row in table_after(genes, "Trusted edges")}
    assert listed == set(pairwise(GENES))
    assert "7 trusted edges" in findings(genes)
    assert {text.get_text() for text in genes.plot()["network"].axes[0].texts} == set(GENES)


def test_a_path_is_ranked_by_its_best_member(genes):
    rows = {row[0]: row[1] for row in table_after(genes, "Ranking by log_likelihood")}
    paths = {"glasso", "glasso: its lam", "glasso(rank)", "glasso(rank): its lam"}
    assert set(rows) == paths | {"diagonal", "sample", "ledoit_wolf", "mtp2", "mtp2(rank)"}
    ranking = genes.ranking.query("level == 0")
    best = next(label for label in ranking["estimator"] if label.startswith("glasso") and "rank" not in label)
    assert rows["glasso: its lam"] == re.search(r"lam=([^,]+)", best)[1]


def test_each_choice_of_lam_is_given_with_its_flag(genes):
    flagged = genes.selection.assign(grid_end=lambda rows: rows["method"].map({"ebic": "smallest"}))
    text = findings(edited(genes, selection=flagged))
    for choice in genes.selection.itertuples():
        assert f"{choice.method} picks {choice.lam:g} ({choice.edges} edge" in text.lower()
    assert "a better lam may lie beyond: EBIC at the smallest lam." in text


def test_qualifies_the_results_by_the_file(genes):
    assert "Rows dropped for gaps: 3, or 0.5% of all" in findings(genes)
    assert "conditional on it" in findings(genes)


def test_the_rank_scatter_is_called_a_remedy_only_where_it_wins(genes):
    assert "the rank scatter is a remedy" in findings(genes)
    assert "makes no clear difference" in findings(edited(genes, ranking=genes.ranking.assign(rank=1)))
    upside_down = genes.ranking[::-1].assign(rank=lambda rows: 100 - rows["rank"])
    upside_down = upside_down[~upside_down["estimator"].str.contains("glasso")]
    assert "is no remedy" in findings(edited(genes, ranking=upside_down))


def test_says_so_when_no_edge_is_trusted(genes):
    result = edited(genes, edges=genes.edges.assign(trusted=False))
    assert "No edge can be trusted" in findings(result)
    assert table_after(result, "The steadiest edges")


def test_a_portfolio_is_compared_with_equal_weights(prices):
    clean = prices.risk.query("level == 0").groupby(["loss", "estimator"])["mean"].first()
    variances = clean["portfolio_variance"]
    saved = 1 - variances.min() / variances["equal_weight"]
    assert f"has {saved:.0%} less variance than equal weights" in findings(prices)
    assert f"averages {clean['risk_ratio', variances.idxmin()]:.2f} on clean data" in findings(prices)
    assert ["equal_weight", "0", "0"] in table_after(prices, "Movement of portfolio_weights")
    assert "least with equal_weight" not in findings(prices)


def test_the_summary_fits_a_terminal(genes, prices):
    for result in (genes, prices):
        lines = result.summary().splitlines()
        assert max(map(len, lines)) <= 100
        assert len(lines) <= 100


def test_a_layout_keeps_neighbours_close_and_components_apart():
    pairs = np.array([(node, node + 1) for node in range(59) if node % 10 != 9])
    places = arrange(pairs, np.ones(len(pairs)), 60)
    gaps = np.linalg.norm(places[:, None] - places, axis=-1) + 9 * np.eye(60)
    assert gaps.min() > 0.9
    assert gaps[tuple(pairs.T)].max() < 1.1
