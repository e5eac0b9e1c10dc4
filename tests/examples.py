"""One small example of every kind in every union of the spec, for the contract tests."""

from pathlib import Path
from typing import Annotated, get_args, get_origin

from pydantic import TypeAdapter

from covstab.models.inputs import Table
from covstab.models.streams import fixed_generator

HARD_INPUTS = Path(__file__).with_name("hard_inputs")

DIM = 4
NAMES = ("a", "b", "c", "d")
TABLES = {"rows": Table(fixed_generator("rows").gamma(2, size=(80, DIM)).cumsum(axis=1), NAMES)}

# Only what a kind cannot do without. A new kind with no required field needs no entry.
REQUIRED = {
    "ar1": {"rho": 0.6},
    "equicorrelation": {"rho": 0.3},
    "bipartite": {"epsilon": 0.3},
    "matrix": {"values": [[2, 1, 0, 0], [1, 2, 0, 0], [0, 0, 1, 0], [0, 0, 0, 3]]},
    "bootstrap": {"data": {"id": "rows"}},
    "holdout": {"data": {"id": "rows"}},
    "folds": {"data": {"id": "rows"}},
    "walk_forward": {"data": {"id": "rows"}},
    "fitted": {"data": {"id": "rows"}, "estimator": {"kind": "glasso", "lam": 0.3}},
    "bad_prices": {"returns": "log"},
    "shift": {"mean": 0.5, "covariance": "wishart"},
    "mixture": {"model": {"kind": "normal", "mean": 1, "covariance": "diagonal"}},
    "glasso": {"lam": 0.1},
    "thresholded_mtp2": {"threshold": 0.1},
}

_ADAPTERS = {}


def classes(union):
    if get_origin(union) is Annotated:
        return classes(get_args(union)[0])
    return [member for each in get_args(union) for member in classes(each)] or [union]


def examples(union, **common):
    """A spec entry for every kind. Plugins have tests of their own, since they must be installed."""
    return [
        {"kind": kind, **common, **REQUIRED.get(like, {})}
        for member in classes(union)
        for kinds in [get_args(member.model_fields["kind"].annotation)]
        for kind in kinds
        for like in [kind if kind in REQUIRED else kinds[0]]
        if kind != "plugin"
    ]


def build(union, entry):
    if id(union) not in _ADAPTERS:
        _ADAPTERS[id(union)] = TypeAdapter(union)
    return _ADAPTERS[id(union)].validate_python(entry)


def kind_of(entry):
    return entry["kind"]


def spec(**fields):
    """A small valid spec, with some fields replaced."""
    return {
        "seed": 1,
        "replications": 20,
        "sample_sizes": [30],
        "models": [{"kind": "normal", "dim": DIM, "covariance": {"kind": "ar1", "rho": 0.5}}],
        "estimators": ["sample"],
    } | fields
