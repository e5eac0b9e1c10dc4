"""Limits on the weights (short sales, a cap, or both), and the check that such a portfolio must pass.

With g = covariance w, the weights are optimal if two multipliers make

    slack = g - budget multiplier - target multiplier * excess

at least 0 for each asset that may still be bought, and at most 0 for each that may still be sold.
"""

import math
from typing import NamedTuple

import numpy as np

from covstab.arrays import Array, Mask
from covstab.solvers.portfolio.optimality import TOLERANCE, risks_of

_CONSTRAINT_ERROR = 2e-12


class Mandate(NamedTuple):
    """The least and the most that one asset's weight may be."""

    lowest: float
    highest: float

    @classmethod
    def of(cls, short: bool, max_weight: float | None) -> "Mandate":
        highest = math.inf if max_weight is None else max_weight
        return cls(-highest if short else 0.0, highest)

    def best_weights(self, scores: Array) -> Array:
        """The capped weights of the greatest mean score: fill the assets to the cap in order of score."""
        room = self.highest - self.lowest
        left_to_spend = 1 - self.lowest * len(scores) - room * np.arange(len(scores))
        weights = np.empty(len(scores))
        weights[np.argsort(-scores)] = self.lowest + np.clip(left_to_spend, 0, room)
        return weights

    def attainable(self, means: Array) -> tuple[float, float]:
        """The range of the portfolios' mean returns."""
        if np.ptp(means) == 0:
            return float(means[0]), float(means[0])
        if math.isfinite(self.highest):
            return float(self.best_weights(-means) @ means), float(self.best_weights(means) @ means)
        if self.lowest == 0:
            return float(means.min()), float(means.max())
        return -math.inf, math.inf

    def misplaced(self, covariance: Array, weights: Array, slack: Array) -> Mask:
        """The assets of which it would pay to hold more, or less, and the mandate allows it."""
        risks = risks_of(covariance)
        unhedged = risks @ np.abs(weights)
        allowed = TOLERANCE * unhedged * (risks + unhedged)
        should_buy = (weights < self.highest) & ~(slack >= -allowed)
        should_sell = (weights > self.lowest) & ~(slack <= allowed)
        return should_buy | should_sell

    def certifies(self, covariance: Array, excess: Array, weights: Array, slack: Array) -> bool:
        """Whether the weights are feasible and optimal."""
        allowed = _CONSTRAINT_ERROR * np.abs(weights).sum()
        return bool(
            self.lowest <= weights.min() <= weights.max() <= self.highest
            and abs(weights.sum() - 1) <= allowed
            and abs(weights @ excess) <= allowed * np.abs(excess).max()
            and not self.misplaced(covariance, weights, slack).any()
        )


def constraint_rows(excess: Array) -> Array:
    """The budget's row and, if there is a target to meet, its row. The weights make them 1 and 0."""
    budget = np.ones(len(excess))
    return np.array([budget, excess]) if np.ptp(excess) > 0 else budget[None]
