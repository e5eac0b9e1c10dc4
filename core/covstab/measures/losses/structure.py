"""Losses that compare the estimated graph with the true one."""

from typing import Literal

import numpy as np

from covstab.arrays import Array
from covstab.estimators.estimate import Estimate
from covstab.measures.losses.base import Better, Comparison, Reference, Scores


class Structure(Comparison):
    """The share of entries that are rightly zero or not (CXZ 6.3.2), of selected edges that are true, and of
    true edges that are selected."""

    kind: Literal["structure_accuracy", "edge_precision", "edge_recall"]

    @property
    def better(self) -> Better:
        return "higher"

    def compare(self, estimate: Estimate, truth: Estimate) -> Array:
        if self.kind == "structure_accuracy":
            return 1 - 2 * np.count_nonzero(estimate.edges != truth.edges, axis=1) / estimate.dim**2
        among = estimate.edges if self.kind == "edge_precision" else truth.edges
        return np.count_nonzero(estimate.edges & truth.edges, axis=1) / np.count_nonzero(among, axis=1)

    def score(self, estimate: Estimate, reference: Reference) -> Scores:
        values, failures = super().score(estimate, reference)
        reason = "no edge was selected" if self.kind == "edge_precision" else "the truth has no edge"
        return values, dict.fromkeys(np.flatnonzero(np.isnan(values)).tolist(), reason) | failures
