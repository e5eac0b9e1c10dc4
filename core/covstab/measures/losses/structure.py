"""Losses that compare the estimated graph with the true one."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from covstab.arrays import Array, Mask
from covstab.component import Sweep
from covstab.errors import InputError, NoSolutionError
from covstab.estimators.estimate import Estimate
from covstab.measures.fitted import Fitted
from covstab.measures.losses.base import Better, Comparison, Reference, Scores
from covstab.measures.truth import Truth
from covstab.models.families import Model
from covstab.models.inputs import Tables

_NO_ZEROS = (
    "the truth has no zeros, so there is no graph to recover; use a sparse covariance or, for a file, "
    "the model {kind: fitted, data: ..., estimator: {kind: glasso, lam: ebic}}"
)


class Structure(Comparison):
    """The share of entries that are rightly zero or not (CXZ 6.3.2), of selected edges that are true, of true
    edges that are selected, and of true zeros that are not; and Matthews' correlation."""

    kind: Literal["structure_accuracy", "edge_precision", "edge_recall", "edge_specificity", "edge_mcc"]
    above: Sweep[Annotated[float, Field(ge=0, lt=1)]] = Field(
        [0.0],
        description="`edge_recall` counts only the edges whose true partial correlation is larger in size.",
    )

    @model_validator(mode="after")
    def _above_is_for_recall(self) -> Self:
        if any(self.above) and self.kind != "edge_recall":
            raise ValueError("only edge_recall takes `above`")
        return self

    @property
    def better(self) -> Better:
        return "higher"

    def check_for(self, model: Model, dim: int, tables: Tables) -> None:
        if self.target != "attractive" and _lacks_zeros(model, dim, tables):
            raise InputError(_NO_ZEROS)

    def compare(self, estimate: Estimate, truth: Estimate) -> Array:
        selected, true = estimate.edges, truth.edges
        if true.all():
            raise NoSolutionError(_NO_ZEROS)
        match self.kind:
            case "structure_accuracy":
                return 1 - 2 * np.count_nonzero(selected != true, axis=1) / estimate.dim**2
            case "edge_precision":
                return _share(true, among=selected)
            case "edge_recall":
                return _share(selected, among=edges_above(truth, self.above[0]))
            case "edge_specificity":
                return _share(~selected, among=~true)
            case "edge_mcc":
                return _matthews(selected, true)

    def score(self, estimate: Estimate, reference: Reference) -> Scores:
        values, failures = super().score(estimate, reference)
        reason = "no edge was selected" if self.kind == "edge_precision" else "the truth has no edge to find"
        return values, dict.fromkeys(np.flatnonzero(np.isnan(values)).tolist(), reason) | failures


def edges_above(truth: Estimate, size: float) -> Mask:
    return truth.edges & (np.abs(truth.partial_correlations) > size)


def _share(hits: Mask, among: Mask) -> Array:
    return np.count_nonzero(hits & among, axis=1) / np.count_nonzero(among, axis=1)


def _matthews(selected: Mask, true: Mask) -> Array:
    """By convention 0 where either is the same for all pairs."""
    selected_share, true_share = selected.mean(axis=1), true.mean(axis=1)
    covariance = (selected & true).mean(axis=1) - selected_share * true_share
    spread = np.sqrt(selected_share * (1 - selected_share) * true_share * (1 - true_share))
    return np.divide(covariance, spread, out=np.zeros_like(spread), where=spread > 0)


def _lacks_zeros(model: Model, dim: int, tables: Tables) -> bool:
    """As far as that is known before any fit."""
    if isinstance(model, Fitted):
        estimator = model.estimator
        return estimator is not None and not estimator.selects_edges and estimator.kind != "diagonal"
    if model.table(tables) is not None:
        return True
    truth = Truth(model.build(dim, tables)).exact
    return not truth.precision_failures and bool(truth.edges.all())
