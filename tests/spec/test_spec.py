import json
import re

import pytest
import yaml

import covstab
from covstab.spec.spec import load_spec
from covstab.study.plan import Plan
from tests.examples import spec


def normal(**fields):
    return {"models": [{"kind": "normal", **fields}]}


def matrix(values, kind="matrix", **fields):
    return normal(covariance={"kind": kind, "values": values}, **fields)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"replicatons": 5}, "replicatons: unknown field; did you mean replications?"),
        ({"sample_sizes": [10, True]}, "sample_sizes: cannot be true or false"),
        ({"replications": 0}, "replications: must be greater than or equal to 1"),
        ({"estimators": ["glaso"]}, "estimators[0].kind: unknown kind 'glaso'; use one of 'sample'"),
        ({"estimators": ["glasso"]}, "estimators[0].lam: is required"),
        ({"estimators": [{"lam": 1}]}, "estimators[0].kind: is required"),
        (
            {"estimators": [{"kind": "glasso", "lam": -1}]},
            "estimators[0].lam: must be greater than or equal to 0",
        ),
        (
            {"estimators": [{"kind": "glasso", "lam": [1, float("nan")]}]},
            "estimators[0].lam[1]: must be a finite",
        ),
        ({"losses": [], "statistics": []}, "losses: there is nothing to measure"),
        (
            {"statistics": [{"kind": "eigenvalue", "index": 5}]},
            "statistics[0].index: must be at most the dimension, 4",
        ),
        (
            {"contaminations": [{"kind": "outlier_cells", "levels": [2]}]},
            "contaminations[0].levels[0]: must be less",
        ),
        (
            {"contaminations": [{"kind": "shift", "levels": 1}]},
            "contaminations[0]: give a mean or a covariance",
        ),
        (
            {"contaminations": [{"kind": "shift", "levels": 1, "mean": [1]}]},
            "contaminations[0].mean: has 1 variables",
        ),
        ({"models": [{"kind": "lognormal", "mean": [1000]}]}, "models[0].mean: a lognormal's mean and"),
        (normal(), "models[0].dim: is required"),
        (normal(dim=2, mean=[1, "x"]), "models[0].mean[1]: must be a valid number"),
        (
            normal(dim=2, covariance={"kind": "ar1", "rho": 1}),
            "models[0].covariance.rho: must be less than 1",
        ),
        (normal(dim=5, covariance={"kind": "equicorrelation", "rho": -0.5}), "rho: must be above -0.25"),
        (
            matrix([[1, 2], [2, 1]]),
            "covariance.values: the matrix is not positive semidefinite: it has the eigenvalue -1",
        ),
        (
            matrix([[1, 1], [1, 1]], "precision"),
            "covariance.values: a precision matrix must be positive definite",
        ),
        (matrix([[1, 0.5], [0, 1]]), "covariance.values: the matrix is not symmetric: for columns 1 and 2"),
        (matrix([[1, 0]]), "models[0].covariance: values must be square"),
        (matrix([[1]], dim=2), "models[0].covariance: has 1 variables but the model has 2"),
        ({"models": [{"kind": "bootstrap", "data": {"path": "absent.csv"}}]}, "models[0].data: absent.csv"),
        ({"models": [{"kind": "bootstrap", "data": {}}]}, "models[0].data: give either path"),
        (normal(dim=10**6), "models[0].dim: 1,000,000 variables is over the limit"),
        ({"replications": 10**30}, "replications: more than 10^18 replications is over the limit"),
        (normal(dim=range(1, 9000), covariance={"kind": "wishart", "seed": range(9000)}), "(max_cells)"),
        (normal(dim=9000) | {"sample_sizes": 10**7}, "(max_task_bytes)"),
    ],
)
def test_a_bad_spec_names_the_field_and_the_fix(fields, message):
    with pytest.raises(covstab.SpecError, match=re.escape(message)):
        Plan(load_spec(spec(**fields)))


def test_real_sizes_are_within_the_limits():
    assert Plan(load_spec(spec(replications=10**6))).size.fits == 10**6
    wide = spec(**normal(dim=5000), contaminations=[{"kind": "noise", "levels": 1}], estimators=["mtp2"])
    assert Plan(load_spec(wide)).size.fits == 40


def test_sweeps_give_labelled_rows_in_a_fixed_order():
    study = spec(
        sample_sizes=[10, 20],
        models=[
            {"kind": "normal", "dim": [2, 3, 3], "covariance": {"kind": "ar1", "rho": [0.1, 0.2]}},
            {"kind": "normal", "dim_ratio": 0.5},
            {"kind": "normal", "mean": [0, 1]},
            {"kind": "normal", "mean": [0, 2]},
        ],
        estimators=[{"kind": "glasso", "lam": [0.03, 0.1]}],
        losses=["stein"],
    )
    risk = covstab.run(study).risk
    assert risk.estimator[:2].tolist() == ["glasso(lam=0.03)", "glasso(lam=0.1)"]
    assert risk.query("n == 20").drop_duplicates(["model", "dim"])[["model", "dim"]].to_numpy().tolist() == [
        ["normal(ar1(rho=0.1))", 2],
        ["normal(ar1(rho=0.2))", 2],
        ["normal(ar1(rho=0.1))", 3],
        ["normal(ar1(rho=0.2))", 3],
        ["normal(dim_ratio=0.5)", 10],
        ["normal", 2],
        ["normal #2", 2],
    ]
    assert len(risk) == 7 * 2 * 2


@pytest.mark.parametrize("name", ["spec.yaml", "spec.json"])
def test_data_paths_are_relative_to_the_spec_file(tmp_path, name):
    study = spec(models=[{"kind": "bootstrap", "data": {"path": "rows.csv"}}])
    (tmp_path / name).write_text(json.dumps(study) if name.endswith("json") else yaml.safe_dump(study))
    assert [source.path for source in load_spec(tmp_path / name).sources()] == [str(tmp_path / "rows.csv")]


ALIASES = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nseed: 2", "seed is given twice"),
        ("seed: 1\nmodels: [", "line 2"),
        ("[" * 5000, "nested too deeply"),
        (ALIASES, "aliases expand"),
        ("- 1", "must be a mapping"),
        ("seed: !!python/name:os.getcwd", "could not determine a constructor"),
    ],
    ids=range(6),
)
def test_a_bad_file_names_the_cause(tmp_path, text, message):
    (tmp_path / "spec.yaml").write_text(text)
    with pytest.raises(covstab.SpecError, match=message):
        load_spec(tmp_path / "spec.yaml")


def test_an_unknown_name_lists_the_presets():
    with pytest.raises(covstab.SpecError, match=r"neither a file nor a preset.*quickstart"):
        load_spec("quikstart")
