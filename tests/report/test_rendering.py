import subprocess
import sys
import warnings
from pathlib import Path
from xml.etree import ElementTree

import matplotlib as mpl
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import covstab
from covstab.report.contents import Contents
from covstab.report.figures import draw_chart
from covstab.report.figures.catalogue import FIGURE_NAMES
from covstab.report.figures.chart import MOST_PANELS
from covstab.report.figures.draw_network import arrange
from covstab.report.page import make_notebook_view
from tests.report.studies import BAD_CELLS, CHAIN, HOSTILE, edited, hostile, study, sweep

ALL_FAIL = {"sample_sizes": [2, 3], "estimators": ["sample", {"kind": "glasso", "lam": 0}]}
ODD_STUDIES = {
    "nothing swept": ({}, ["risk"]),
    "one replicate": (
        {
            "replications": 1,
            "sample_sizes": [20, 40],
            "contaminations": [BAD_CELLS],
            "statistics": ["precision"],
        },
        ["risk", "risk-n", "risk-level", "distance"],
    ),
    "all failed": (
        ALL_FAIL | {"contaminations": [BAD_CELLS], "statistics": ["precision"]},
        ["risk", "risk-n", "risk-level", "distance"],
    ),
    "no losses": ({"losses": [], "contaminations": [BAD_CELLS | {"levels": 0.1}]}, ["movement", "distance"]),
    "no distance exists": (
        ALL_FAIL | {"losses": [], "contaminations": [BAD_CELLS], "statistics": ["precision"]},
        ["movement", "distance"],
    ),
    "a loss that does not rank": (
        {"losses": ["top_eigenvalue_error"], "contaminations": [BAD_CELLS], "statistics": []},
        ["risk", "risk-level"],
    ),
    "nothing contaminated": ({"losses": [], "statistics": ["covariance"]}, []),
    "level 0 alone": ({"contaminations": [BAD_CELLS | {"levels": 0}]}, ["risk"]),
    "one variable": ({"models": [{"kind": "normal", "dim": 1}], "edges": True}, ["risk"]),
    "graphs alone": (
        {"losses": [], "edges": True, "estimators": [{"kind": "mtp2", "lam": [0, 0.1, 0.2]}]},
        ["network", "overlap-lam"],
    ),
    "empty graphs": ({"edges": True, "estimators": [{"kind": "glasso", "lam": 9}]}, ["risk", "network"]),
    "failed graphs": (
        {"sample_sizes": 1, "edges": True, "estimators": [{"kind": "mtp2", "lam": [0, 0.1]}, "sample"]},
        ["risk", "network"],
    ),
    "no graphs": ({"edges": True, "estimators": ["sample"]}, ["risk", "network"]),
    "the edge test alone": ({"edges": True, "losses": [], "estimators": ["sample"]}, ["network"]),
    "one estimator over dim": (
        {"models": [CHAIN | {"dim": [3, 6]}], "sample_sizes": [20, 40], "estimators": ["sample"]},
        ["risk", "risk-n", "risk-dim"],
    ),
}


def texts(svg):
    return ["".join(each.itertext()) for each in ElementTree.fromstring(svg).iterfind(".//{*}text")]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("fields", "figures"), ODD_STUDIES.values(), ids=ODD_STUDIES)
def test_any_study_has_a_report(fields, figures):
    result = study(**{"replications": 4, "losses": ["stein"]} | fields)
    assert [name for name in result.files() if name.endswith(".svg")] == [f"{name}.svg" for name in figures]
    page = result.render("report.html").decode()
    assert page.count("<figure") == len(figures)
    assert set(figures) <= set(FIGURE_NAMES)
    assert all(texts(result.render(f"{name}.svg")) for name in figures)
    assert "nan" not in (page + result.summary()).lower().replace("<", " ").replace(">", " ").split()


def test_figures_show_the_tables_numbers_on_labelled_axes():
    figures = sweep().plot()
    assert all(axes.get_xlabel() for each in figures.values() for axes in each.axes)
    risk = sweep().risk.query("level == 0 and estimator == 'sample' and loss == 'symmetrized_stein'")
    np.testing.assert_allclose(figures["risk-n"].axes[0].lines[0].get_xydata(), risk[["n", "mean"]])
    rows = sweep().stability.query("n == 30 and estimator == 'sample'")
    np.testing.assert_allclose(
        figures["distance"].axes[0].lines[0].get_xydata(), rows[["input_distance", "distance"]]
    )
    np.testing.assert_allclose(figures["distance"].axes[0].lines[1].get_ydata(), rows["lower"])
    assert figures["distance"]._repr_svg_().startswith("<svg")


def test_saving_draws_each_figure_once(tmp_path, monkeypatch):
    drawn, draw = [], draw_chart.draw_chart
    monkeypatch.setattr(draw_chart, "draw_chart", lambda name, chart: drawn.append(name) or draw(name, chart))
    edited(sweep()).save(tmp_path)
    assert len(drawn) == len(set(drawn)) == len(list(tmp_path.glob("*.svg"))) == 4


def test_the_users_settings_neither_matter_nor_change():
    usual = sweep().render("risk-n.svg")
    with mpl.rc_context({"text.usetex": True, "font.size": 30, "axes.facecolor": "black"}):
        before, filters = dict(mpl.rcParams), list(warnings.filters)
        assert edited(sweep()).render("risk-n.svg") == usual
        assert dict(mpl.rcParams) == before
        assert warnings.filters == filters


def test_matplotlib_is_imported_only_to_draw(tmp_path):
    (tmp_path / "result.zip").write_bytes(sweep().to_bytes())
    script = (
        "import sys, covstab; result = covstab.Result.load(sys.argv[1]); result.files(); result.summary();"
        "assert 'matplotlib' not in sys.modules; result.render('risk-n.svg');"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


@pytest.mark.filterwarnings("error")
def test_users_text_stays_text():
    for name in ("risk-n.svg", "risk.svg"):
        assert {*HOSTILE[:3], "bell  [31m red", HOSTILE[4]} <= set(texts(hostile().render(name)))
    assert set(HOSTILE[1:3]) <= set(texts(hostile().render("network.svg")))
    page = hostile().render("report.html").decode() + make_notebook_view(Contents(hostile()))
    assert "<script" not in page
    assert "<b>" not in page
    assert all(line.isprintable() for line in (page + hostile().summary()).split("\n"))


def test_a_huge_sweep_is_capped_and_says_so():
    small = sweep()
    copies = pd.DataFrame({"model": [f"model {place}" for place in range(1700)]})
    tables = {
        name: copies.merge(small.table(name).drop(columns="model"), "cross")
        for name in ("risk", "stability", "ranking", "recommendation", "candidates")
    }
    result = edited(small, **tables)
    page = result.render("report.html").decode()
    assert len(page) < 1_000_000
    assert f"{MOST_PANELS} of 3,400 panels are drawn" in page
    assert "of 61,200 rows, and risk.csv has them all" in page
    assert "It is the choice in all 5,100 settings" in page
    assert len(result.summary().splitlines()) <= 37


def test_the_summary_fits_a_terminal_whatever_the_names():
    findings = [{"kind": "skew", "message": "A long warning. " * 100}] * 9
    data = [hostile().data[0] | {"findings": findings}]
    for result in hostile(), edited(hostile(), {"data": data, "missing_cells": ["a cell " * 50] * 9}):
        lines = result.summary().splitlines()
        assert len(lines) <= 37
        assert max(map(len, lines)) <= 100
        assert any(line.startswith("How sure") for line in lines)


@pytest.mark.parametrize(
    ("file", "figures"),
    [
        ("results/result_format_1.zip", ["network", "risk", "risk-n", "distance"]),
        ("report/assessment_format_1.zip", ["network", "risk", "distance", "risk-lam", "overlap-lam"]),
    ],
)
def test_a_result_of_format_1_has_the_figures_that_it_had(file, figures):
    result = covstab.Result.load(Path(__file__).parents[1] / file)
    assert all(texts(result.render(f"{name}.svg")) for name in figures)
    assert "First on clean data" in result.summary()
    assert ("An earlier covstab made this" in result.render("report.html").decode()) == bool(result.data)


def test_a_layout_keeps_neighbours_close_and_components_apart():
    graph = nx.Graph((node, node + 1, {"weight": 0.3}) for node in range(39) if node % 5 != 4)
    places = arrange(graph)
    gaps = np.linalg.norm(places[:, None] - places, axis=-1)
    neighbours = nx.to_numpy_array(graph) > 0
    assert gaps[neighbours].max() < gaps[~neighbours].mean() / 2
    assert (gaps + np.eye(40)).min() > 0.02
