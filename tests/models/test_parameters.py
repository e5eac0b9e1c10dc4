"""Means and matrices in a spec: their names, and what is refused before any work."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import covstab
from covstab.errors import SpecError
from covstab.models.contaminations import AnyContamination
from covstab.models.kinds import AnyModel
from covstab.models.parameters import AnyCovariance
from covstab.spec.spec import load_spec
from covstab.study.plan import Plan
from tests.examples import DIM, TABLES, build, examples, kind_of, spec
from tests.models.helpers import write_table

NAMES, SHUFFLED = ["a", "b", "c"], ["c", "a", "b"]
MATRIX = pd.DataFrame([[1, 0.5, 0], [0.5, 9, 2], [0, 2, 100.0]], NAMES, NAMES)
MEAN = pd.Series([0, 5, -30.0], NAMES)


def as_file(matrix, tmp_path):
    return {"data": write_table(tmp_path / f"{''.join(matrix)}.csv", matrix, matrix.columns)}


FORMS = {
    "file": lambda matrix, tmp_path: {"kind": "matrix", **as_file(matrix, tmp_path)},
    "precision": lambda matrix, tmp_path: {"kind": "precision", **as_file(matrix, tmp_path)},
    "frame": lambda matrix, tmp_path: {"kind": "matrix", "data": matrix},
    "frame as values": lambda matrix, tmp_path: {"kind": "matrix", "values": matrix},
    "series": lambda matrix, tmp_path: {
        "kind": "diagonal",
        "values": pd.Series(np.diag(matrix), matrix.index),
    },
}


@pytest.fixture(params=["bootstrap", "normal"])
def model(request, tmp_path):
    if request.param == "normal":
        return {"kind": "normal", "covariance": FORMS["file"](MATRIX, tmp_path)}
    rows = np.random.default_rng(0).multivariate_normal(np.zeros(3), MATRIX, 200)
    return {"kind": "bootstrap", "data": write_table(tmp_path / "rows.csv", rows, NAMES)}


def contamination_by(kind, **parameters):
    fields = parameters if kind == "shift" else {"model": {"kind": "normal", **parameters}}
    return {"kind": kind, "levels": 0.5, **fields}


def spoiled_moments(model, contamination):
    design = Plan(load_spec(spec(models=[model], contaminations=[contamination]))).design
    population = design.cells[0].model.part.build(3, design.tables)
    return np.vstack(design.contaminations[0].part.couple(population, design.tables).moments(0.5))


@pytest.mark.parametrize("kind", ["shift", "mixture"])
@pytest.mark.parametrize("form", FORMS)
def test_a_named_matrix_is_matched_by_name_or_refused(model, kind, form, tmp_path):
    def moments(matrix):
        return spoiled_moments(model, contamination_by(kind, covariance=FORMS[form](matrix, tmp_path)))

    assert np.allclose(moments(MATRIX.loc[SHUFFLED, SHUFFLED]), moments(MATRIX))
    with pytest.raises(SpecError, match=r"contaminations\[0\].*has z.*only the model has c"):
        moments(MATRIX.rename(index={"c": "z"}, columns={"c": "z"}))


@pytest.mark.parametrize("kind", ["shift", "mixture"])
@pytest.mark.parametrize("form", [pd.Series, dict])
def test_a_named_mean_is_matched_by_name_or_refused(model, kind, form):
    def moments(mean):
        return spoiled_moments(model, contamination_by(kind, mean=mean))

    assert np.allclose(moments(form(MEAN[SHUFFLED])), moments(MEAN.tolist()))
    with pytest.raises(SpecError, match="has z"):
        moments(form(MEAN.rename({"c": "z"})))


def test_a_mixture_with_the_model_itself_in_another_order_moves_nothing(tmp_path):
    def normal(names):
        covariance = FORMS["file"](MATRIX.loc[names, names], tmp_path)
        return {"kind": "normal", "covariance": covariance}

    mixture = {"kind": "mixture", "levels": 1, "model": normal(SHUFFLED)}
    risk = covstab.run(spec(models=[normal(NAMES)], contaminations=[mixture]), workers=1).risk
    assert np.allclose(risk.query("level == 1")["mean"], risk.query("level == 0")["mean"])


def test_a_file_in_a_mixture_is_matched_with_a_named_matrix(model, tmp_path):
    rows = pd.DataFrame(np.random.default_rng(1).normal(MEAN, 1, (50, 3)), columns=NAMES)

    def moments(table):
        other = {"kind": "bootstrap", "data": write_table(tmp_path / "other.csv", table, table.columns)}
        return spoiled_moments(model, {"kind": "mixture", "levels": 0.5, "model": other})

    assert np.allclose(moments(rows[SHUFFLED]), moments(rows))
    with pytest.raises(SpecError, match="has z"):
        moments(rows.rename(columns={"c": "z"}))


def test_a_matrix_without_names_goes_by_position(model, tmp_path):
    np.savetxt(tmp_path / "bare.csv", MATRIX, delimiter=",")
    covariances = {"data": {"path": str(tmp_path / "bare.csv")}}, {"data": MATRIX}
    shifts = [contamination_by("shift", covariance={"kind": "matrix", **each}) for each in covariances]
    assert np.allclose(*(spoiled_moments(model, shift) for shift in shifts))


def test_a_models_mean_follows_its_covariance_or_else_names_the_variables():
    variances = {"kind": "diagonal", "values": {"a": 1, "b": 2, "c": 3}}
    for covariance, names in (variances, NAMES), ("identity", SHUFFLED):
        population = build(
            AnyModel, {"kind": "normal", "mean": MEAN[SHUFFLED], "covariance": covariance}
        ).build(3, {})
        assert list(population.names) == names
        assert population.mean.tolist() == MEAN[names].tolist()


def identity(variance):
    return {"kind": "identity", "variance": variance}


LOGNORMAL = {"kind": "lognormal", "dim": 3}
HUGE = {"kind": "normal", "dim": 3, "covariance": identity(1e60)}


@pytest.mark.parametrize(
    ("model", "contamination", "field"),
    [
        (LOGNORMAL | {"covariance": identity(900)}, None, "models[0].covariance"),
        (LOGNORMAL | {"covariance": identity(40), "mean": 100}, None, "models[0].covariance"),
        (LOGNORMAL | {"mean": -200}, None, "models[0].mean"),
        (
            LOGNORMAL | {"covariance": {"kind": "wishart", "inverse": True}, "dim": 150},
            None,
            "models[0].covariance",
        ),
        (
            LOGNORMAL | {"covariance": {"kind": "wishart", "inverse": True}, "dim": 900},
            None,
            "models[0].covariance",
        ),
        (
            LOGNORMAL,
            {"kind": "shift", "levels": [1, 900], "covariance": "identity"},
            "contaminations[0].levels",
        ),
        (LOGNORMAL, {"kind": "shift", "levels": 2, "mean": -100}, "contaminations[0].levels"),
        (
            LOGNORMAL,
            {"kind": "mixture", "levels": 0.1, "model": {"kind": "lognormal", "covariance": identity(900)}},
            "contaminations[0].model.covariance",
        ),
        (HUGE, {"kind": "noise", "levels": 1e60}, "contaminations[0].levels"),
        (HUGE, {"kind": "outlier_rows", "levels": 0.1, "size": 1e60}, "contaminations[0].size"),
        (HUGE, {"kind": "shift", "levels": 1e60, "mean": 1e60}, "contaminations[0].levels"),
        (
            {"kind": "normal", "covariance": {"kind": "precision", "values": [[1e-200]]}},
            None,
            "models[0].covariance",
        ),
        (
            HUGE | {"covariance": {"kind": "chain", "strength": 1 - 1e-16}},
            None,
            "models[0].covariance.strength",
        ),
    ],
)
def test_what_is_beyond_float64_is_refused_by_validation(model, contamination, field):
    with pytest.raises(SpecError, match="float64") as caught:
        Plan(load_spec(spec(models=[model], contaminations=[contamination] if contamination else [])))
    assert caught.value.problems[0][0] == field


@pytest.mark.parametrize("covariance", examples(AnyCovariance), ids=kind_of)
def test_validation_knows_the_largest_variance_or_less(covariance):
    recipe = build(AnyCovariance, covariance)
    largest = np.diag(recipe.build(DIM, TABLES, "model")).max()
    assert 0.5 * largest <= recipe.variances(DIM, TABLES, "model").max() <= largest * (1 + 1e-12)


@pytest.mark.parametrize("covariance", ["identity", "wishart", "factor", "scale_free"])
def test_validation_forms_no_large_matrix(covariance):
    model = build(AnyModel, {"kind": "lognormal", "covariance": covariance})
    shift = build(AnyContamination, {"kind": "shift", "levels": 1, "covariance": covariance})
    tracemalloc.start()
    try:
        model.check(10_000, 100, {})
        shift.check_for(model, 10_000, {})
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()
