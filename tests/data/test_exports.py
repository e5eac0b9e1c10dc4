"""Synthetic files, laid out as users' tools export them. `expected.json` has the right reading of each."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from covstab import DataError
from covstab.data import ReadOptions, load_dataset

EXPORTS = Path(__file__).parent / "exports"
EXPECTED = json.loads((EXPORTS / "expected.json").read_text())

# The refusal, and the options that it names.
REFUSED = {
    "likert_codes_8_9.csv": ("Add 8 and 9 to `missing`", {"missing": [8, 9]}),
    "likert_codes_98_99.csv": ("Add 98 and 99 to `missing`", {"missing": [98, 99]}),
    "cbioportal_gene_panel.txt": ("Set `transpose`", {"transpose": True}),
}
LEFT_OUT = {
    "star_counts_summary_rows.tsv": {"N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"},
    "deseq2_results_with_counts.csv": {"baseMean", "log2FoldChange", "lfcSE", "stat", "pvalue", "padj"},
    "qualtrics_three_header_rows.csv": {"Status", "Progress", "Duration (in seconds)", "Finished"},
}


def check(dataset, expected):
    assert list(dataset.rows.shape) == expected["shape"]
    assert list(dataset.names[:3]) == expected["names"]
    np.testing.assert_allclose(dataset.rows[0, :3], expected["first_row"], rtol=1e-9)
    np.testing.assert_allclose(dataset.rows.var(axis=0).sum(), expected["trace"], rtol=1e-9)


@pytest.mark.parametrize("name", sorted(set(EXPECTED) - {"pence_pounds_100x.csv", "likert_as_words.csv"}))
def test_the_right_reading(name):
    options = EXPECTED[name]["options"]
    if name in REFUSED:
        message, fix = REFUSED[name]
        with pytest.raises(DataError, match=message):
            load_dataset(EXPORTS / name, ReadOptions(**options))
        options = options | fix
    dataset = load_dataset(EXPORTS / name, ReadOptions(**options))
    check(dataset, EXPECTED[name])
    reported = {column for finding in dataset.summary.findings for column in finding.columns}
    assert LEFT_OUT.get(name, set()) <= reported


def test_pence_among_pounds():
    path, prices = EXPORTS / "pence_pounds_100x.csv", ReadOptions(values="prices")
    with pytest.raises(DataError, match=r"100-fold in BRVO\.L.*add BRVO\.L to `exclude`"):
        load_dataset(path, prices)
    assert load_dataset(path, ReadOptions(values="prices", exclude=["BRVO.L"])).rows.shape == (119, 3)
    frame = pd.read_csv(path, index_col=0)
    frame.loc[frame["BRVO.L"] < 20, "BRVO.L"] *= 100
    repaired = load_dataset(frame, prices)
    np.testing.assert_allclose(repaired.rows.var(axis=0).sum(), EXPECTED[path.name]["trace"], rtol=1e-2)


def test_answers_in_words():
    for origin in (EXPORTS / "likert_as_words.csv", pd.read_csv(EXPORTS / "likert_as_words.csv")):
        with pytest.raises(DataError, match="export them as numbers"):
            load_dataset(origin)


@pytest.mark.parametrize(
    ("name", "reading"),
    [
        ("yfinance_three_header_rows.csv", {"header": [0, 1], "index_col": 0}),
        ("long_form_prices.csv", {"index_col": [0, 1]}),
        ("bloomberg_date_column_per_ticker.csv", {}),
        ("two_time_zones_alternate_rows.csv", {"index_col": 0, "parse_dates": True}),
        ("qualtrics_three_header_rows.csv", {"skiprows": [1, 2]}),
    ],
)
def test_as_pandas_holds_them(save, name, reading):
    frame = pd.read_csv(EXPORTS / name, **reading)
    for origin in (frame, save(frame.to_parquet())):
        check(load_dataset(origin, ReadOptions(**EXPECTED[name]["options"])), EXPECTED[name])


def test_a_gct_file_is_held_to_its_counts(save):
    text = (EXPORTS / "gct_1_3_numeric_metadata.gct").read_text()
    with pytest.raises(DataError, match="Set `transpose`"):
        load_dataset(save(text))
    with pytest.raises(DataError, match="counts 40 rows and 24 columns of data, but there are 39 and"):
        load_dataset(save("".join(text.splitlines(True)[:-1])), ReadOptions(transpose=True))
    numbered = (
        text.replace("\tsymbol\t", "\tscore\t").replace("\tsymG", "\t0.5\tG").replace("\tna\t", "\tna\tna\t")
    )
    numbered = numbered.replace("24\t1\t3", "24\t2\t3").replace("\tscore\t", "\tscore\tsymbol\t")
    check(load_dataset(save(numbered), ReadOptions(transpose=True)), EXPECTED["gct_1_3_numeric_metadata.gct"])
