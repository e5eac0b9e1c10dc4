import numpy as np
import pytest

from covstab import DataError, InputError, read_table
from covstab.data import ReadOptions, load_dataset, load_matrix

GENES = "gene,about,s1,s2\nTP53,suppressor,1,2\nMYC,oncogene,3,4\nEGFR,receptor,5,7\n"


def test_columns_and_exclude(save):
    path = save("a,b,c,d\n1,x1,3,4\n5,6,7,8.5\n9,10,11,12\n")
    assert list(read_table(path, columns=["D", "a"]).columns) == ["d", "a"]
    assert list(read_table(path, exclude=["b"]).columns) == ["a", "c", "d"]
    assert list(read_table(path, index="b").index) == ["x1", "6", "10"]
    with pytest.raises(DataError, match=r"`columns` names 'dd'.*: d\."):
        read_table(path, columns=["dd"])


def test_genes_in_rows(save):
    path = save(GENES)
    with pytest.raises(DataError, match="Set `transpose`"):
        load_dataset(path)
    dataset = load_dataset(path, ReadOptions(transpose=True))
    assert dataset.names == ("TP53", "MYC", "EGFR")
    assert dataset.rows.tolist() == [[1, 3, 5], [2, 4, 7]]
    assert dataset.rows.flags.c_contiguous and dataset.rows.flags.writeable and not dataset.ordered
    assert read_table(path, transpose=True, exclude=["MYC", "s1"]).to_dict() == {
        "TP53": {"s2": 2},
        "EGFR": {"s2": 7},
    }
    assert list(read_table(path, transpose=True, columns=["EGFR"]).columns) == ["EGFR"]


def test_the_loci_of_feature_counts_are_not_samples(save):
    text = "# counts\nGeneid,Chr,Start,End,Strand,Length,s1,s2\nA,1,5,9,+,4,7,8\nB,X,20,29,-,9,1,2\n"
    assert read_table(save(text), transpose=True).to_dict("list") == {"A": [7, 8], "B": [1, 2]}


def test_incomplete_dates_among_the_variables_are_text(save):
    frame = read_table(save("a,last visit,b\n1,2024-01-05,2\n3,,4\n5,2023-01-01,7\n"))
    assert frame.to_dict("list") == {"a": [1, 3, 5], "b": [2, 4, 7]}


def test_dates_across_the_top(save):
    frame = read_table(save("ticker,2024-01-03,2024-01-02\nA,3,2\nB,5,4\n"), transpose=True, values="prices")
    assert frame.to_dict("list") == {"A": [0.5], "B": [0.25]}


def test_logarithms(save):
    path = save("a,b\n0,1\n3,7\n")
    np.testing.assert_allclose(read_table(path, transform="log1p"), np.log([[1, 2], [4, 8]]))
    with pytest.raises(DataError, match=r"\ba\b.*log1p"):
        read_table(path, transform="log")


def test_unknown_options_are_named(save):
    with pytest.raises(InputError, match="sep: "):
        read_table(save(GENES), sep=";")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("4,1,0\n1,3,2\n0,2,5\n", ("v1", "v2", "v3")),
        ("x,y,z\n4,1,0\n1,3,2\n0,2,5\n", ("x", "y", "z")),
        (",x,y,z\nx,4,1,0\ny,1,3,2\nz,0,2,5\n", ("x", "y", "z")),
        (",x,y,z\nz,0,2,5\nx,4,1,0\ny,1,3,2\n", ("x", "y", "z")),
        ("x,4,1,0\ny,1,3,2\nz,0,2,5\n", ("x", "y", "z")),
        (",x,y,z\nx,4,,\ny,1,3,\nz,0,2,5\n", ("x", "y", "z")),
        (",0,1,2\n0,4,1,0\n1,1,3,2\n2,0,2,5\n", ("0", "1", "2")),
        ("0,1,2\n4.0,1.0,0.0\n1.0,3.0,2.0\n0.0,2.0,5.0\n", ("0", "1", "2")),
        ("year,time,total\n4,1,0\n1,3,2\n0,2,5\n", ("year", "time", "total")),
        (",x,y,total\nx,4,1,0\ny,1,3,2\ntotal,0,2,5\n", ("x", "y", "total")),
    ],
)
def test_matrices(save, text, names):
    matrix, found = load_matrix(save(text))
    assert matrix.tolist() == [[4, 1, 0], [1, 3, 2], [0, 2, 5]]
    assert found == names


def test_part_of_a_matrix(save):
    matrix, names = load_matrix(save("x,y,z\n4,1,0\n1,3,2\n0,2,5\n"), ReadOptions(columns=["z", "y"]))
    assert (matrix.tolist(), names) == ([[5, 2], [2, 3]], ("z", "y"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,0\n0,1\n2,2\n", "3 rows and 2 columns"),
        ("x,y\n1,0.5\n0.2,1\n", "not symmetric: for 'x' and 'y' it has 0.5 and 0.2"),
        ("x,y\n1,\n,1\n", "no finite value for 'x' and 'y'"),
    ],
)
def test_bad_matrices(save, text, message):
    with pytest.raises(DataError, match=message):
        load_matrix(save(text))
