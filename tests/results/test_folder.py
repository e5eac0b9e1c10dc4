"""Saving never touches a file that covstab did not write."""

import os
import pickle
import shutil
from pathlib import Path

import pandas as pd
import pytest

import covstab
from covstab.result import claim_result
from covstab.results.files import archive_files
from covstab.results.folder import LEDGER, write_files
from covstab.spec.spec import load_spec
from tests.examples import spec

STORED = Path(__file__).with_name("result_format_1.zip")


@pytest.fixture(scope="module")
def result():
    return covstab.run(spec())


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("name", ["risk.csv", "spec.json", "report.html", "result.zip"])
def test_a_users_file_is_refused_by_name_and_nothing_is_written(result, tmp_path, name):
    (tmp_path / name).write_text("mine")
    for attempt in lambda: claim_result(tmp_path, load_spec(spec())), lambda: result.save(tmp_path):
        with pytest.raises(covstab.InputError, match=name):
            attempt()
    assert contents(tmp_path) == {name: b"mine"}


def test_a_file_that_the_user_has_changed_is_neither_replaced_nor_removed(tmp_path):
    write_files(tmp_path, {"edges.csv": b"ours", "risk.csv": b"ours"})
    (tmp_path / "edges.csv").write_text("annotated")
    with pytest.raises(covstab.InputError, match=r"edges\.csv"):
        write_files(tmp_path, {"edges.csv": b"new"})
    write_files(tmp_path, {"other.csv": b"new"})
    assert set(contents(tmp_path)) == {"edges.csv", "other.csv", LEDGER}
    assert (tmp_path / "edges.csv").read_text() == "annotated"


def test_a_link_is_never_written_through(tmp_path):
    (tmp_path / "risk.csv").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(covstab.InputError):
        write_files(tmp_path, {"risk.csv": b"ours"})
    assert not (tmp_path / "elsewhere").exists()


def test_a_default_folder_is_kept_for_one_input_and_a_named_one_is_not(result, tmp_path):
    result.save(tmp_path, origin="a/study.yaml")
    result.save(tmp_path, origin="a/study.yaml")
    with pytest.raises(covstab.InputError, match="another input"):
        claim_result(tmp_path, load_spec(spec()), origin="b/study.yaml")
    result.save(tmp_path)


def test_a_save_that_broke_off_can_be_repeated(tmp_path):
    def broken(file):
        raise OSError("the disk is full")

    write_files(tmp_path, {"a": b"1", "b": b"1"})
    with pytest.raises(OSError, match="full"):
        write_files(tmp_path, {"a": b"2", "b": broken})
    assert (tmp_path / "b").read_bytes() == b"1"
    write_files(tmp_path, {"a": b"3"})
    assert set(contents(tmp_path)) == {"a", LEDGER}


def test_a_folder_of_format_1_is_saved_over_but_for_the_users_files(result, tmp_path):
    shutil.copyfile(STORED, tmp_path / "result.zip")
    stored = covstab.Result.load(tmp_path)
    for name in archive_files(stored):
        (tmp_path / name).write_bytes(stored.render(name))
    (tmp_path / "report.html").write_text("as it was drawn then")
    (tmp_path / "edges.csv").write_text("mine")
    (tmp_path / "network.svg").write_text("mine, from last year")
    os.utime(tmp_path / "network.svg", (0, 0))
    with pytest.raises(covstab.InputError, match="another input"):
        claim_result(tmp_path, load_spec(spec()), origin="other.yaml")
    claim_result(tmp_path, load_spec(stored.spec | {"edges": False}), origin="same.yaml")
    result.save(tmp_path, origin="same.yaml")
    assert set(contents(tmp_path)) == {*result.files(), "edges.csv", "network.svg", LEDGER}


def test_a_stored_spec_that_spells_out_its_defaults_is_the_same_input(tmp_path):
    glasso = {"kind": "glasso", "lam": 0.1}
    covstab.run(spec(estimators=[glasso | {"standardize": False, "penalize_diagonal": True}])).save(tmp_path)
    with pytest.raises(covstab.InputError, match="another input"):
        claim_result(tmp_path, load_spec(spec(estimators=[glasso | {"lam": 0.2}])), origin="other.yaml")
    claim_result(tmp_path, load_spec(spec(estimators=[glasso])), origin="same.yaml")


def test_changing_a_table_changes_nothing_that_is_saved(result, tmp_path):
    before = result.risk["mean"].tolist()
    risk = result.risk
    risk["mean"] *= 100
    risk.loc[0, "se"] = -1
    result.save(tmp_path)
    for saved in pd.read_csv(tmp_path / "risk.csv"), pd.read_parquet(tmp_path / "risk.parquet"), result.risk:
        assert saved["mean"].tolist() == pytest.approx(before, rel=1e-14)
        assert saved.se.min() > 0


def test_a_loaded_result_outlives_its_folder_and_can_be_pickled(result, tmp_path):
    result.save(tmp_path / "out")
    loaded = covstab.Result.load(tmp_path / "out")
    shutil.rmtree(tmp_path / "out")
    assert pickle.loads(pickle.dumps(loaded)).risk.equals(result.risk)


def test_each_label_has_its_kind_and_parameters_in_both_formats():
    named = {"kind": "glasso", "lam": 0.2, "scatter": "rank", "name": "mine"}
    mine = covstab.run(spec(estimators=[named])).components["estimators"]["mine"]
    assert named.items() <= mine.items()
    stored = covstab.Result.load(STORED)
    for field, column in ("estimators", "estimator"), ("losses", "loss"), ("models", "model"):
        assert set(stored.components[field]) == set(stored.risk[column])
