"""A user's generator of rows."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from covstab.arguments import Names, as_floats
from covstab.arrays import Array
from covstab.component import Sweep, unset_sweep
from covstab.errors import InputError, SpecError
from covstab.measures.losses.base import Loss
from covstab.measures.losses.structure import Structure
from covstab.models.families import Model
from covstab.models.inputs import Tables
from covstab.models.parameters import AnyCovariance, Mean, Parameters
from covstab.models.populations import Population
from covstab.models.sample import Sample
from covstab.models.streams import Streams
from covstab.plugins.base import Plugin
from covstab.plugins.calling import Call, checked_array, own_generators

LONG_DRAW = 1_000_000
"""Rows that stand for the law, where its covariance is not given."""
MOST_ROWS = LONG_DRAW // 100
MOST_DIM = 100
"""Beyond these, the long draw's own error would be more than about 1% of a loss."""

_ROWS_FOR_THE_MEAN = 50_000
_ROWS_IN_A_CALL = 5_000
_ROWS_IN_A_TRIAL = 20


def _as_matrix(value: Any) -> Any:
    is_bare = hasattr(value, "__array__") or isinstance(value, list)
    return {"kind": "matrix", "values": value} if is_bare else value


class PluginModel(Plugin, Model):
    """Your own generator of rows, from the entry point group `covstab.models`."""

    dim: Sweep[Annotated[int, Field(ge=1)]] = unset_sweep("Variables. Default: as many as it returns.")
    mean: Mean | None = Field(None, description="The true mean. Default: that of a long draw.")
    covariance: Annotated[AnyCovariance | None, BeforeValidator(_as_matrix)] = Field(
        None, description="The true covariance. Default: that of a million rows."
    )
    ordered: bool = Field(False, description="The rows are a time series, and not independent.")

    group = "covstab.models"
    unlabelled = ("dim",)

    def check_code(self) -> None:
        call = self.call()
        call.require("n")
        call.require("rng")  # Any other source of chance would differ from run to run.
        for field in "mean", "covariance":
            if call.takes(field) and getattr(self, field) is None:
                raise InputError(f"{self.label} takes {field}, so give it beside the function")

    def call(self) -> Call:
        return Call(
            self.target, super().label_without(), self.params, ["n", "rng"], ["dim", "mean", "covariance"]
        )

    def label_without(self, *hidden: str) -> str:
        label = super().label_without(*hidden)
        if self.covariance and not self.name and self.call().takes("covariance"):
            return f"{label}: {self.covariance.label}"
        return label

    def dimension(self, tables: Tables, n: int) -> int | None:
        if given := self.dim or list(self._parameters(tables).own_dims.values()):
            return given[0]
        if any(map(self.call().takes, ["dim", "mean", "covariance"])):
            return None
        rows = self.call()(n=_ROWS_IN_A_TRIAL, rng=np.random.default_rng(0))
        shape = as_floats(rows, f"the sample of {self.label}").shape
        if len(shape) != 2 or not shape[1]:
            raise InputError(f"{self.label} must return an array of n rows, but its shape is {shape}")
        return shape[1]

    def names(self, tables: Tables) -> Names:
        return self._parameters(tables).own_names

    def check(self, dim: int, n: int, tables: Tables) -> None:
        self._parameters(tables).check(dim)
        if self.covariance is None and (n > MOST_ROWS or dim > MOST_DIM):
            advice = f"is required above {MOST_ROWS} rows or {MOST_DIM} variables; give the true covariance"
            raise SpecError(("covariance", advice))

    def build(self, dim: int, tables: Tables, role: str = "model") -> Population:
        return Generated(self, *self._parameters(tables).build(dim), self.names(tables))

    def _parameters(self, tables: Tables) -> Parameters:
        return Parameters(0.0 if self.mean is None else self.mean, self.covariance, tables, "model")


def check_true_graphs(models: Sequence[Model], losses: Sequence[Loss]) -> None:
    """A long draw has no exact zeros, so its graph would be full."""
    structural = [loss for loss in losses if isinstance(loss, Structure)]
    for position, model in enumerate(models):
        if structural and isinstance(model, PluginModel) and model.covariance is None:
            advice = (
                f"is required for {structural[0].kind}, which needs the true graph; give the true covariance"
            )
            raise SpecError((f"models[{position}].covariance", advice))


class Generated(Population):
    """The law of a user's function. A moment that was not given is that of a long draw."""

    def __init__(self, model: PluginModel, mean: Array, covariance: Array, names: Names) -> None:
        self.mean, self.covariance = mean, covariance
        self.names = names or [f"v{number}" for number in range(1, len(mean) + 1)]
        self.ordered, self.independent_rows = model.ordered, not model.ordered
        self._call, self._label = model.call(), model.label
        if model.covariance is None:
            parts = [(each.mean[0], each.covariance[0]) for each in self._long_draw(LONG_DRAW)]
            means, covariances = map(np.array, zip(*parts, strict=True))
            self.covariance = covariances.mean(axis=0) + Sample(means[None]).covariance[0]
            self.mean = means.mean(axis=0) if model.mean is None else mean
        elif model.mean is None:
            self.mean = np.mean([each.mean[0] for each in self._long_draw(_ROWS_FOR_THE_MEAN)], axis=0)

    def draw_independent(self, streams: Streams, n: int) -> Sample:
        rows = np.empty((len(streams), n, self.dim))
        for at, rng in enumerate(own_generators(iter(streams))):
            copies = {
                name: getattr(self, name).copy() for name in ("mean", "covariance") if self._call.takes(name)
            }
            drawn = self._call(n=n, rng=rng, dim=self.dim, **copies)
            rows[at] = checked_array(drawn, (n, self.dim), f"the sample of {self._label}")
        return Sample(rows)

    def _long_draw(self, rows: int) -> Iterator[Sample]:
        for part in range(rows // _ROWS_IN_A_CALL):
            yield self.draw_independent(Streams("long draw", range(part, part + 1)), _ROWS_IN_A_CALL)
